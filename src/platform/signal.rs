//! The user's request to stop.

pub mod forward;

use std::io;

use tokio_util::sync::CancellationToken;

/// A token that Ctrl-C, SIGTERM or SIGHUP cancels. The handlers are in place when this returns.
pub fn shutdown() -> io::Result<CancellationToken> {
    let token = CancellationToken::new();
    cancel_on_signals(&token)?;
    Ok(token)
}

#[cfg(unix)]
fn cancel_on_signals(token: &CancellationToken) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate()];
    // A handler would undo `nohup`.
    if !is_hangup_ignored() {
        kinds.push(SignalKind::hangup());
    }
    for kind in kinds {
        let mut signal = signal(kind)?;
        cancel_after(async move { signal.recv().await }, token);
    }
    Ok(())
}

/// Asking the system would need `unsafe`. But a child inherits an ignored signal, so a shell that
/// sends itself SIGHUP survives exactly when we ignore it.
#[cfg(unix)]
fn is_hangup_ignored() -> bool {
    let probe = std::process::Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).output();
    probe.is_ok_and(|probe| probe.status.success())
}

#[cfg(windows)]
fn cancel_on_signals(token: &CancellationToken) -> io::Result<()> {
    use tokio::signal::windows::{ctrl_c, ctrl_close};

    let mut interrupt = ctrl_c()?;
    let mut close = ctrl_close()?;
    cancel_after(async move { interrupt.recv().await }, token);
    cancel_after(async move { close.recv().await }, token);
    Ok(())
}

fn cancel_after(request: impl Future + Send + 'static, token: &CancellationToken) {
    let token = token.clone();
    tokio::spawn(async move {
        request.await;
        token.cancel();
    });
}
