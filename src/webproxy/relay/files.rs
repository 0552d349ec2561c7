//! The files that a relay reads: its profiles, its token key and its certificate.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use tokio_rustls::TlsAcceptor;

use crate::platform::files;
use crate::webproxy::Mode;
use crate::webproxy::capability::Secret;
use crate::webproxy::registry::{Backend, Profile};
use crate::webproxy::token::TokenKey;
use crate::yaml;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// Every request is compared with each profile's capability.
const MAX_PROFILES: usize = 32;
const VERSION: u32 = 1;

/// Reads a file of profiles, no two of which share a name or a secret.
pub fn profiles(path: &Path) -> io::Result<Vec<Profile>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        #[serde(default, rename = "version")]
        _version: u32,
        profiles: Vec<Entry>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Entry {
        name: String,
        #[serde(deserialize_with = "parsed")]
        secret: Secret,
        #[serde(deserialize_with = "parsed")]
        backend: Backend,
        #[serde(default)]
        mode: Mode,
        sessions: Option<usize>,
        streams: Option<usize>,
    }

    let entries = read::<File>(path)?.profiles;
    if !(1..=MAX_PROFILES).contains(&entries.len()) {
        return Err(invalid(path, format!("there must be 1 to {MAX_PROFILES} profiles")));
    }
    let mut profiles = Vec::<Profile>::new();
    for Entry { name, secret, backend, mode, sessions, streams } in entries {
        let is_twin = |other: &&Profile| other.name == name || other.secret == secret;
        if let Some(twin) = profiles.iter().find(is_twin) {
            let cause = format!("the profiles {} and {name} share a name or a secret", twin.name);
            return Err(invalid(path, cause));
        }
        let sessions = sessions.unwrap_or(usize::MAX);
        let streams = streams.unwrap_or(usize::MAX);
        profiles.push(Profile { name, secret, backend, mode, sessions, streams });
    }
    Ok(profiles)
}

/// Reads the token key, which is made on first use. Relays that race to make it all get the same.
pub fn token_key(path: &Path) -> io::Result<TokenKey> {
    #[derive(Deserialize)]
    struct File {
        key: String,
    }

    if !path.exists() {
        create_key(&std::path::absolute(path)?).map_err(files::about(path))?;
    }
    let mut key = [0; 32];
    hex::decode_to_slice(read::<File>(path)?.key, &mut key)
        .map_err(|_| invalid(path, "`key` must be 64 hex digits"))?;
    Ok(TokenKey::new(&key))
}

fn create_key(path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    files::create_private_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(draft, "version: {VERSION}\nkey: \"{}\"", hex::encode(rand::random::<[u8; 32]>()))?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
        _ => Ok(()),
    }
}

/// Reads a PEM certificate chain and its key. Clients are offered HTTP/2 and HTTP/1.1.
pub fn tls(certificate: &Path, key: &Path) -> io::Result<TlsAcceptor> {
    let chain = CertificateDer::pem_slice_iter(&files::read(certificate, MAX_FILE_BYTES)?)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| invalid(certificate, "this is not a PEM certificate"))?;
    let private = PrivateKeyDer::from_pem_slice(&files::read(key, MAX_FILE_BYTES)?)
        .map_err(|_| invalid(key, "this is not an unencrypted PEM private key"))?;
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(chain, private))
        .map_err(|why| invalid(key, format!("unusable with {}: {why}", certificate.display())))?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let bytes = files::read(path, MAX_FILE_BYTES)?;
    if let Ok(Versioned { version }) = yaml::from_slice(&bytes)
        && version > VERSION
    {
        let cause = format!("format version {version} is newer than {VERSION}; upgrade tabtape");
        return Err(invalid(path, cause));
    }
    yaml::from_slice(&bytes).map_err(|error| {
        // A secret typed in the wrong place would be quoted back as an unknown key or value.
        let secret = Regex::new("[A-Za-z0-9_-]{22,}").expect("the pattern is valid");
        invalid(path, secret.replace_all(&error.to_string(), "…"))
    })
}

fn parsed<'de, D: Deserializer<'de>, T>(input: D) -> Result<T, D::Error>
where
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    String::deserialize(input)?.parse().map_err(D::Error::custom)
}

fn invalid(path: &Path, cause: impl ToString) -> io::Error {
    files::about(path)(io::Error::new(ErrorKind::InvalidData, cause.to_string()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::create_key;

    #[test]
    fn a_relay_that_loses_the_race_to_make_the_key_leaves_the_winners() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("key.yaml");
        fs::write(&path, "the winner's").unwrap();
        create_key(&path).unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "the winner's");
    }

    #[test]
    fn a_key_that_cannot_be_given_its_name_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        assert!(create_key(&folder.path().join("x".repeat(300))).is_err());
    }
}
