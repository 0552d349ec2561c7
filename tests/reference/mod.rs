//! A small Chat Completions gateway, written from `docs/tabbit-protocol.md` alone.
//!
//! It can take one of several legal designs, which the suite must pass, and one seeded fault, which
//! the suite or `explore` must find. It shares no logic with tabtape's own gateway. The test binary
//! becomes this gateway when its first argument is [`FLAG`].

mod answer;
mod data_faults;
mod designs;
mod events;
mod faults;
mod prompt;
mod server;
mod tabbit;
mod tools;
mod turn;

use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub use self::data_faults::{DATA_FAULTS, DataFault, FATAL_FAULTS};
pub use self::designs::{DESIGNS, Design};
pub use self::faults::{FAULTS, Fault};

const FLAG: &str = "--reference-gateway";

/// A target file for this gateway in the design named `design`, with the fault named `fault`.
pub fn target(design: &str, fault: Option<&str>) -> Value {
    let program = std::env::current_exe().unwrap();
    json!({
        "name": format!("reference-{}", fault.unwrap_or(design)),
        "command": [program, FLAG, design, fault.unwrap_or("none")],
        "env": { "BASE_URL": "{upstream}", "COOKIE": "{cookie}", "API_KEY": "{api_key}" },
        "tool_dialect": "dsh-json",
    })
}

pub struct Gateway {
    design: Design,
    fault: Option<Fault>,
    data_fault: Option<DataFault>,
    base_url: String,
    cookie: String,
    api_key: String,
    http: reqwest::Client,
    memory: Mutex<Memory>,
}

/// What outlives a request.
#[derive(Default)]
struct Memory {
    sign_key: Option<String>,
    models: Option<Vec<String>>,
    next_session: Option<String>,
    is_disabled: bool,
}

impl Gateway {
    /// The gateway that this process was asked to be, if any.
    pub fn from_arguments() -> Option<Self> {
        let arguments: Vec<String> = std::env::args().skip(1).collect();
        let [flag, design, fault] = arguments.as_slice() else { return None };
        if flag != FLAG {
            return None;
        }
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        let gateway = Self {
            design: named(&DESIGNS, design).expect("a known design"),
            fault: named(&FAULTS, fault),
            data_fault: named(&DATA_FAULTS, fault).or(named(&FATAL_FAULTS, fault)),
            base_url: std::env::var("BASE_URL").unwrap(),
            cookie: std::env::var("COOKIE").unwrap(),
            api_key: std::env::var("API_KEY").unwrap(),
            http: http.build().unwrap(),
            memory: Mutex::default(),
        };
        assert!(fault == "none" || gateway.fault.is_some() || gateway.data_fault.is_some());
        Some(gateway)
    }

    pub async fn run(self) -> ExitCode {
        server::serve(Arc::new(self)).await
    }

    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    fn has_data(&self, fault: DataFault) -> bool {
        self.data_fault == Some(fault)
    }

    fn memory(&self) -> std::sync::MutexGuard<'_, Memory> {
        self.memory.lock().unwrap()
    }
}

fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}

/// An error for the client.
#[derive(Debug)]
struct Failure {
    status: u16,
    code: &'static str,
    message: String,
}

impl Failure {
    fn new(status: u16, code: &'static str, message: impl ToString) -> Self {
        Self { status, code, message: message.to_string() }
    }

    fn request(message: impl ToString) -> Self {
        Self::new(400, "invalid_request", message)
    }

    fn upstream(message: impl ToString) -> Self {
        Self::new(502, "upstream_error", message)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::upstream(error.without_url())
    }
}
