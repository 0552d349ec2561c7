//! A log that never makes its caller wait. A thread of its own writes the lines, and when nobody
//! reads them, later ones are dropped and counted.

use std::io::{self, Write};
use std::mem;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How many bytes may wait for the reader before lines are dropped.
const MAX_WAITING: usize = 1 << 20;

/// The queue in front of the output. Each `write` to it is one line, kept or dropped whole.
#[derive(Default)]
pub struct Log {
    queue: Mutex<Queue>,
    has_lines: Condvar,
    is_written: Condvar,
}

#[derive(Default)]
struct Queue {
    waiting: Vec<u8>,
    /// How many lines came after `waiting` had filled.
    dropped: u64,
    is_writing: bool,
}

impl Log {
    /// Starts the thread that writes to `output`.
    pub fn start(output: impl Write + Send + 'static) -> io::Result<Arc<Self>> {
        let log = Arc::new(Self::default());
        let writer = log.clone();
        std::thread::Builder::new().name("log".into()).spawn(move || writer.copy_to(output))?;
        Ok(log)
    }

    /// Waits until every line has been written, or for `patience`.
    pub fn drain(&self, patience: Duration) {
        let is_busy = |queue: &mut Queue| queue.is_writing || !queue.waiting.is_empty();
        drop(self.is_written.wait_timeout_while(self.queue(), patience, is_busy));
    }

    fn copy_to(&self, mut output: impl Write) {
        loop {
            let queue = self.has_lines.wait_while(self.queue(), |queue| queue.waiting.is_empty());
            let mut queue = queue.unwrap_or_else(PoisonError::into_inner);
            let mut lines = mem::take(&mut queue.waiting);
            let dropped = mem::take(&mut queue.dropped);
            queue.is_writing = true;
            drop(queue);

            if dropped > 0 {
                let notice = format!("warning: {dropped} log lines were dropped unread\n");
                lines.extend_from_slice(notice.as_bytes());
            }
            // An output that fails leaves nowhere to say so.
            let _ = output.write_all(&lines);
            self.queue().is_writing = false;
            self.is_written.notify_all();
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for &Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut queue = self.queue();
        if queue.waiting.len() < MAX_WAITING {
            queue.waiting.extend_from_slice(line);
        } else {
            queue.dropped += 1;
        }
        drop(queue);
        self.has_lines.notify_one();
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn every_line_is_written_whole_and_in_order_or_is_counted() {
        const LINES: usize = 5000;
        let (reader, writer) = io::pipe().unwrap();
        let log = Log::start(writer).unwrap();
        for number in 0..LINES {
            (&*log).write_all(format!("{number:01000}\n").as_bytes()).unwrap();
        }

        let mut next = 0;
        let mut dropped = 0;
        let mut lines = BufReader::new(reader).lines();
        while next < LINES {
            let line = lines.next().unwrap().unwrap();
            if let Some(notice) = line.strip_prefix("warning: ") {
                let count: usize = notice.split(' ').next().unwrap().parse().unwrap();
                dropped += count;
                next += count;
            } else {
                assert_eq!(line, format!("{next:01000}"));
                next += 1;
            }
        }
        assert_eq!(next, LINES);
        assert!(dropped > LINES / 2, "{dropped}");
    }

    #[test]
    fn lines_are_dropped_once_a_mebibyte_is_waiting() {
        let unread = Log::default();
        (&unread).write_all(&vec![b'a'; (1 << 20) - 1]).unwrap();
        (&unread).write_all(b"\n").unwrap();
        assert_eq!(unread.queue().dropped, 0);
        (&unread).write_all(b"\n").unwrap();
        assert_eq!(unread.queue().dropped, 1);
    }
}
