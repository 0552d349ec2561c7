//! A named folder that holds one login and one gateway key.
//!
//! The two are separate files, so that a command which needs only the key never opens the login.

use std::fmt;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, anyhow, bail, ensure};
use regex::Regex;
use secrecy::SecretString;
use serde::{Deserialize, Deserializer};

use super::browser::Browser;
use super::service::{RegionName, Service};
use crate::platform::files::{self, Readers};
use crate::tabbit::{Cookie, Login, LoginError, Origin, Version};
use crate::yaml;

/// The largest login or key file, in bytes.
const MAX_FILE: u64 = 1 << 20;
const FORMAT_VERSION: u32 = 1;

/// A profile's name, which is safe as a folder's name and in a suggested command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

impl Default for Name {
    fn default() -> Self {
        Self("default".into())
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_valid = name.starts_with(char::is_alphanumeric)
            && name.chars().count() <= 64
            && name
                .chars()
                .all(|character| character.is_alphanumeric() || "-_".contains(character));
        // Folders ignore letter case on Windows and macOS, so names ignore it everywhere.
        is_valid.then(|| Self(name.to_lowercase())).ok_or(
            "a profile's name is up to 64 letters, digits, `-` and `_`, \
             with a letter or digit first",
        )
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where a profile's files are, or will be.
#[derive(Clone, Debug)]
pub struct Profile {
    /// What `--profile` calls it.
    pub name: Name,
    folder: PathBuf,
}

impl Profile {
    /// The profile called `name` in the user's folder.
    pub fn named(name: Name) -> io::Result<Self> {
        Ok(Self { folder: files::home()?.join("profiles").join(&name.0), name })
    }

    /// The command line that runs `subcommand` on this profile.
    pub fn command(&self, subcommand: &str) -> String {
        if self.name == Name::default() {
            format!("`tabtape {subcommand}`")
        } else {
            format!("`tabtape {subcommand} --profile {}`", self.name)
        }
    }

    /// The file that holds the login.
    pub fn login_path(&self) -> PathBuf {
        self.folder.join("login.yaml")
    }

    /// The file that holds the gateway's key.
    pub fn key_path(&self) -> PathBuf {
        self.folder.join("key")
    }

    /// The stored login, if there is one.
    pub fn load(&self) -> anyhow::Result<Option<StoredLogin>> {
        self.read()?.map(|bytes| self.parse(&bytes)).transpose()
    }

    /// The bytes of the login file, if there is one.
    pub(super) fn read(&self) -> io::Result<Option<Vec<u8>>> {
        files::read_if_present(&self.login_path(), MAX_FILE)
    }

    /// The login in those bytes.
    pub(super) fn parse(&self, bytes: &[u8]) -> anyhow::Result<StoredLogin> {
        StoredLogin::parse(bytes).with_context(|| self.login_path().display().to_string())
    }

    /// Waits until no other process is changing the login. Dropping the file lets them in.
    pub(super) async fn lock(&self) -> anyhow::Result<File> {
        let profile = self.clone();
        Ok(tokio::task::spawn_blocking(move || profile.wait_for("login.lock")).await??)
    }

    /// Replaces the login. The caller holds [`Self::lock`].
    pub(super) fn save(&self, stored: &StoredLogin) -> anyhow::Result<()> {
        Ok(files::replace(&self.login_path(), Readers::Owner, stored.to_yaml()?.as_bytes())?)
    }

    /// The gateway's key, if one was ever generated.
    pub fn key(&self) -> anyhow::Result<Option<SecretString>> {
        let path = self.key_path();
        let parse = |bytes: Vec<u8>| {
            parse_key(&String::from_utf8_lossy(&bytes))
                .with_context(|| format!("{} (delete it to get a new key)", path.display()))
        };
        files::read_if_present(&path, MAX_FILE)?.map(parse).transpose()
    }

    /// The gateway's key. Processes that start together get the same one.
    pub fn key_or_create(&self) -> anyhow::Result<SecretString> {
        if let Some(key) = self.key()? {
            return Ok(key);
        }
        let _lock = self.wait_for("key.lock").context("cannot keep a key; set TABBIT_API_KEY")?;
        if let Some(key) = self.key()? {
            return Ok(key);
        }
        let key = format!("sk-tabtape-{}", hex::encode(rand::random::<[u8; 24]>()));
        files::replace(&self.key_path(), Readers::Owner, format!("{key}\n").as_bytes())?;
        Ok(key.into())
    }

    /// The file called `name` in the profile's folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Waits for the lock file called `lock`, making the profile's folder if need be.
    pub(crate) fn wait_for(&self, lock: &str) -> io::Result<File> {
        files::create_private_folder(&self.folder)?;
        files::lock(&self.folder.join(lock))
    }
}

/// A key that can travel in an `Authorization` header.
pub fn parse_key(text: &str) -> anyhow::Result<SecretString> {
    let key = text.trim_start_matches('\u{feff}').trim();
    let is_valid = !key.is_empty() && key.chars().all(|character| character.is_ascii_graphic());
    ensure!(is_valid, "a key is one word of ASCII letters, digits and punctuation");
    Ok(key.into())
}

/// A later release wrote the login, so this one neither reads nor replaces it.
#[derive(Debug, thiserror::Error)]
#[error("format version {0} is newer than {FORMAT_VERSION}; upgrade tabtape")]
pub(super) struct NewerFormat(u32);

/// A login as a profile keeps it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredLogin {
    /// Where the account lives.
    pub service: Service,
    /// The account's id, as Tabbit gave it at login.
    pub account: String,
    /// The browser's cookies.
    pub cookie: Cookie,
    /// The browser's version, if the login showed it.
    pub version: Option<Version>,
    /// The browser that the login came from, and that can renew it.
    pub browser: Option<Browser>,
}

impl StoredLogin {
    /// What a client presents, with `version` in place of the stored one if it is given.
    pub fn login(&self, version: Option<&Version>) -> Login {
        let version = version.or(self.version.as_ref()).cloned().unwrap_or_default();
        Login { origin: self.service.origin(), cookie: self.cookie.clone(), version }
    }

    fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Document {
            #[serde(rename = "version")]
            _version: u32,
            region: Option<Text<RegionName>>,
            upstream: Option<Text<Origin>>,
            account: String,
            cookie: Text<Cookie>,
            browser_version: Option<Text<Version>>,
            browser: Option<Browser>,
        }

        let Head { version } = yaml::from_slice(bytes).map_err(without_cookie_shapes)?;
        ensure!(version <= FORMAT_VERSION, NewerFormat(version));
        let document: Document = yaml::from_slice(bytes).map_err(without_cookie_shapes)?;
        let service = match (document.region, document.upstream) {
            (Some(Text(RegionName(region))), None) => Service::Region(region),
            (None, Some(Text(origin))) => Service::from(origin),
            _ => bail!("a login needs either `region` or `upstream`, and not both"),
        };
        Ok(Self {
            service,
            account: document.account,
            cookie: document.cookie.0,
            version: document.browser_version.map(|Text(version)| version),
            browser: document.browser,
        })
    }

    fn to_yaml(&self) -> anyhow::Result<String> {
        let mut document = serde_json::json!({ "version": FORMAT_VERSION });
        match &self.service {
            Service::Region(region) => document["region"] = serde_json::to_value(region)?,
            Service::Upstream(origin) => document["upstream"] = origin.as_str().into(),
        }
        document["account"] = self.account.as_str().into();
        document["cookie"] = String::from_utf8_lossy(self.cookie.header().as_bytes()).into();
        if let Some(version) = &self.version {
            document["browser_version"] = version.to_string().into();
        }
        if let Some(browser) = &self.browser {
            document["browser"] = serde_json::to_value(browser)?;
        }
        Ok(yaml::to_string(&document)?)
    }
}

/// A value that is parsed while it is read, so that its error gets a line number.
struct Text<T>(T);

impl<'de, T: FromStr<Err = LoginError>> Deserialize<'de> for Text<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}

/// A parser names the key or value that it did not expect, and a misplaced cookie is one.
/// The file could not be read, so there is no known secret to give to a `Mask`.
fn without_cookie_shapes(error: yaml::Error) -> anyhow::Error {
    static COOKIE_OR_TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[^\s`]*=[^\s`…]+|[^\s`]{24,}").expect("a valid pattern"));
    anyhow!("{}", COOKIE_OR_TOKEN.replace_all(&error.to_string(), "…"))
}
