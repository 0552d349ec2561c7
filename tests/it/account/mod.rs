//! `login`, profiles, `account`, `doctor` and `key`. Real Chromium is driven from tests/clients.

mod browser;
mod check_in;
mod doctor;
#[cfg(target_os = "linux")]
mod editions;
mod figures;
#[cfg(unix)]
mod headless;
mod login;
mod paste;
mod profile;
mod renewal;
mod status;

use std::fs;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;
use tabtape::fake;
use tabtape::tabbit::Cookie;
use tempfile::TempDir;
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::mock;
use crate::support::tabtape;

/// A time in 2100, in Unix seconds.
const LATER: i64 = 4_102_444_800;

/// A user with a folder of their own, whose name has a space and Chinese in it.
struct User(TempDir);

/// How a command came out.
#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl User {
    fn new() -> Self {
        Self(TempDir::with_prefix("a 用户").unwrap())
    }

    /// `tabtape` with these space-separated arguments.
    fn command(&self, arguments: &str) -> Command {
        let mut command = tabtape(self.0.path());
        command.args(arguments.split_whitespace());
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::from(&mut self.command(arguments))
    }

    fn pasting(&self, arguments: &str, text: &str) -> Command {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(text.as_bytes()).and_then(|()| input.rewind()).unwrap();
        let mut command = self.command(arguments);
        command.stdin(input);
        command
    }

    fn login(&self, upstream: &str, text: &str) -> Ran {
        Ran::from(&mut self.pasting(&format!("login --upstream {upstream}"), text))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn login_file(&self) -> PathBuf {
        self.path("home/profiles/default/login.yaml")
    }

    fn stored(&self) -> String {
        fs::read_to_string(self.login_file()).unwrap()
    }

    fn store(&self, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.login_file().parent().unwrap()).unwrap();
        let owner = tabtape::platform::files::Readers::Owner;
        tabtape::platform::files::replace(&self.login_file(), owner, text.as_ref()).unwrap();
    }
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Ran {
    /// Its output, given that it succeeded.
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    /// Its error, given that it could not run and said `why`.
    #[track_caller]
    fn refused(self, why: &str) -> String {
        assert!(self.code == 2 && self.err.contains(why), "no {why:?} in {self:?}");
        self.err
    }
}

fn cookie(account: &str, expiry: i64) -> String {
    format!("token={}", fake::token(account, expiry as _))
}

/// A Tabbit with any number of accounts. It accepts a token that expires at `LATER` or after, and
/// answers the others as the real one does, by repeating them.
async fn tabbit() -> MockServer {
    let answer = |request: &Request| {
        let header = request.headers["cookie"].to_str().unwrap();
        let claims = header.parse::<Cookie>().unwrap().claims();
        if claims.exp < Some(LATER) {
            return ResponseTemplate::new(401).set_body_string(format!("invalid bearer {header}"));
        }
        let both =
            json!({ "success": true, "user_info": { "id": claims.sub }, "usage_percentage": "1%" });
        ResponseTemplate::new(200).set_body_json(both)
    };
    // A pooled server could be handed to another test while a process of this one still calls it.
    let server = MockServer::builder().start().await;
    for route in ["/api/v0/user/base-info", "/api/commerce/quota/v1/usage"] {
        Mock::given(path(route)).respond_with(answer).mount(&server).await;
    }
    server
}

/// A user who is logged in at a new mock of Tabbit.
async fn at_mock(options: mock::Options) -> (User, mock::Mock) {
    let user = User::new();
    let tabbit = mock::Mock::start(options).await;
    user.login(&tabbit.url, &mock::cookie()).ok();
    (user, tabbit)
}

/// One header of each request that `server` has had.
async fn seen(server: &MockServer, header: &str) -> Vec<String> {
    let requests = server.received_requests().await.unwrap();
    let values = requests.iter().filter_map(|request| request.headers.get(header));
    values.map(|value| value.to_str().unwrap().into()).collect()
}
