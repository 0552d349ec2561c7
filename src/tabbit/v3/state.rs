//! What a decoder knows of its run.

/// ```text
///                    a snapshot does not list the run
///        Running   ----------------------------------->   Unlisted
///         |   ^    <-----------------------------------    |   ^
///         |   |        the run is listed, or speaks        |   |
///         |   |                                            |   |   down: a reset says that the
///         v   |                                            v   |   room's run is over; up: that
///     ReportedOver ----------------------------------->    Gone    it is not
///                  <-----------------------------------
///
///     any of those four --run_completed--+--------------------------------------> Complete
///                                        |                                           ^
///                                        +--> Confirming --a new snapshot agrees-----+
/// ```
///
/// A run that fails is an error from the decoder, and has no state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Running,
    ReportedOver,
    Unlisted,
    Gone,
    /// The run has completed, but its text is unproven: deltas were dropped as repeats, or an
    /// unknown event may have held some.
    Confirming,
    Complete,
}

impl State {
    /// After a snapshot that does not list the run.
    pub fn unlisted(self) -> Self {
        match self {
            Self::Running => Self::Unlisted,
            Self::ReportedOver => Self::Gone,
            other => other,
        }
    }

    /// After an event of the run, or a snapshot that lists it.
    pub fn sighted(self) -> Self {
        match self {
            Self::Unlisted => Self::Running,
            Self::Gone => Self::ReportedOver,
            other => other,
        }
    }

    /// After a reset that gives the room's run this `status`.
    pub fn reset(self, status: Option<&str>) -> Self {
        let is_over = matches!(status, Some("COMPLETED" | "FAILED"));
        match self {
            Self::Running if is_over => Self::ReportedOver,
            Self::Unlisted if is_over => Self::Gone,
            Self::ReportedOver if !is_over => Self::Running,
            Self::Gone if !is_over => Self::Unlisted,
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::State::*;

    #[test]
    fn a_sighting_undoes_only_a_snapshot_s_silence() {
        for (before, after) in [
            (Running, Running),
            (Unlisted, Running),
            (ReportedOver, ReportedOver),
            (Gone, ReportedOver),
            (Confirming, Confirming),
        ] {
            assert_eq!(before.sighted(), after, "{before:?}");
        }
    }

    #[test]
    fn the_latest_reset_says_whether_the_run_is_over() {
        for (before, if_over, if_not) in [
            (Running, ReportedOver, Running),
            (ReportedOver, ReportedOver, Running),
            (Unlisted, Gone, Unlisted),
            (Gone, Gone, Unlisted),
            (Confirming, Confirming, Confirming),
        ] {
            let statuses = [Some("COMPLETED"), Some("FAILED"), Some("RUNNING"), None];
            let after = statuses.map(|status| before.reset(status));
            assert_eq!(after, [if_over, if_over, if_not, if_not], "{before:?}");
        }
    }
}
