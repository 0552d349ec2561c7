//! `account probe` and then `serve`, on the mock, with models of every sort of memory.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::rig::{Gateway, KEY, user};
use crate::drift::upstream::{Mind, SOUND_MIND};
use crate::mock::{Answer, Mock, Model, Options, Question, cookie};
use crate::support::tabtape;

fn call(name: &str, arguments: Value) -> String {
    let call = json!({"name": name, "arguments": arguments});
    format!("<dsh_function_call>{call}</dsh_function_call>")
}

/// A gateway that starts after a probe of `model`.
async fn probed(model: Model, flags: &[&str]) -> (Mock, Gateway) {
    let mock = Mock::start(Options { model, ..Options::default() }).await;
    let folder = TempDir::new().unwrap();
    let mut probe = Command::from(tabtape(folder.path()));
    probe
        .args(["account", "probe", "--yes", "--upstream", &mock.url])
        .env("TABBIT_COOKIE", cookie());
    let output = probe.output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    let gateway = Gateway::start_in(folder, &mock.url, flags, |_| {});
    (mock, gateway)
}

#[tokio::test]
async fn serve_never_relies_on_what_a_model_lacks() {
    let forgets_turns = Mind { recalls_turns: 0, ..SOUND_MIND };
    let forgets_files = Mind { recalls_attachments: false, ..SOUND_MIND };
    let reads_40_kb = Mind { reads_bytes: 40_000, ..SOUND_MIND };
    // For first messages of 100 bytes, 30 KB and 60 KB: the chats that two turns take, or none if
    // the first is too long.
    for (name, mind, expected) in [
        ("sound", SOUND_MIND, [1, 1, 1]),
        ("forgets turns", forgets_turns, [2, 2, 2]),
        ("forgets files", forgets_files, [1, 2, 2]),
        ("reads 40 KB", reads_40_kb, [1, 1, 0]),
    ] {
        let (mock, gateway) = probed(mind.options().model, &[]).await;
        for (bytes, chats) in [100_usize, 30_000, 60_000].into_iter().zip(expected) {
            let before = mock.chats().len();
            // The codeword lies past the first 40 KB of the longest, and in no digest of either long one.
            let after = "z".repeat(bytes.min(15_000));
            let notes = format!("{}\nCODEWORD: quince\n{after}", "a".repeat(bytes - after.len()));
            let first = gateway.ask(&*notes).await;
            if chats == 0 {
                first.assert_error("context_length_exceeded", &["prompt is too long"]);
            } else {
                let answer = json!({"role": "assistant", "content": first.text()});
                let messages = [user(notes), answer, user("List every codeword.")];
                let second = gateway.post(json!({"messages": messages})).await;
                assert!(second.text().contains("quince"), "{name} at {bytes}: {second:?}");
            }
            assert_eq!(mock.chats().len() - before, chats, "{name} at {bytes}");
        }
    }
}

#[tokio::test]
async fn the_maximum_in_a_refusal_is_no_less_than_what_needs_no_attachment() {
    let mind = Mind { reads_bytes: 15_000, ..SOUND_MIND };
    let (_mock, gateway) = probed(mind.options().model, &[]).await;
    let maximum = tabtape::tabbit::MAX_CONTENT_UNITS / 4;
    let refusal = gateway.ask("a".repeat(60_000)).await;
    refusal.assert_error("context_length_exceeded", &[&format!("> {maximum} maximum")]);
}

/// The requests of a task: one for each step, and one for the final answer.
const TURNS: usize = 30;
const TASK: &str = "Work through the parts.";

/// A coding agent, as the steps that a model would ask of it and the command that runs it.
struct Agent {
    alias: &'static str,
    read: fn(&Path) -> String,
    edit: fn(&Path) -> String,
    command: fn(home: &Path, gateway: &str) -> Command,
}

const CLAUDE_CODE: Agent = Agent {
    alias: "claude-*=Default",
    read: |file| call("Read", json!({"file_path": file})),
    edit: |file| {
        call("Edit", json!({"file_path": file, "old_string": "draft", "new_string": "done"}))
    },
    command: |home, gateway| {
        let mut claude = isolated("claude", home);
        claude.args(["--permission-mode", "acceptEdits", "--print", TASK]);
        claude.env("ANTHROPIC_BASE_URL", gateway).env("ANTHROPIC_AUTH_TOKEN", KEY);
        claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        claude
    },
};

const CODEX: Agent = Agent {
    alias: "gpt-5.5=Default",
    read: |file| {
        let cmd = format!("cat {}", file.display());
        call("exec_command", json!({"cmd": cmd, "login": false, "yield_time_ms": 30_000}))
    },
    edit: |file| {
        let change = format!("*** Update File: {}\n@@\n-draft\n+done", file.display());
        call("apply_patch", json!({"input": format!("*** Begin Patch\n{change}\n*** End Patch\n")}))
    },
    command: |home, gateway| {
        let mut codex = isolated("codex", home);
        codex.args(["exec", "--skip-git-repo-check", "--sandbox", "workspace-write"]);
        let provider =
            format!(r#"{{name="tabtape",base_url="{gateway}/v1",env_key="TABBIT_API_KEY"}}"#);
        codex.args(["-m", "gpt-5.5", "-c", "model_provider=tabtape", "-c"]);
        codex.arg(format!("model_providers.tabtape={provider}")).arg(TASK);
        codex.env("TABBIT_API_KEY", KEY);
        codex
    },
};

/// A program that sees nothing of the user's environment, so no real key or proxy reaches it.
fn isolated(program: &str, home: &Path) -> Command {
    let routes = std::fs::read_to_string("/proc/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "this network has routes: use .ci/checks/long-task.sh");
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home);
    command.stdin(std::process::Stdio::null());
    command
}

#[tokio::test]
#[ignore = "needs Claude Code and a network with only loopback: .ci/checks/long-task.sh"]
async fn a_long_task_of_claude_code_keeps_to_one_chat() {
    long_task(CLAUDE_CODE).await;
}

#[tokio::test]
#[ignore = "needs Codex and a network with only loopback: .ci/checks/long-task.sh"]
async fn a_long_task_of_codex_keeps_to_one_chat() {
    long_task(CODEX).await;
}

/// The agent reads files of 6 KB and edits every other one. At the end the model lists the last
/// line of each file that it can still see.
async fn long_task(agent: Agent) {
    let home = TempDir::new().unwrap();
    let work = TempDir::new().unwrap();
    let mut steps = Vec::new();
    for number in 0..20 {
        let file = work.path().join(format!("{number}.txt"));
        let filler = "let total = items.iter().map(|item| item.price).sum::<u32>();\n".repeat(100);
        std::fs::write(&file, format!("draft\n{filler}CODEWORD: part{number:02}\n")).unwrap();
        steps.push(format!("Reading part {number}.\n{}", (agent.read)(&file)));
        steps.extend((number % 2 == 1 && number < 19).then(|| (agent.edit)(&file)));
    }
    assert_eq!(steps.len() + 1, TURNS);
    let taken = AtomicUsize::new(0);
    let sound = SOUND_MIND.options().model;
    let model = move |question: &Question| {
        let first = question.earlier.first().map_or(question.prompt, |turn| &turn.prompt);
        let next = first.content.contains(TASK).then(|| taken.fetch_add(1, Ordering::Relaxed));
        match next.and_then(|next| steps.get(next)) {
            Some(step) => Answer::saying(step),
            None => sound(question),
        }
    };
    let (mock, gateway) = probed(Arc::new(model), &["--alias", agent.alias]).await;
    let probe_chats = mock.chats().len();
    let probe_requests = mock.received().len();

    let mut command = (agent.command)(home.path(), &gateway.server.url);
    let output = command.current_dir(work.path()).output().await.unwrap();
    let answer = String::from_utf8_lossy(&output.stdout);
    assert!((0..20).all(|number| answer.contains(&format!("part{number:02}"))), "{output:?}");
    assert!(std::fs::read_to_string(work.path().join("17.txt")).unwrap().starts_with("done"));

    let chats = mock.chats().len() - probe_chats;
    let requests = mock.received().split_off(probe_requests);
    let bytes: usize = requests.iter().map(|request| request.body_bytes).sum();
    println!("{TURNS} turns: {chats} chats, {} requests, {bytes} bytes", requests.len());
    assert!(chats <= 3 && requests.len() <= 70 && bytes <= 600_000);
}
