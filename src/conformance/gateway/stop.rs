//! The ways in which a run of a case can end early, and whose fault each is.

use std::time::Duration;

use super::capabilities::Capabilities;
use super::holes::{Reference, Unfilled};
use crate::conformance::{Error, Failure};
use crate::text::count;

/// More upstream requests than this for one answer are a loop, and not a back-off.
const MAX_BACKOFF_REQUESTS: usize = 30;

/// Why a run ends before its last step.
pub enum Stop {
    Failed(Box<Failure>),
    /// The target may yet have done right, as the text says.
    Undecided(String),
    /// The harness cannot play its part.
    Harness(Error),
}

impl Stop {
    /// The end of a run whose reply is still open after `time_limit`. `requests` holds the time of
    /// each upstream request, counted from the client's.
    pub fn overdue(time_limit: Duration, requests: &[Duration], target: &Capabilities) -> Self {
        let seconds = time_limit.as_secs();
        // A target that backs off retries in the last three quarters, even if its pauses double.
        let is_retrying = requests.iter().any(|at| *at > time_limit / 4);
        if is_retrying && requests.len() <= MAX_BACKOFF_REQUESTS && !target.pedantic {
            return Self::Undecided(format!(
                "not judged: the target was still retrying after {seconds} s; raise \
                 `timeout_seconds`"
            ));
        }
        let state = if is_retrying { "was still retrying" } else { "was silent" };
        let message = format!(
            "the reply did not end within {seconds} s (`timeout_seconds`); the target {state} \
             after {}",
            count(requests.len(), "upstream request")
        );
        Failure { symptoms: vec!["outcome=open".to_owned()], ..Failure::new(message) }.into()
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error {
            Error::NotStarted { .. } => Failure::new(error.to_string()).into(),
            error => Self::Harness(error),
        }
    }
}

impl From<Unfilled> for Stop {
    fn from(unfilled: Unfilled) -> Self {
        let Some(Reference { field, .. }) = Reference::parse(&unfilled.0) else {
            // Such as `${open}`, for a target whose dialect has no tags.
            return Self::Undecided(unfilled.to_string());
        };
        Failure { symptoms: vec![field.to_owned()], ..Failure::new(unfilled.to_string()) }.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOT_JUDGED: &str =
        "not judged: the target was still retrying after 8 s; raise `timeout_seconds`";

    /// What is said of a reply that is open after 8 s, with upstream requests at these moments.
    fn overdue(milliseconds: &[u64], target: &Capabilities) -> Result<String, String> {
        let requests = Vec::from_iter(milliseconds.iter().copied().map(Duration::from_millis));
        match Stop::overdue(Duration::from_secs(8), &requests, target) {
            Stop::Undecided(reason) => Ok(reason),
            Stop::Failed(failure) => {
                assert_eq!(failure.symptoms, ["outcome=open"]);
                Err(failure.message)
            }
            Stop::Harness(error) => panic!("{error}"),
        }
    }

    fn failed(how: &str) -> Result<String, String> {
        Err(format!("the reply did not end within 8 s (`timeout_seconds`); the target {how}"))
    }

    #[test]
    fn a_target_is_silent_unless_it_asks_again_after_the_first_quarter() {
        let target = Capabilities::default();
        assert_eq!(overdue(&[0], &target), failed("was silent after 1 upstream request"));
        assert_eq!(overdue(&[0, 2000], &target), failed("was silent after 2 upstream requests"));
        assert_eq!(overdue(&[0, 2001], &target), Ok(NOT_JUDGED.to_owned()));
    }

    #[test]
    fn more_than_thirty_requests_are_a_loop() {
        let target = Capabilities::default();
        assert_eq!(overdue(&[7000; 30], &target), Ok(NOT_JUDGED.to_owned()));
        let looping = failed("was still retrying after 31 upstream requests");
        assert_eq!(overdue(&[7000; 31], &target), looping);
    }

    #[test]
    fn a_pedantic_target_is_not_excused_for_retrying() {
        let target = Capabilities { pedantic: true, ..Capabilities::default() };
        let retrying = failed("was still retrying after 2 upstream requests");
        assert_eq!(overdue(&[0, 7000], &target), retrying);
    }
}
