//! Printing that leaves the exit code true, whatever becomes of the reader.
//!
//! A reader that has gone, as `head` does, is no failure of the command and no reason to stop it.
//! Any other error, such as a full disk, means that the output was lost, and is returned.

use std::io::{self, Write};

use tokio::net::TcpListener;

/// Standard output, without its colours where they are not wanted.
pub fn styled_stdout() -> impl Write {
    ReaderMayLeave(anstream::stdout())
}

/// Standard output, byte for byte.
pub fn stdout() -> impl Write {
    ReaderMayLeave(io::stdout())
}

/// Prints the line that every server starts with, and that scripts wait for.
pub fn announce(listener: &TcpListener) -> io::Result<()> {
    writeln!(stdout(), "listening on http://{}", listener.local_addr()?)
}

struct ReaderMayLeave<Output>(Output);

impl<Output: Write> Write for ReaderMayLeave<Output> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_reader_left(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_reader_left(self.0.flush(), ())
    }
}

fn unless_reader_left<T>(outcome: io::Result<T>, discarded: T) -> io::Result<T> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(discarded),
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_is_lost_at_the_flush_is_an_error() {
        let mut room = [0; 2];
        let mut output = ReaderMayLeave(io::BufWriter::new(&mut room[..]));
        output.write_all(b"abc").unwrap();
        assert_eq!(output.flush().unwrap_err().kind(), io::ErrorKind::WriteZero);
    }
}
