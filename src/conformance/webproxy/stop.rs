//! How a step ends its case early.

/// Why a case ended early.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// The relay did something wrong.
    #[error("{0}")]
    Fault(String),
    /// A connection failed, which some steps expect.
    #[error("the connection failed: {0}")]
    Network(String),
    /// The case cannot be judged on this relay.
    #[error("{0}")]
    Untestable(String),
}

impl Stop {
    pub(super) fn network(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Network(format!("{:#}", anyhow::Error::new(error)))
    }
}

/// Blames the relay, with a formatted message.
macro_rules! fault {
    ($($message:tt)*) => {
        $crate::conformance::webproxy::stop::Stop::Fault(format!($($message)*))
    };
}

/// Blames the relay unless a condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::conformance::webproxy::stop::fault!($($message)*));
        }
    };
}
pub(super) use {fault, require};
