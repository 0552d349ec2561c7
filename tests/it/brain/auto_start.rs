//! Starting the gateway. These tests rest on how Linux treats a bound port.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::{Host, World};
use crate::support::reserved_port;

#[test]
fn a_missing_gateway_is_not_started_unasked_and_a_failed_start_is_told() {
    let (world, (_port, url)) = (World::new(), reserved_port());
    let mut host =
        Host::start(world.command().env("TABBIT_GATEWAY_URL", url).stderr(Stdio::null()));
    for (yaml, why) in [
        ("", "run `tabtape serve`"),
        (
            "gateway: {auto_start: true, args: [--no-such-flag], start_timeout_seconds: 600}",
            "gateway.log",
        ),
    ] {
        assert!(!world.path("home/brain/gateway.log").exists());
        world.configure(yaml);
        let job = host.ask("a", "Hi");
        assert!(host.ended(&job, "failed")["error"].to_string().contains(why));
    }
    let log = std::fs::read_to_string(world.path("home/brain/gateway.log")).unwrap();
    assert!(log.contains("--no-such-flag"), "{log}");
}

#[test]
fn a_started_gateway_comes_lazily_or_at_once_and_outlives_brain() {
    struct Started(Pid);
    impl Drop for Started {
        fn drop(&mut self) {
            kill_process(self.0, Signal::KILL).unwrap();
        }
    }

    for warm_up in [false, true] {
        let (world, (_port, url)) = (World::new(), reserved_port());
        let start = format!("auto_start: true, warm_up: {warm_up}, start_timeout_seconds: 600");
        world.configure(&format!("api_key_env: MY_KEY\ngateway: {{{start}, args: [--fake]}}"));
        let mut command = world.command();
        command.env("TABBIT_GATEWAY_URL", url).env("MY_KEY", "mine").stderr(Stdio::piped());
        let mut host = Host::start(&mut command);
        if !warm_up {
            assert!(!world.path("home/brain/gateway.log").exists());
            host.ask("a", "Hi");
        }
        let log =
            BufReader::new(host.process.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        let pid = log.split_once("as process ").unwrap_or_else(|| panic!("{log}")).1;
        let _gateway = Started(Pid::from_raw(pid.parse().unwrap()).unwrap());

        drop(host);
        world.configure("api_key_env: MY_KEY");
        let mut host = Host::start(&mut command);
        let job = host.ask("b", "Hi");
        assert!(host.ended(&job, "completed")["result"]["content"].to_string().contains("1 2 3"));
    }
}
