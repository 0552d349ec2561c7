//! A child process and all that it starts, watched while it runs and ended together.

use std::io;
use std::pin::pin;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::{FusedFuture, FutureExt, join};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;

use super::tether::{self, Tether};

/// How much of a process's latest output is kept.
const KEPT_BYTES: usize = 16 * 1024;
/// How long the outputs may stay open after the exit. A descendant that left the group holds them
/// for as long as it lives.
const OUTPUT_GRACE: Duration = Duration::from_millis(250);

/// A running command. The process and its descendants end when this is dropped, or when we die.
#[derive(Debug)]
pub struct ProcessTree {
    id: u32,
    state: watch::Receiver<State>,
    /// Released by whichever comes first: the exit, or dropping this.
    tether: Arc<Mutex<Option<Tether>>>,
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
        let (mut child, tether) = tether::spawn(&mut command)?;
        let id = child.id().ok_or_else(|| io::Error::other("it ended at once"))?;
        let stdout = child.stdout.take();
        let stderr = child.stderr.take();
        let (sender, state) = watch::channel(State::default());
        let tether = Arc::new(Mutex::new(Some(tether)));
        let tree = Self { id, state, tether: tether.clone() };
        tokio::spawn(async move {
            let mut output = pin!(join(collect(stdout, &sender), collect(stderr, &sender)).fuse());
            let status = loop {
                tokio::select! {
                    status = child.wait() => break status,
                    _ = &mut output => {}
                }
            };
            release(&tether);
            // The exit is told after the output, so that a crash is reported with its cause.
            if !output.is_terminated() {
                let _ = tokio::time::timeout(OUTPUT_GRACE, output).await;
            }
            sender.send_modify(|state| state.exit = Some(status.unwrap_or_default()));
        });
        Ok(tree)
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
        release(&self.tether);
    }
}

fn release(tether: &Mutex<Option<Tether>>) {
    *tether.lock().unwrap_or_else(PoisonError::into_inner) = None;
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

/// Keeps our standard streams from every child that is not given them. Call it before using them.
///
/// On Windows a child gets every inheritable handle (rust-lang/rust#54760), and so would hold our
/// parent's pipes open. Each stream is swapped for a copy that cannot be inherited.
pub fn withhold_standard_streams() -> io::Result<()> {
    #[cfg(windows)]
    {
        use filedescriptor::{FileDescriptor, StdioDescriptor};
        let originals = [
            FileDescriptor::redirect_stdio(&io::stdin(), StdioDescriptor::Stdin),
            FileDescriptor::redirect_stdio(&io::stdout(), StdioDescriptor::Stdout),
            FileDescriptor::redirect_stdio(&io::stderr(), StdioDescriptor::Stderr),
        ];
        for original in originals {
            drop(original.map_err(io::Error::other)?);
        }
    }
    Ok(())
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
mod tests;
