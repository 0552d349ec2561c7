//! Applies a script or a recipe to a recorded turn. Every new event is made from a recorded one.

use serde_json::{Value, json};

use super::dialect::{Dialect, Piece};
use super::frame::{Frame, Kind};
use super::framing::Framing;
use super::plan::{ExtraEvent, Interruption, Point, Turn};
use super::pointer;
use super::recorded::{RecordedTurn, Step};
use super::route::Protocol;
use super::wire::{Chat, EventRole, Wire};
use crate::cassette::Ending;

/// What the model puts in one event.
enum Output {
    Words(Kind),
    Calls(Vec<Value>),
}

impl RecordedTurn {
    /// Makes this the turn that `script` describes, by a model that was given `prompt`.
    pub fn edit(
        &mut self,
        script: &Turn,
        dialect: &Dialect,
        prompt: &str,
        wire: &Wire,
    ) -> Result<(), String> {
        if self.steps.is_empty() {
            return Ok(());
        }
        let chat = wire.chat(self.protocol);
        if script.per_char || !script.say.is_empty() {
            let outputs = self.outputs(script, dialect, prompt);
            self.spread(outputs, |kind| matches!(kind, Kind::Text(_)), chat);
        }
        if !script.thinking.is_empty() {
            self.think(&script.thinking, chat);
        }
        if let Some(interruption) = &script.interrupt {
            self.interrupt(interruption, wire)?;
        }
        // A v3 stream has begun before its prompt is known, and its events need their names.
        let fits = |framing: &&Framing| {
            chat.protocol == Protocol::V1 || !matches!(framing, Framing::Bom | Framing::UnnamedText)
        };
        self.style.framing.extend(script.framing.iter().filter(fits));
        self.style.sizes.extend(&script.chunks);
        self.races_join |= script.races_join;
        Ok(())
    }

    fn outputs(&self, script: &Turn, dialect: &Dialect, prompt: &str) -> Vec<Output> {
        let is_native = |piece: &Piece| script.native_calls && matches!(piece, Piece::Call { .. });
        let recorded = [Piece::Text(self.text())];
        let pieces = if script.say.is_empty() { &recorded[..] } else { &script.say[..] };
        let mut outputs = Vec::new();
        let mut calls = 0;
        for group in pieces.chunk_by(|first, second| is_native(first) == is_native(second)) {
            if is_native(&group[0]) {
                let numbered = group.iter().zip(calls + 1..);
                outputs.push(Output::Calls(numbered.filter_map(native_call).collect()));
                calls += group.len();
                continue;
            }
            let mut texts = dialect.write(group, prompt);
            if script.per_char {
                texts = texts.concat().chars().map(String::from).collect();
            }
            outputs.extend(texts.into_iter().map(|text| Output::Words(Kind::Text(text))));
        }
        outputs
    }

    /// Puts `outputs` in place of the events that are `replaced`, spread evenly so that a cut or a
    /// resume still falls in the middle. Recorded copies of the old words go too.
    fn spread(&mut self, outputs: Vec<Output>, replaced: impl Fn(&Kind) -> bool, chat: &Chat) {
        let places = self.frames().filter(|frame| replaced(&frame.kind)).count();
        let total = outputs.len();
        let mut outputs = outputs.into_iter().enumerate().peekable();
        let mut place = 0;
        for step in std::mem::take(&mut self.steps) {
            let Some(frame) = step.frame().filter(|frame| replaced(&frame.kind)) else {
                if !matches!(step.kind(), Some(Kind::Snapshot | Kind::Repeat)) {
                    self.steps.push(step);
                }
                continue;
            };
            place += 1;
            let end = (place * total).div_ceil(places);
            while let Some((number, output)) = outputs.next_if(|(number, _)| *number < end) {
                // The last keeps the recorded id, which a later event may name as a cursor.
                let suffix = if number + 1 == end { String::new() } else { format!(".{number}") };
                let new = match output {
                    Output::Words(kind) => frame.saying(kind, &suffix),
                    Output::Calls(calls) => self.recast(
                        frame,
                        &chat.calls,
                        calls.into(),
                        Kind::Other,
                        &format!(".{number}"),
                        chat,
                    ),
                };
                self.steps.push(Step::Event(new));
            }
        }
    }

    fn think(&mut self, pieces: &[String], chat: &Chat) {
        if !self.reasons()
            && let Some(&at) = self.text_steps().first()
            && let Some(text) = self.steps[at].frame()
        {
            let empty = Kind::Reasoning(String::new());
            let reasoning = self.recast(text, &chat.reasoning, "".into(), empty, ".r", chat);
            let end =
                self.recast(text, &chat.reasoning_end, Value::Null, Kind::ReasoningEnd, ".e", chat);
            self.steps.splice(at..at, [reasoning, end].map(Step::Event));
        }
        let outputs = pieces.iter().map(|piece| Output::Words(Kind::Reasoning(piece.clone())));
        self.spread(outputs.collect(), |kind| matches!(kind, Kind::Reasoning(_)), chat);
    }

    pub fn reasons(&self) -> bool {
        self.frames().any(|frame| matches!(frame.kind, Kind::Reasoning(_)))
    }

    pub fn drop_reasoning(&mut self) {
        self.steps
            .retain(|step| !matches!(step.kind(), Some(Kind::Reasoning(_) | Kind::ReasoningEnd)));
    }

    /// Adds a last piece of text, if the turn has any.
    pub fn append(&mut self, text: String) {
        if let Some(&at) = self.text_steps().last()
            && let Some(last) = self.steps[at].frame()
        {
            self.steps.insert(at + 1, Step::Event(last.saying(Kind::Text(text), ".a")));
        }
    }

    /// Carries each `every`th piece of text in an event of another `role`.
    pub fn carry_text_in(&mut self, role: &EventRole, every: usize, chat: &Chat) {
        for at in self.text_steps().into_iter().skip(every - 1).step_by(every) {
            let Some(frame) = self.steps[at].frame() else { continue };
            let new = self.recast(frame, role, frame.text().into(), frame.kind.clone(), "", chat);
            self.steps[at] = Step::Event(new);
        }
    }

    /// An event in another `role`, with the ids and other fields of the `text` event.
    fn recast(
        &self,
        text: &Frame,
        role: &EventRole,
        value: Value,
        kind: Kind,
        suffix: &str,
        chat: &Chat,
    ) -> Frame {
        let mut event = text.decode();
        for at in &chat.text.at {
            pointer::remove(&mut event.data, at);
        }
        role.fill(&mut event.data, &value);
        let mut frame = Frame::of_kind(
            event.reissue(chat, &role.event, suffix),
            chat,
            &self.ids,
            kind,
            &role.at,
        );
        // `text` may be one of several that were made from one recorded event.
        frame.id = text.id.as_ref().map(|id| format!("{id}{suffix}"));
        frame
    }

    /// Sets fields in each event called `name`.
    pub fn set_fields(&mut self, name: &str, fields: &[(String, Value)], chat: &Chat) {
        for step in &mut self.steps {
            let Some(frame) = step.frame().filter(|frame| frame.name() == name) else { continue };
            let mut event = frame.decode();
            for (at, value) in fields {
                pointer::put(&mut event.data, at, value.clone());
            }
            self.ids.renewed.extend(event.ids(chat));
            *step = Step::Event(Frame::new(event.reissue(chat, name, ""), chat, &self.ids));
        }
    }

    fn interrupt(&mut self, interruption: &Interruption, wire: &Wire) -> Result<(), String> {
        if matches!(interruption.at, Point::Percent(_)) {
            self.halve_lone_text();
        }
        let at = self.position(interruption.at);
        let rejoin = interruption.rejoin.filter(|_| self.protocol == Protocol::V3);
        let mut added = Vec::new();
        for (number, extra) in interruption.events.iter().enumerate() {
            let mut frame = self.extra_event(extra, at, number, wire)?;
            if rejoin.is_some() && frame.kind == Kind::Other {
                frame.kind = Kind::Notice;
            }
            added.push(Step::Event(frame));
        }
        let mut rest = self.steps.split_off(at);
        if interruption.drop_text {
            rest.retain(|step| !matches!(step.kind(), Some(Kind::Text(_))));
        }
        self.steps.extend(added);
        if let Some(end) = interruption.end.or(interruption.rejoin.map(|_| Ending::Cut)) {
            self.steps.push(Step::Disconnect(end, rejoin.unwrap_or_default()));
            if rejoin.is_none() {
                rest.clear();
            }
        }
        self.steps.extend(rest);
        Ok(())
    }

    /// Gives an answer that came in one piece a middle.
    fn halve_lone_text(&mut self) {
        let [at] = self.text_steps()[..] else { return };
        let Some(frame) = self.steps[at].frame() else { return };
        let text = frame.text().unwrap_or_default();
        let (first, second) = text.split_at(text.ceil_char_boundary(text.len() / 2));
        let halves = [
            frame.saying(Kind::Text(first.into()), ".h"),
            frame.saying(Kind::Text(second.into()), ""),
        ];
        self.steps.splice(at..=at, halves.map(Step::Event));
    }

    /// How many steps come before `point`.
    pub fn position(&self, point: Point) -> usize {
        let text = self.text_steps();
        let pieces = match point {
            Point::Start => return 0,
            Point::BeforeText => 0,
            Point::AfterText => text.len(),
            Point::Pieces(pieces) => pieces,
            Point::Percent(share) => {
                (text.len() * usize::from(share) / 100).min(text.len().saturating_sub(1)).max(1)
            }
        };
        match text[..pieces.min(text.len())].last() {
            Some(last) => last + 1,
            None => text.first().copied().unwrap_or_default(),
        }
    }

    /// The `number`th event to be added after `at` steps.
    fn extra_event(
        &mut self,
        extra: &ExtraEvent,
        at: usize,
        number: usize,
        wire: &Wire,
    ) -> Result<Frame, String> {
        let chat = wire.chat(self.protocol);
        let name = wire.resolve(&extra.event, Some(self.protocol))?;
        let answer = self.frames().find_map(|frame| match &frame.kind {
            Kind::Answer(id) => Some((frame.decode(), id.clone())),
            _ => None,
        });
        let (mut event, message) =
            answer.ok_or("events can be added only to a turn with an answer")?;
        let mut earlier = self.steps[..at].iter().rev().filter_map(Step::frame);
        let cursor = earlier.find_map(|frame| frame.id.clone());

        let mut data = extra.data.clone();
        data.values_mut()
            .filter(|value| *value == "$cursor")
            .for_each(|value| *value = cursor.clone().into());
        let payload = chat.envelope.as_ref().map_or("", |envelope| &envelope.payload);
        pointer::put(&mut event.data, payload, data);
        if let (Some(run), Some(envelope)) = (&extra.run, &chat.envelope) {
            let run = if run == "own" { self.ids.run.as_ref() } else { Some(run) };
            pointer::put(&mut event.data, &envelope.run, run.cloned());
        }
        if let Some(named) = &extra.message {
            let id = if named == "own" { &message } else { named };
            chat.answer.fill(&mut event.data, &id.as_str().into());
        }
        if let Some(text) = &extra.text {
            chat.text.fill(&mut event.data, &text.as_str().into());
        }
        let event = event.reissue(chat, name, &format!(".{at}.{number}"));
        self.ids.renewed.extend(event.ids(chat).chain(cursor));
        Ok(Frame::new(event, chat, &self.ids))
    }
}

/// An entry of Tabbit's own list of tool calls, which has OpenAI's form.
fn native_call((piece, number): (&Piece, usize)) -> Option<Value> {
    let Piece::Call { name, arguments } = piece else { return None };
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
    let function = json!({ "name": name, "arguments": arguments });
    Some(json!({ "id": format!("call_{number:02}"), "type": "function", "function": function }))
}
