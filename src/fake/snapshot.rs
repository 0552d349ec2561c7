//! The snapshot that opens a v3 join: the room's history and its run, in recorded rows.

use serde_json::Value;

use super::cassettes::Cassettes;
use super::frame::{Chunking, Fill, Frame, render};
use super::ids::Stamp;
use super::route::Protocol;
use super::session::{Run, Session};
use super::take::Take;
use crate::cassette::{Chunk, Response};
use crate::sse;

/// The start of a join to `session`. An empty room's comes from `v3-plain`, any other's from
/// `v3-late-join`, whose rows are filled in with this room's turns.
pub(super) fn snapshot(cassettes: &Cassettes, session: &Session, fill: Fill) -> Response {
    let plain = cassettes.first_take("plain", Protocol::V3);
    let mut response = plain.join.clone();
    response.chunks = match session.runs.is_empty() {
        true => render(&plain.snapshot, &plain.session, fill, Chunking::Recorded),
        false => filled(cassettes, session, fill),
    };
    response
}

/// Whether `cursor` is the id of an event in the snapshot that was written with `stamp`.
pub(super) fn holds(cassettes: &Cassettes, stamp: Stamp, cursor: &str) -> bool {
    let plain = cassettes.first_take("plain", Protocol::V3);
    let frames = plain.snapshot.iter().chain(late_snapshot(cassettes).1);
    frames.filter_map(|frame| frame.id.as_ref()).any(|id| stamp.fresh(id) == cursor)
}

fn late_snapshot(cassettes: &Cassettes) -> (&Take, &[Frame]) {
    let late = cassettes.first_take("late-join", Protocol::V3);
    let leg = late.legs.iter().find(|leg| leg.snapshot > 0);
    (late, leg.map_or(&[], |leg| &late.frames[leg.snapshot()]))
}

fn filled(cassettes: &Cassettes, session: &Session, fill: Fill) -> Vec<Chunk> {
    let (late, frames) = late_snapshot(cassettes);
    let mut chunks = render(frames, &late.session, fill, Chunking::Event);
    for (chunk, frame) in chunks.iter_mut().zip(frames) {
        let rows = || {
            let mut recorded = serde_json::from_str(&frame.data).ok()?;
            let recorded = &rows_in(&mut recorded)?[..];
            let mut rows = Vec::new();
            if late.run.as_ref().is_some_and(|run| frame.mentions(run)) {
                rows.extend(
                    session.active().map(|run| fill_row(&recorded[0], late, run, ["", ""])),
                );
                return Some(rows);
            }
            for run in &session.runs {
                let said = [&run.take.text, &run.take.reasoning]
                    .map(|field| run.take.said(field, run.progress.sent));
                rows.push(fill_row(recorded.first()?, late, run, [&run.prompt, ""]));
                rows.push(fill_row(recorded.last()?, late, run, [&said[0], &said[1]]));
            }
            Some(rows)
        };
        if let Some(bytes) = rows().and_then(|rows| with_rows(&chunk.bytes, rows)) {
            chunk.bytes = bytes.into();
        }
    }
    chunks
}

/// An event like `frame`, with `rows` in place of its own.
fn with_rows(frame: &[u8], rows: Vec<Value>) -> Option<String> {
    let old = sse::decode(frame).ok()?.pop()?.data;
    let mut data = serde_json::from_str(&old).ok()?;
    *rows_in(&mut data)? = rows;
    Some(str::from_utf8(frame).ok()?.replace(&old, &data.to_string()))
}

/// The first array that has rows.
fn rows_in(value: &mut Value) -> Option<&mut Vec<Value>> {
    match value {
        Value::Array(rows) if rows.first().is_some_and(Value::is_object) => Some(rows),
        Value::Object(fields) => fields.values_mut().find_map(rows_in),
        _ => None,
    }
}

/// A row of `late`'s snapshot, made to describe `run`.
fn fill_row(row: &Value, late: &Take, run: &Run, [text, reasoning]: [&str; 2]) -> Value {
    let mut row = row.clone();
    for (key, value) in row.as_object_mut().into_iter().flatten() {
        let Some(recorded) = value.as_str() else { continue };
        if late.text.keys.contains(key) {
            *value = text.into();
        } else if late.reasoning.keys.contains(key) {
            *value = reasoning.into();
        } else if let Some(id) = counterpart(recorded, late, &run.take) {
            *value = run.stamp.fresh(id).into();
        }
    }
    row
}

/// The id in `take` that stands where `id` first stood in `late`: same event, same key.
fn counterpart<'a>(id: &str, late: &Take, take: &'a Take) -> Option<&'a str> {
    let (event, key) = late.frames.iter().find_map(|frame| {
        let found = frame.literals.iter().find(|literal| literal.is_id() && literal.value == id)?;
        Some((&frame.name, &found.key))
    })?;
    let frames = take.frames.iter().filter(|frame| frame.name == *event);
    frames.flat_map(|frame| &frame.literals).find(|l| l.key == *key).map(|l| &*l.value)
}
