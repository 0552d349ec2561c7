//! Changes of wording, ids, order of keys and chunking, none of which is drift.

use serde_json::{Map, Value};

use super::middlebox::Layer;

/// What an upstream with other ids puts before each one.
const PREFIX: &str = "Zq_";

pub fn all() -> [(&'static str, Layer); 20] {
    [
        ("a number on each line", in_answers(|text| text.replace(' ', "\n"))),
        ("Chinese commas", in_answers(|text| text.replace(", ", "，").replace(" 1", "，1"))),
        ("capital letters", in_answers(|text| text.replace("marzipan", "MARZIPAN"))),
        ("a greeting with a number", greeting("Sure! Here are all 30 of them:\n")),
        ("other titles", with_value("title", "数到三十")),
        ("another refusal", with_value("message", "欢迎使用 Tabbit 浏览器！")),
        ("other descriptions", with_value("description", "The best model yet")),
        ("another share of the quota", with_value("usage_percentage", "99.1%")),
        ("other session ids", prefixed(&["chat_session_id", "room_id", "id"])),
        ("other run and message ids", prefixed(&["run_id", "message_id", "parent_id"])),
        ("other event ids", prefixed(&["event_id"])),
        ("other file ids", prefixed(&["file_id"])),
        ("keys in reverse", Layer::all_data(|data| each_object(data, &reverse))),
        ("keys in alphabetical order", Layer::all_data(Value::sort_all_objects)),
        ("indented JSON", indented()),
        (
            "chunks of seven bytes",
            framed(|frame| frame.as_bytes().chunks(7).map(Vec::from).collect()),
        ),
        ("CRLF", framed(|frame| vec![frame.replace('\n', "\r\n").into()])),
        ("keep-alives", framed(|frame| vec![": ping\n\n".into(), frame.into()])),
        ("an event for each character", split_text()),
        ("a cache in between", cached()),
    ]
}

fn in_answers(edit: fn(&str) -> String) -> Layer {
    Layer::default().event(move |_, mut event, _| {
        event.edit_text(edit);
        vec![event]
    })
}

/// Puts `words` before each answer.
pub fn greeting(words: &'static str) -> Layer {
    Layer::default().event(move |call, mut event, earlier| {
        let is_resumed = !call.json()["last_event_id"].is_null();
        if !is_resumed && !earlier.iter().any(|event| event.is_text()) {
            event.edit_text(|text| format!("{words}{text}"));
        }
        vec![event]
    })
}

fn with_value(key: &'static str, value: &'static str) -> Layer {
    let set = move |object: &mut Map<String, Value>| {
        object.get_mut(key).into_iter().for_each(|old| *old = value.into());
    };
    Layer::all_data(move |data| each_object(data, &set))
}

fn prefixed(keys: &'static [&str]) -> Layer {
    let add_prefix = move |object: &mut Map<String, Value>| {
        for key in keys {
            if let Some(Value::String(id)) = object.get_mut(*key) {
                id.insert_str(0, PREFIX);
            }
        }
    };
    Layer::all_data(move |data| each_object(data, &add_prefix)).request(|call| {
        call.replace(PREFIX, "");
        None
    })
}

fn reverse(object: &mut Map<String, Value>) {
    *object = std::mem::take(object).into_iter().rev().collect();
}

fn each_object(value: &mut Value, edit: &impl Fn(&mut Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_object(item, edit)),
        Value::Object(object) => {
            edit(object);
            object.values_mut().for_each(|member| each_object(member, edit));
        }
        _ => {}
    }
}

fn framed(write: fn(String) -> Vec<Vec<u8>>) -> Layer {
    Layer::default().frame(write)
}

fn indented() -> Layer {
    let layer = framed(|frame| {
        let (head, data) = frame.split_once("data: ").unwrap();
        let data = format!("{:#}", serde_json::from_str::<Value>(data).unwrap());
        vec![format!("{head}data: {}\n\n", data.replace('\n', "\ndata: ")).into()]
    });
    layer.reply(|_, reply| {
        if let Ok(json) = serde_json::from_slice::<Value>(reply.body()) {
            *reply.body_mut() = format!("{json:#}\n").into();
        }
    })
}

/// On v1, whose events have no ids to keep apart.
fn split_text() -> Layer {
    Layer::default().event(|_, event, _| {
        let Some(text) = event.data["content"].as_str() else { return vec![event] };
        let single = |character: char| {
            let mut event = event.clone();
            event.edit_text(|_| character.into());
            event
        };
        text.chars().map(single).collect()
    })
}

fn cached() -> Layer {
    Layer::default().headers(|_, headers| {
        for (name, value) in [("via", "1.1 edge"), ("cf-ray", "8f2c-SIN"), ("age", "0")] {
            headers.insert(name, value.parse().unwrap());
        }
    })
}
