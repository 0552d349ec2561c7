//! What the binary inherits from its shell, and what it passes on.

use std::fs;
use std::process::Command;

use rustix::process::{Resource, getrlimit};

use super::{Folder, printed};
use crate::support::Server;

/// The binary with these arguments, started by a shell that has first run `setup`.
fn after(setup: &str, folder: &Folder, arguments: &str) -> Command {
    let tabtape = folder.command(arguments);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"{setup}; exec "$0" "$@""#)]);
    shell.arg(tabtape.get_program()).args(tabtape.get_args()).current_dir(folder.path("."));
    for (name, value) in tabtape.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell
}

const RUN: &str = "run tape.yaml --mode all -- sh -c";

#[test]
fn a_server_may_open_as_many_files_as_the_system_allows() {
    let folder = Folder::new();
    let server = Server::start(&mut after("ulimit -S -n 64", &folder, "fake"));
    let limits = fs::read_to_string(format!("/proc/{}/limits", server.process.id())).unwrap();
    let row = limits.lines().find_map(|line| line.strip_prefix("Max open files")).unwrap();
    let limit = row.split_whitespace().next().unwrap();
    assert_eq!(limit.parse().ok(), getrlimit(Resource::Nofile).maximum);
}

#[test]
fn a_command_that_is_run_keeps_the_shell_s_limit_on_files() {
    let folder = Folder::new();
    assert_eq!(printed(after("ulimit -S -n 64", &folder, RUN).arg("ulimit -S -n")), "64\n");
}

#[test]
fn a_command_that_is_run_under_nohup_survives_a_hang_up() {
    let folder = Folder::new();
    let script = "kill -s HUP $$; echo alive";
    assert_eq!(printed(after("trap '' HUP", &folder, RUN).arg(script)), "alive\n");
}

#[test]
fn the_log_has_colours_only_where_they_are_wanted() {
    let folder = Folder::new();
    for (variable, is_coloured) in [("CLICOLOR_FORCE", true), ("NO_COLOR", false)] {
        let mut serve = folder.command("serve --fake");
        let server = Server::start(serve.env_remove("NO_COLOR").env(variable, "1"));
        assert_eq!(server.log_with("prints the API key").contains('\u{1b}'), is_coloured);
    }
}
