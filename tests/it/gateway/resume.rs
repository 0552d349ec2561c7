//! A v3 run whose stream breaks anywhere, in rooms that treat a cursor in each conceivable way.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;
use tabtape::sse::Event;
use tabtape::tabbit::{Error, v3};

use super::decoders::property::{Decoded, lend};
use super::decoders::{frame, snapshot};
use crate::support::seeded;

/// What a join with a cursor is sent before the live events.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Room {
    Replay,
    Snapshot,
    Both,
}

/// A stream that breaks: how many deltas it carries, and how many are then written unheard.
type Break = (usize, usize);

/// The text that the decoder ends with, if it calls it whole.
fn follow(room: Room, deltas: &[&str], breaks: &[Break]) -> Result<String, Error> {
    let (mut decoder, mut decoded) = (v3::Decoder::new(Some("r".into())), Decoded::default());
    let mut feed = |decoder: &mut v3::Decoder, events: Vec<Event>| {
        let mut sink = |event: tabtape::tabbit::TurnEvent| decoded.add(event);
        events.iter().try_for_each(|event| decoder.handle(lend(event), &mut sink))
    };
    // An event's id is the number of deltas up to it.
    let delta = |at: usize| {
        frame("assistant_message_delta", &(at + 1).to_string(), json!({"delta": deltas[at]}))
    };
    let history = |written: usize| {
        let mut events = snapshot("m", &deltas[..written].concat(), "r");
        events[3] = frame("snapshot_end", &format!("s{written}"), json!({}));
        events
    };
    feed(&mut decoder, vec![frame("assistant_message_started", "0", json!({"message_id": "m"}))])?;
    let (mut next, mut written) = (0, 0);
    for (carried, unheard) in breaks {
        let end = deltas.len().min(next + carried);
        feed(&mut decoder, (next..end).map(delta).collect())?;
        written = deltas.len().min(written.max(end) + unheard);
        let cursor = decoder.rejoin().unwrap();
        let heard = cursor.as_str().unwrap().trim_start_matches('s').parse().unwrap();
        next = if room == Room::Snapshot { written } else { heard };
        if room != Room::Replay {
            feed(&mut decoder, history(written))?;
        }
    }
    let end = frame("run_completed", "end", json!({}));
    feed(&mut decoder, (next..deltas.len()).map(delta).chain([end]).collect())?;
    if decoder.wants_rejoin() {
        assert_eq!(decoder.rejoin(), None);
        feed(&mut decoder, history(deltas.len()))?;
    }
    assert!(decoder.is_complete());
    Ok(decoded.text)
}

proptest! {
    #![proptest_config(seeded(500))]
    #[test]
    fn a_resumed_answer_is_whole_or_an_error(
        room in select(&[Room::Replay, Room::Snapshot, Room::Both][..]),
        deltas in prop::collection::vec(select(&["0", "00", "1"][..]), 1..8),
        breaks in prop::collection::vec((0..3_usize, 0..4_usize), 1..4),
    ) {
        match follow(room, &deltas, &breaks) {
            Ok(text) => prop_assert_eq!(text, deltas.concat()),
            // Only there can new words be mistaken for a replay.
            Err(error) => prop_assert_eq!(room, Room::Snapshot, "{}", error),
        }
    }
}
