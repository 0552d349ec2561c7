//! A child process and all that it starts, watched while it runs and ended together.

use std::io;
use std::pin::pin;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use futures_util::future::{FusedFuture, FutureExt, join};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;

/// How much of a process's latest output is kept.
const KEPT_BYTES: usize = 16 * 1024;
/// How long the outputs may stay open after the exit. A descendant that left the group holds them
/// for as long as it lives.
const LAST_WORDS: Duration = Duration::from_millis(250);

/// A running command. Dropping it ends the process and its descendants.
#[derive(Debug)]
pub struct ProcessTree {
    id: u32,
    state: watch::Receiver<State>,
}

#[derive(Debug, Default)]
struct State {
    output: Vec<u8>,
    exit: Option<ExitStatus>,
}

impl ProcessTree {
    /// Starts `command` with no input, collecting both of its outputs. Needs a tokio runtime.
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = tokio::process::Command::from(command);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn()?;
        let id = child.id().ok_or_else(|| io::Error::other("it ended at once"))?;
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (sender, state) = watch::channel(State::default());
        tokio::spawn(async move {
            let mut output = pin!(join(collect(stdout, &sender), collect(stderr, &sender)).fuse());
            let status = loop {
                tokio::select! {
                    status = child.wait() => break status,
                    _ = &mut output => {}
                }
            };
            end_group(id);
            // The exit is told after the output, so that a crash is reported with its cause.
            if !output.is_terminated() {
                let _ = tokio::time::timeout(LAST_WORDS, output).await;
            }
            sender.send_modify(|state| state.exit = Some(status.unwrap_or_default()));
        });
        Ok(Self { id, state })
    }

    /// The id of the command's own process.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The latest output, standard and error together.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.state.borrow().output).into_owned()
    }

    /// How the process ended, if it has.
    pub fn exit(&self) -> Option<ExitStatus> {
        self.state.borrow().exit
    }

    /// Waits for the process to end.
    pub async fn wait(&self) -> ExitStatus {
        self.wait_for_output(|_| None::<ExitStatus>).await.unwrap_or_else(|status| status)
    }

    /// Ends the tree as dropping does, and waits for that to take effect.
    pub async fn kill(self) {
        let mut state = self.state.clone();
        drop(self);
        state.wait_for(|state| state.exit.is_some()).await.ok();
    }

    /// Waits until `find` finds something in the output, or the process ends without it.
    pub async fn wait_for_output<T>(
        &self,
        find: impl Fn(&str) -> Option<T>,
    ) -> Result<T, ExitStatus> {
        let mut state = self.state.clone();
        loop {
            let exit = state.borrow_and_update().exit;
            if let Some(found) = find(&self.output()) {
                return Ok(found);
            }
            if exit.is_some() || state.changed().await.is_err() {
                return Err(exit.unwrap_or_default());
            }
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // After the exit the group is already ended, and its id may be someone else's.
        if self.exit().is_none() {
            let mut tree = vec![self.id];
            let mut next = 0;
            while let Some(&id) = tree.get(next) {
                tree.extend(children(id));
                next += 1;
            }
            tree.into_iter().for_each(end_group);
        }
    }
}

async fn collect(pipe: Option<impl AsyncRead + Unpin>, state: &watch::Sender<State>) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; KEPT_BYTES];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        state.send_modify(|State { output, .. }| {
            output.extend_from_slice(&buffer[..length]);
            if output.len() > 2 * KEPT_BYTES {
                output.drain(..output.len() - KEPT_BYTES);
            }
        });
    }
}

/// A descendant may lead a group of its own. Only Linux lists children this cheaply; elsewhere
/// the list is empty.
fn children(id: u32) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
    let lists = String::from_iter(lists);
    lists.split_whitespace().filter_map(|id| id.parse().ok()).collect()
}

/// Ends the process group that `id` leads. There being none is not a fault.
#[cfg(unix)]
fn end_group(id: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        kill_process_group(group, Signal::KILL).ok();
    }
}

#[cfg(windows)]
fn end_group(id: u32) {
    Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output().ok();
}

/// Lets what `command` starts outlive this process: no signal or console of ours reaches it.
pub fn detach(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const NEW_PROCESS_GROUP: u32 = 0x200;
        const NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            command,
            NEW_PROCESS_GROUP | NO_WINDOW,
        );
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_exit_is_told_though_a_daemon_holds_the_output_open() {
        let mut command = Command::new("sh");
        command.args(["-c", "setsid sh -c 'sleep 100 & echo $$'; exit 3"]);
        let tree = ProcessTree::spawn(command).unwrap();
        let status = tokio::time::timeout(Duration::from_secs(30), tree.wait()).await;
        end_group(tree.output().trim().parse().unwrap());
        assert_eq!(status.unwrap().code(), Some(3));
    }
}
