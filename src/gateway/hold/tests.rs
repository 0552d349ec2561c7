//! When the account rests, and which request tests the way.

use std::time::Duration;

use tokio::time::Instant;

use super::{Entry, Hold, Phase, SPACED_FOR, SPACING, State, TEST_WAIT};
use crate::gateway::error::Kind;

const FIRST: Duration = Duration::from_secs(15);

#[track_caller]
fn enter(state: &mut State, now: Instant) -> u64 {
    match state.enter(now) {
        Entry::Now { round } => round,
        other => panic!("{other:?}"),
    }
}

/// A state whose first hold begins at `now`.
fn held_at(now: Instant) -> State {
    let mut state = State::new(FIRST);
    state.refused(0, None, now);
    state.refused(0, None, now);
    state
}

#[test]
fn only_refusals_in_a_row_hold() {
    let now = Instant::now();
    let mut state = State::new(FIRST);
    state.refused(0, None, now);
    state.answered(0, now);
    state.refused(0, None, now);
    assert_eq!(state.remaining(now), None);
    state.refused(0, None, now);
    assert_eq!(state.enter(now), Entry::Refused { wait: FIRST });
}

#[test]
fn each_refused_test_doubles_the_hold_up_to_a_limit() {
    let mut now = Instant::now();
    let mut state = held_at(now);
    for seconds in [15, 30, 60, 120, 240, 480, 600, 600] {
        assert_eq!(state.remaining(now), Some(Duration::from_secs(seconds)));
        now += Duration::from_secs(seconds);
        let round = enter(&mut state, now);
        state.refused(round, None, now);
    }
}

#[test]
fn a_longer_wait_that_tabbit_asks_for_is_kept() {
    let now = Instant::now();
    let mut state = State::new(FIRST);
    state.refused(0, None, now);
    state.refused(0, Some(Duration::from_secs(900)), now);
    assert_eq!(state.remaining(now), Some(Duration::from_secs(900)));
}

#[test]
fn requests_from_before_the_hold_neither_lengthen_nor_lift_it() {
    let now = Instant::now();
    let mut state = held_at(now);
    state.refused(0, None, now);
    assert_eq!(state.remaining(now), Some(FIRST));
    enter(&mut state, now + FIRST);
    state.answered(0, now + FIRST);
    state.left(0, now + FIRST);
    assert_eq!(state.phase, Phase::Testing);
}

#[test]
fn one_request_tests_the_way_and_another_takes_over_if_it_leaves() {
    let mut state = held_at(Instant::now());
    let now = Instant::now() + FIRST;
    let round = enter(&mut state, now);
    assert_eq!(state.enter(now), Entry::Refused { wait: TEST_WAIT });
    state.left(round, now);
    enter(&mut state, now);
}

#[test]
fn requests_are_spaced_for_a_while_after_a_hold() {
    let mut state = held_at(Instant::now());
    let now = Instant::now() + FIRST;
    let round = enter(&mut state, now);
    state.answered(round, now);
    assert_eq!(state.enter(now), Entry::NotBefore(now + SPACING));
    enter(&mut state, now + SPACING);
    assert_eq!(state.enter(now + SPACING), Entry::NotBefore(now + 2 * SPACING));
    enter(&mut state, now + SPACED_FOR);
    enter(&mut state, now + SPACED_FOR);
}

#[test]
fn only_the_latest_test_can_lift_the_hold() {
    let mut state = held_at(Instant::now());
    let now = Instant::now() + FIRST;
    let earlier = enter(&mut state, now);
    state.left(earlier, now);
    enter(&mut state, now);
    state.answered(earlier, now);
    assert_eq!(state.phase, Phase::Testing);
}

#[tokio::test]
async fn requests_are_refused_for_as_long_as_a_test_holds_its_permit() {
    let hold = Hold::new(FIRST);
    hold.state().phase = Phase::Held { until: Instant::now() };
    let permit = hold.enter().await.unwrap();
    let refusal = hold.check().unwrap_err();
    assert_eq!((refusal.kind, refusal.retry_after), (Kind::RateLimited, Some(TEST_WAIT)));
    drop(permit);
    assert_eq!(hold.check(), Ok(()));
}
