//! Passes this process's signals on to a child that it runs in the foreground.

use std::io;
use std::process::ExitStatus;

use tokio::process::Child;

/// How a child ended.
#[derive(Clone, Copy, Debug)]
pub struct Ended {
    /// Its exit code, or 128 and the signal that killed it, as a shell gives.
    pub code: i32,
    /// Whether it had been asked to stop.
    pub was_interrupted: bool,
}

/// Holds signals back from this process. Make it before the child, so that none is lost.
pub struct Forwarder {
    #[cfg(unix)]
    signals: tokio::sync::mpsc::UnboundedReceiver<signal_hook::low_level::siginfo::Origin>,
    #[cfg(windows)]
    interrupts: tokio::signal::windows::CtrlC,
}

#[cfg(unix)]
impl Forwarder {
    pub fn new() -> io::Result<Self> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
        use signal_hook::iterator::SignalsInfo;
        use signal_hook::iterator::exfiltrator::WithOrigin;

        let mut numbers = vec![SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
        // A handler would undo `nohup`, for the child too.
        if !super::is_hangup_ignored() {
            numbers.push(SIGHUP);
        }
        // tokio's own handlers do not say who sent a signal.
        let mut caught = SignalsInfo::<WithOrigin>::new(numbers)?;
        let (sender, signals) = tokio::sync::mpsc::unbounded_channel();
        std::thread::Builder::new()
            .name("signals".into())
            .spawn(move || caught.forever().try_for_each(|origin| sender.send(origin)))?;
        Ok(Self { signals })
    }

    /// Waits for `child` to end.
    pub async fn wait(mut self, child: &mut Child) -> io::Result<Ended> {
        use rustix::process::{Pid, Signal, kill_process};
        use signal_hook::consts::{SIGINT, SIGQUIT, SIGUSR1, SIGUSR2};

        let mut was_interrupted = false;
        loop {
            let origin = tokio::select! {
                biased;
                Some(origin) = self.signals.recv() => origin,
                status = child.wait() => {
                    return Ok(Ended { code: exit_code(status?), was_interrupted });
                }
            };
            was_interrupted |= !matches!(origin.signal, SIGUSR1 | SIGUSR2);
            // The terminal has sent these to the child as well, and a second Ctrl-C would cut its
            // clean-up short.
            if matches!(origin.signal, SIGINT | SIGQUIT) && origin.process.is_none() {
                continue;
            }
            let pid = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
            if let (Some(pid), Some(signal)) = (pid, Signal::from_named_raw(origin.signal)) {
                // It may have just ended.
                let _ = kill_process(pid, signal);
            }
        }
    }
}

#[cfg(windows)]
impl Forwarder {
    pub fn new() -> io::Result<Self> {
        Ok(Self { interrupts: tokio::signal::windows::ctrl_c()? })
    }

    /// Waits for `child` to end. The console gives it each Ctrl-C itself.
    pub async fn wait(mut self, child: &mut Child) -> io::Result<Ended> {
        let mut was_interrupted = false;
        loop {
            tokio::select! {
                biased;
                Some(()) = self.interrupts.recv() => was_interrupted = true,
                status = child.wait() => {
                    return Ok(Ended { code: exit_code(status?), was_interrupted });
                }
            }
        }
    }
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
