//! `brain`, between a host and a gateway that the test plays by hand. The official MCP client drives
//! it through the real gateway from tests/clients.

#[cfg(target_os = "linux")]
mod auto_start;
mod history;
mod jobs;
mod limits;
mod lines;
mod store;
mod turns;

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::tabtape;

const MODEL: &str = "DeepSeek-V4.1-Flash";

/// A user's folder, and a socket where their gateway would be.
struct World {
    folder: TempDir,
    gateway: TcpListener,
}

impl World {
    fn new() -> Self {
        let folder = TempDir::with_prefix("a 用户").unwrap();
        std::fs::create_dir(folder.path().join("home")).unwrap();
        Self { folder, gateway: TcpListener::bind("127.0.0.1:0").unwrap() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn configure(&self, yaml: &str) {
        std::fs::write(self.path("home/brain.yaml"), yaml).unwrap();
    }

    fn url(&self) -> String {
        format!("http://{}", self.gateway.local_addr().unwrap())
    }

    fn command(&self) -> Command {
        let mut command = tabtape(self.folder.path());
        command.arg("brain").env("TABBIT_GATEWAY_URL", self.url());
        command
    }

    fn brain(&self) -> Host {
        Host::start(&mut self.command())
    }

    /// Waits for the next request to the gateway.
    fn asked(&self) -> Asked {
        let mut socket = BufReader::new(self.gateway.accept().unwrap().0);
        let head = socket.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let mut asked = Asked { head: head.collect(), body: Value::Null, socket };
        let length = asked.header("content-length").parse().unwrap();
        asked.body = serde_json::from_reader(asked.socket.by_ref().take(length)).unwrap();
        asked
    }

    /// Waits for Brain to ask for `/health`, and answers with this header.
    fn health(&self, header: &str) {
        let mut socket = BufReader::new(self.gateway.accept().unwrap().0);
        let head = socket.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        assert_eq!(Vec::from_iter(head)[0], "GET /health HTTP/1.1");
        let reply = format!("HTTP/1.1 204 X\r\nconnection: close\r\n{header}\r\n\r\n");
        socket.get_mut().write_all(reply.as_bytes()).unwrap();
    }

    /// One whole turn. Returns the request's texts after the system prompt, and the receipt.
    fn turn(
        &self,
        host: &mut Host,
        label: &str,
        prompt: &str,
        answer: &str,
    ) -> (Vec<String>, Value) {
        let job = host.ask(label, prompt);
        let mut asked = self.asked();
        asked.answer(answer);
        (asked.texts(), host.ended(&job, "completed")["result"].take())
    }
}

/// A request that waits for its reply.
struct Asked {
    head: Vec<String>,
    body: Value,
    socket: BufReader<TcpStream>,
}

impl Asked {
    fn header(&self, name: &str) -> &str {
        self.head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap()
    }

    fn texts(&self) -> Vec<String> {
        column(&self.body["messages"], "content").split_off(1)
    }

    fn answer(&mut self, text: &str) {
        self.reply(
            200,
            &completion(self.body["model"].as_str().unwrap(), text, "stop").to_string(),
        );
    }

    fn reply(&mut self, status: u16, body: &str) {
        let head =
            format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}", body.len());
        self.socket.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    }

    fn wait_for_hang_up(mut self) {
        self.socket.get_ref().set_read_timeout(Some(Duration::from_secs(100))).unwrap();
        let read = self.socket.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(read, Ok(0) | Err(ErrorKind::ConnectionReset)), "{read:?}");
    }
}

fn completion(model: &str, text: &str, finish_reason: &str) -> Value {
    let choice = json!({ "message": { "content": text }, "finish_reason": finish_reason });
    json!({ "model": model, "choices": [choice] })
}

/// One text field of each object in a list.
fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

/// An MCP host. Dropping it kills the server, as `kill -9` does.
struct Host {
    process: Child,
    replies: BufReader<ChildStdout>,
    last_id: u32,
    /// The result of `initialize`.
    hello: Value,
}

impl Host {
    fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut host = Self { process, replies, last_id: 0, hello: Value::Null };
        let client = json!({ "name": "test", "version": "0" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        host.request("initialize", hello);
        host.hello = host.result();
        host.write(json!({ "method": "notifications/initialized" }));
        host
    }

    fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let line = format!("{message}\n");
        self.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.write(json!({ "id": self.last_id, "method": method, "params": params }));
    }

    /// The next message from Brain.
    fn message(&mut self) -> Value {
        let line = self.replies.by_ref().lines().next().expect("Brain has ended");
        serde_json::from_str(&line.unwrap()).unwrap()
    }

    /// The result of the last request.
    fn result(&mut self) -> Value {
        let mut reply = self.message();
        while reply["id"] != self.last_id {
            reply = self.message();
        }
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// Starts a call of `tabbit_brain` followed by `suffix`.
    fn begin(&mut self, suffix: &str, arguments: Value) {
        let name = format!("tabbit_brain{suffix}");
        self.request("tools/call", json!({ "name": name, "arguments": arguments }));
    }

    #[track_caller]
    fn call(&mut self, suffix: &str, arguments: Value) -> Value {
        self.begin(suffix, arguments);
        let mut result = self.result();
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    fn refused(&mut self, suffix: &str, arguments: Value, why: &str) {
        self.begin(suffix, arguments);
        let result = self.result();
        assert!(
            result["isError"] == true && result["content"].to_string().contains(why),
            "{result}"
        );
    }

    /// Starts a background job, and returns the arguments that name it.
    fn ask(&mut self, label: &str, prompt: &str) -> Value {
        self.ask_with(json!({ "description": "test", "conversation": label, "prompt": prompt }))
    }

    fn ask_with(&mut self, arguments: Value) -> Value {
        json!({ "jobId": self.call("", arguments)["jobId"] })
    }

    fn state(&mut self, job: &Value) -> Value {
        self.call("_status", job.clone())["state"].take()
    }

    /// Waits for a job to end, which it must do in `state`.
    #[track_caller]
    fn ended(&mut self, job: &Value, state: &str) -> Value {
        loop {
            let status = self.call("_status", json!({ "jobId": job["jobId"], "waitSeconds": 50 }));
            if !status["endedAt"].is_null() {
                assert_eq!(status["state"], state, "{status}");
                return status;
            }
        }
    }

    fn history(&mut self, label: &str) -> Vec<String> {
        column(&self.call("_read", json!({ "conversation": label }))["messages"], "content")
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
