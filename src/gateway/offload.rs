//! Keeps work whose cost a request decides off the thread that serves every client.

use std::panic;

use tokio::sync::Semaphore;

/// Work on fewer bytes than this takes about as long as handing it to another thread.
const MAX_INLINE_BYTES: usize = 32 << 10;

/// Each job's memory is bounded, so this bounds the memory of all.
static WORKERS: Semaphore = Semaphore::const_new(4);

/// Does `work`, whose cost grows with `bytes`.
pub async fn sized<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if bytes <= MAX_INLINE_BYTES { work() } else { run(work).await }
}

/// Does `work` on another thread. A job whose client has left still counts until it ends.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let permit = WORKERS.acquire().await.expect("it is never closed");
    let job = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        work()
    });
    match job.await {
        Ok(outcome) => outcome,
        Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this task too.
        Err(_) => std::future::pending().await,
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn only_small_work_is_done_on_the_serving_thread() {
        let worker = |bytes| sized(bytes, || thread::current().id());
        assert_eq!(worker(MAX_INLINE_BYTES).await, thread::current().id());
        assert_ne!(worker(MAX_INLINE_BYTES + 1).await, thread::current().id());
    }

    #[tokio::test]
    async fn a_panic_in_the_work_is_the_caller_s_panic() {
        let caller = tokio::spawn(run::<()>(|| panic::resume_unwind(Box::new("broken"))));
        assert_eq!(caller.await.unwrap_err().into_panic().downcast_ref(), Some(&"broken"));
    }

    #[test]
    fn work_that_a_shutdown_cancels_is_no_panic() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let handle = runtime.handle().clone();
        drop(runtime);
        let _context = handle.enter();
        assert_eq!(run(|| ()).now_or_never(), None);
    }
}
