//! Keeps what is pasted into a terminal off its screen.

pub use imp::Hidden;

#[cfg(unix)]
mod imp {
    use std::io;

    use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};

    /// Until this or a clone is dropped, the terminal on standard input passes on each key unseen.
    ///
    /// A terminal echoes input as it arrives, and a long paste is still arriving between two reads.
    #[derive(Clone)]
    pub struct Hidden(Termios);

    impl Hidden {
        pub fn start() -> io::Result<Self> {
            let before = tcgetattr(io::stdin())?;
            let mut hidden = before.clone();
            hidden.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
            tcsetattr(io::stdin(), OptionalActions::Now, &hidden)?;
            Ok(Self(before))
        }
    }

    /// Input that was not read is discarded, or the shell would run it.
    impl Drop for Hidden {
        fn drop(&mut self) {
            let _ = tcsetattr(io::stdin(), OptionalActions::Flush, &self.0);
        }
    }
}

#[cfg(windows)]
mod imp {
    /// A console echoes input only as it is read, so hidden reads are enough.
    #[derive(Clone)]
    pub struct Hidden;

    impl Hidden {
        pub fn start() -> std::io::Result<Self> {
            Ok(Self)
        }
    }
}
