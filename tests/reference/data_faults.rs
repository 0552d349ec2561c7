//! Faults that show only on particular data. They were written before `explore`'s generators.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Gateway;

#[derive(Clone, Copy, PartialEq)]
pub enum DataFault {
    DollarPatterns,
    DoubledBraces,
    PercentDecoded,
    EndsAtNul,
    Composed,
    RepeatedMessage,
    FirstPartOnly,
    SplitRequest,
    SplitCharacter,
    UnicodeLines,
    LastDataLine,
    SpaceRequired,
    ShortLineBuffer,
    DataEverywhere,
    BlankDelta,
    RepeatedDelta,
    FalsyDelta,
    DoneInText,
    Unescaped,
    BomStripped,
    RawControl,
    HeldTextLost,
    BracesInStrings,
    FloatNumbers,
    NullsDropped,
    DiesAtNul,
}

pub const DATA_FAULTS: [(&str, DataFault); 25] = [
    ("dollar-patterns", DataFault::DollarPatterns),
    ("doubled-braces", DataFault::DoubledBraces),
    ("percent-decoded", DataFault::PercentDecoded),
    ("ends-at-nul", DataFault::EndsAtNul),
    ("composed", DataFault::Composed),
    ("repeated-message", DataFault::RepeatedMessage),
    ("first-part-only", DataFault::FirstPartOnly),
    ("split-request", DataFault::SplitRequest),
    ("split-character", DataFault::SplitCharacter),
    ("unicode-lines", DataFault::UnicodeLines),
    ("last-data-line", DataFault::LastDataLine),
    ("space-required", DataFault::SpaceRequired),
    ("short-line-buffer", DataFault::ShortLineBuffer),
    ("data-everywhere", DataFault::DataEverywhere),
    ("blank-delta", DataFault::BlankDelta),
    ("repeated-delta", DataFault::RepeatedDelta),
    ("falsy-delta", DataFault::FalsyDelta),
    ("done-in-text", DataFault::DoneInText),
    ("unescaped", DataFault::Unescaped),
    ("bom-stripped", DataFault::BomStripped),
    ("raw-control", DataFault::RawControl),
    ("held-text-lost", DataFault::HeldTextLost),
    ("braces-in-strings", DataFault::BracesInStrings),
    ("float-numbers", DataFault::FloatNumbers),
    ("nulls-dropped", DataFault::NullsDropped),
];

/// Those that end the process.
pub const FATAL_FAULTS: [(&str, DataFault); 1] = [("dies-at-nul", DataFault::DiesAtNul)];

/// Each method returns its input as it is, unless the gateway has one of the faults that it names.
impl Gateway {
    pub(super) fn spoil_message(&self, text: String) -> String {
        match self.data_fault {
            // As JavaScript's `template.replace("{text}", text)` does.
            Some(DataFault::DollarPatterns) => text.replace("$&", "{text}").replace("$$", "$"),
            Some(DataFault::DoubledBraces) => text.replace("{{", "{").replace("}}", "}"),
            Some(DataFault::PercentDecoded) => percent_decode_str(&text).decode_utf8_lossy().into(),
            Some(DataFault::EndsAtNul) => text.split('\0').next().unwrap().into(),
            Some(DataFault::DiesAtNul) if text.contains('\0') => std::process::exit(1),
            Some(DataFault::Composed) => {
                let pairs = [("e\u{301}", "é"), ("a\u{301}", "á"), ("n\u{303}", "ñ")];
                pairs.iter().fold(text, |text, (parts, whole)| text.replace(parts, whole))
            }
            _ => text,
        }
    }

    pub(super) fn spoil_line(&self, line: String) -> String {
        match self.data_fault {
            // As Python's `splitlines` does. The rest is not a field, and is lost.
            Some(DataFault::UnicodeLines) => {
                line.split(['\u{85}', '\u{2028}', '\u{2029}']).next().unwrap().into()
            }
            Some(DataFault::ShortLineBuffer) => line[..line.floor_char_boundary(8192)].into(),
            Some(DataFault::SpaceRequired) if line.starts_with("data:{") => ":".into(),
            _ => line,
        }
    }

    pub(super) fn spoil_delta(&self, delta: &str, previous: &str) -> String {
        match self.data_fault {
            Some(DataFault::DataEverywhere) => delta.replace("data: ", ""),
            Some(DataFault::BlankDelta) if delta.trim().is_empty() => String::new(),
            Some(DataFault::RepeatedDelta) if delta == previous => String::new(),
            // As PHP's `if ($delta)` does.
            Some(DataFault::FalsyDelta) if delta == "0" => String::new(),
            Some(DataFault::DoneInText) if delta.contains("[DONE]") => String::new(),
            Some(DataFault::Unescaped) => delta.replace("&lt;", "<").replace("&amp;", "&"),
            Some(DataFault::BomStripped) => delta.trim_start_matches('\u{feff}').into(),
            _ => delta.into(),
        }
    }

    /// `json` as it would be from an encoder that knows only the short escapes.
    pub(super) fn spoil_encoding(&self, json: String) -> String {
        if !self.has_data(DataFault::RawControl) {
            return json;
        }
        let unescape = |json: String, code: u8| {
            json.replace(&format!("\\u{code:04x}"), &char::from(code).to_string())
        };
        (0..0x20).fold(json, unescape)
    }

    pub(super) fn spoil_arguments(&self, text: &str) -> String {
        let mut arguments: Value = serde_json::from_str(text).unwrap_or_default();
        match (self.data_fault, arguments.as_object_mut()) {
            (Some(DataFault::FloatNumbers), _) => round_large_integers(&mut arguments),
            (Some(DataFault::NullsDropped), Some(fields)) => {
                fields.retain(|_, value| !value.is_null());
            }
            _ => return text.into(),
        }
        arguments.to_string()
    }
}

/// As a language whose only number is a double does.
fn round_large_integers(value: &mut Value) {
    match value {
        Value::Number(number) if !number.is_f64() => {
            let rounded = format!("{:.0}", number.as_f64().unwrap());
            *value = serde_json::from_str(&rounded).unwrap();
        }
        Value::Array(items) => items.iter_mut().for_each(round_large_integers),
        Value::Object(fields) => fields.values_mut().for_each(round_large_integers),
        _ => {}
    }
}
