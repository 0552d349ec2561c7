//! A child process that cannot outlive this one, and whose descendants cannot either.
//!
//! On Unix, a daemon escapes if it has lost its parent and is not in a group that the child or a
//! descendant leads.

use std::io;

use tokio::process::{Child, Command};

/// Kills a child and its descendants when it is dropped, or when this process ends in any way.
///
/// Drop it as soon as the child has been waited for, since the system may then reuse its id.
#[derive(Debug)]
#[must_use = "dropping it kills the child"]
pub struct Tether {
    #[cfg(unix)]
    _watchdog: super::watchdog::Watchdog,
    #[cfg(windows)]
    _job: win32job::Job,
}

/// Starts `command` on a tether. Its terminal, streams and process group are left as they are set.
#[cfg(unix)]
pub fn spawn(command: &mut Command) -> io::Result<(Child, Tether)> {
    /// Each process is stopped before its children are listed, so that it cannot add one.
    ///
    /// The tree is also listed before that. If our own exit orphans a group with a stopped member,
    /// the system hangs that group up, and its children in other groups could no longer be found.
    const KILL_TREE: &str = r#"
        kill_tree() {
            kill -s STOP "$1"
            for child in $(children "$1"); do kill_tree "$child"; done
            kill -s KILL -- "-$1"
            kill -s KILL "$1"
        }
        descendants() {
            for child in $(children "$1"); do echo "$child"; descendants "$child"; done
        }
        read -r root || exit
        read -r end_of_input
        for process in "$root" $(descendants "$root"); do kill_tree "$process"; done
    "#;
    const CHILDREN: &str = if cfg!(target_os = "linux") {
        r#"children() { cat /proc/"$1"/task/*/children; }"#
    } else {
        r#"children() { pgrep -P "$1"; }"#
    };

    let mut watchdog = super::watchdog::Watchdog::start(&format!("{CHILDREN}{KILL_TREE}"), &[])?;
    // Only the watchdog kills the child. If it died first, its descendants could not be found.
    let mut child = command.spawn()?;
    let id = child.id().expect("the child has not been waited for");
    watchdog.tell(&id.to_string()).inspect_err(|_| _ = child.start_kill())?;
    Ok((child, Tether { _watchdog: watchdog }))
}

/// Starts `command` on a tether. Its console and streams are left as they are set.
#[cfg(windows)]
pub fn spawn(command: &mut Command) -> io::Result<(Child, Tether)> {
    use win32job::{ExtendedLimitInfo, Job};

    let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
    let child = command.kill_on_drop(true).spawn()?;
    job.assign_process(child.raw_handle().expect("the child has not been waited for") as isize)?;
    Ok((child, Tether { _job: job }))
}
