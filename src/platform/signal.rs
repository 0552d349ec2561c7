//! The user's request to stop.

use std::io;

use tokio_util::sync::CancellationToken;

/// A token that Ctrl-C, SIGTERM or closing the terminal cancels. The handlers are in place when
/// this returns.
pub fn shutdown() -> io::Result<CancellationToken> {
    let token = CancellationToken::new();
    cancel_on_signals(&token)?;
    Ok(token)
}

#[cfg(unix)]
fn cancel_on_signals(token: &CancellationToken) -> io::Result<()> {
    use std::io::IsTerminal;

    use tokio::signal::unix::{SignalKind, signal};

    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate()];
    // A handler would undo `nohup`, which is known by leaving neither output on the terminal.
    if io::stdout().is_terminal() || io::stderr().is_terminal() {
        kinds.push(SignalKind::hangup());
    }
    for kind in kinds {
        let mut signal = signal(kind)?;
        cancel_after(async move { signal.recv().await }, token);
    }
    Ok(())
}

#[cfg(windows)]
fn cancel_on_signals(token: &CancellationToken) -> io::Result<()> {
    use tokio::signal::windows::{ctrl_c, ctrl_close};

    let (mut interrupt, mut close) = (ctrl_c()?, ctrl_close()?);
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
