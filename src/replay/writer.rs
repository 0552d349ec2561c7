//! The two threads behind a recorder, which keep the disk and the redactor away from the traffic.
//!
//! The first moves each exchange from memory to the spool. The second redacts it and appends it to
//! the journal. However far the second falls behind, what waits for it is on disk.

use std::io;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tokio::sync::watch;

use super::journal::{Destination, Journal};
use super::spool::{Spool, Stored};
use super::stable::{self, Position};
use super::{RecordOptions, Recorded};
use crate::cassette::{Exchange, Request};

/// A client waits for its exchange to be saved, but not behind more traffic than this.
const LONGEST_QUEUE_BYTES: u64 = 256 << 10;

pub(super) struct Writer {
    jobs: mpsc::Sender<(Job, u64)>,
    progress: watch::Sender<Progress>,
    submitted: u64,
    journal: JoinHandle<Journal>,
}

pub(super) enum Job {
    /// A request has begun.
    Head(Box<Request>),
    /// An exchange has ended. The numbers are from the recorder's clock.
    Exchange { start: u64, end: u64, exchange: Box<Exchange> },
}

/// A job on its way to the second thread.
enum Spooled {
    Head(Box<Request>),
    Exchange(Stored, Position),
}

#[derive(Clone, Copy, Default)]
struct Progress {
    done: u64,
    waiting_bytes: u64,
}

/// A job that has been handed over.
pub(super) struct Ticket {
    number: u64,
    bytes: u64,
    progress: watch::Receiver<Progress>,
}

impl Writer {
    pub fn start(path: &Path, options: RecordOptions) -> io::Result<Self> {
        let (journal, spool) = Journal::create(path, options)?;
        let (jobs, to_spool) = mpsc::channel();
        let (spooled, to_redact) = mpsc::channel();
        let progress = watch::Sender::new(Progress::default());
        let reported = progress.clone();
        let thread = |name: &str| thread::Builder::new().name(name.into());
        thread("tabtape-spool").spawn(move || spool_all(&spool, &to_spool, &spooled))?;
        let journal =
            thread("tabtape-redact").spawn(move || redact_all(journal, &to_redact, &reported))?;
        Ok(Self { jobs, progress, submitted: 0, journal })
    }

    pub fn submit(&mut self, job: Job) -> Ticket {
        let bytes = match &job {
            Job::Head(_) => 0,
            Job::Exchange { exchange, .. } => {
                exchange.request.body.len() + exchange.response.body_len()
            }
        } as u64;
        self.progress.send_modify(|progress| progress.waiting_bytes += bytes);
        self.submitted += 1;
        // If a thread has panicked, `finish` says so.
        let _ = self.jobs.send((job, bytes));
        Ticket { number: self.submitted, bytes, progress: self.progress.subscribe() }
    }

    pub fn finish(self, destination: Destination) -> io::Result<Recorded> {
        drop(self.jobs);
        let journal = self.journal.join().map_err(|_| io::Error::other("the redactor failed"))?;
        journal.finish(destination)
    }
}

impl Ticket {
    /// Waits until the job is done, unless that would mean waiting for much other traffic.
    pub async fn done(mut self) {
        let is_over = |progress: &Progress| {
            progress.done >= self.number
                || progress.waiting_bytes > self.bytes + LONGEST_QUEUE_BYTES
        };
        let _ = self.progress.wait_for(is_over).await;
    }
}

fn spool_all(
    spool: &Arc<Spool>,
    jobs: &mpsc::Receiver<(Job, u64)>,
    out: &mpsc::Sender<(Spooled, u64)>,
) {
    for (job, bytes) in jobs {
        let spooled = match job {
            Job::Head(request) => Spooled::Head(request),
            Job::Exchange { start, end, mut exchange } => {
                stable::remove_noise(&mut exchange.response);
                let position = Position::new(start, end, &exchange);
                Spooled::Exchange(spool.store(*exchange), position)
            }
        };
        let _ = out.send((spooled, bytes));
    }
}

fn redact_all(
    mut journal: Journal,
    jobs: &mpsc::Receiver<(Spooled, u64)>,
    progress: &watch::Sender<Progress>,
) -> Journal {
    /// Releases every client when the thread ends, even by a panic.
    struct Release<'a>(&'a watch::Sender<Progress>);
    impl Drop for Release<'_> {
        fn drop(&mut self) {
            self.0.send_modify(|progress| progress.done = u64::MAX);
        }
    }
    let _release = Release(progress);
    for (job, bytes) in jobs {
        match job {
            Spooled::Head(request) => journal.learn_head(&request),
            Spooled::Exchange(stored, position) => journal.append(stored, position),
        }
        if let Some(overdue) = journal.overdue_bytes() {
            progress.send_modify(|progress| progress.waiting_bytes += overdue);
            journal.search_all();
            progress.send_modify(|progress| progress.waiting_bytes -= overdue);
        }
        progress.send_modify(|progress| {
            progress.done += 1;
            progress.waiting_bytes -= bytes;
        });
    }
    journal
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Waker};

    use bytes::Bytes;

    use super::*;
    use crate::cassette::Response;

    #[test]
    fn a_client_waits_for_its_job_unless_over_256_kib_of_other_traffic_is_waiting() {
        let is_released = |done, other_bytes: u64| {
            let progress = watch::Sender::new(Progress { done, waiting_bytes: 10 + other_bytes });
            let ticket = Ticket { number: 2, bytes: 10, progress: progress.subscribe() };
            pin!(ticket.done()).poll(&mut Context::from_waker(Waker::noop())).is_ready()
        };
        assert!(is_released(2, 0));
        assert!(!is_released(1, 256 << 10));
        assert!(is_released(1, (256 << 10) + 1));
    }

    #[test]
    fn once_the_writer_has_ended_nothing_waits_and_every_client_is_released() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tape.yaml");
        let mut writer = Writer::start(&path, RecordOptions::default()).unwrap();
        // The key calls for a second search of the file, which counts as waiting traffic too.
        let url = "/?api_key=Zq8Xk2Lp9Vw4Rt7Ym3Nb".parse().unwrap();
        let request = Request { url, body: "ask".into(), ..Request::default() };
        let response = Response { chunks: vec![Bytes::from("told").into()], ..Response::default() };
        let exchange = Exchange::new(request, response).into();
        let ticket = writer.submit(Job::Exchange { start: 1, end: 2, exchange });
        assert_eq!(ticket.bytes, 7);

        writer.finish(Destination::Cassette).unwrap();
        let Progress { done, waiting_bytes } = *ticket.progress.borrow();
        assert_eq!((done, waiting_bytes), (u64::MAX, 0));
    }
}
