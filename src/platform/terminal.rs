//! Keeps what is pasted into a terminal off its screen.

pub use imp::Hidden;

#[cfg(unix)]
mod imp {
    use std::io;
    use std::os::fd::{AsFd, OwnedFd};
    use std::sync::Arc;

    use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};

    /// Until this or a clone is dropped, a terminal passes on each key unseen.
    ///
    /// A terminal echoes input as it arrives, and a long paste is still arriving between two reads.
    #[derive(Clone)]
    pub struct Hidden {
        terminal: Arc<OwnedFd>,
        before: Termios,
    }

    impl Hidden {
        pub fn start(terminal: impl AsFd) -> io::Result<Self> {
            let terminal = Arc::new(terminal.as_fd().try_clone_to_owned()?);
            let before = tcgetattr(&terminal)?;
            let mut hidden = before.clone();
            hidden.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
            tcsetattr(&terminal, OptionalActions::Now, &hidden)?;
            Ok(Self { terminal, before })
        }
    }

    /// Input that was not read is discarded, or the shell would run it.
    impl Drop for Hidden {
        fn drop(&mut self) {
            let _ = tcsetattr(&self.terminal, OptionalActions::Flush, &self.before);
        }
    }
}

#[cfg(windows)]
mod imp {
    /// A console echoes input only as it is read, so hidden reads are enough.
    #[derive(Clone)]
    pub struct Hidden;

    impl Hidden {
        pub fn start(_console: std::io::Stdin) -> std::io::Result<Self> {
            Ok(Self)
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs::File;

    use rustix::termios::{LocalModes, tcgetattr};

    use super::*;

    #[test]
    fn a_terminal_neither_shows_nor_obeys_keys_until_it_is_restored() {
        // Opening this makes a new pseudo-terminal.
        let terminal = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
        let modes = || tcgetattr(&terminal).unwrap().local_modes;
        let before = modes();

        let hidden = Hidden::start(&terminal).unwrap();
        assert_eq!(before - modes(), LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG);
        drop(hidden);
        assert_eq!(modes(), before);
    }
}
