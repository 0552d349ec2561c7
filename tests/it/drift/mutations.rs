//! Each part of the wire, renamed, removed, retyped, moved and refused, and what a report must
//! then say.

use http::header::{CONTENT_TYPE, HOST, LOCATION};
use serde_json::{Value, json};
use tabtape::app::capture::Flow;

use super::middlebox::{Event, Layer, Reply, reply};
use super::wire::{COMPLETION, HEADERS, JOIN, PRESIGN, SUBMIT, USAGES, Usage};

pub struct Mutation {
    pub title: String,
    pub flow: Flow,
    pub layer: Layer,
    /// One change in the report must hold all of these, in its route, subject and description.
    pub phrases: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Way {
    Renamed,
    Removed,
    Retyped,
    Moved,
    Refused,
}

pub const WAYS: [Way; 5] = [Way::Renamed, Way::Removed, Way::Retyped, Way::Moved, Way::Refused];
const JSON: &str = "application/json";

pub fn all() -> Vec<Mutation> {
    let mut all = Vec::new();
    for way in WAYS {
        for usage in USAGES {
            // Its two routes are also those of the plain chats.
            if usage.flow != Flow::TooLong {
                all.push(route(usage, way));
            }
            let sent = usage.parameters.iter().chain(usage.request);
            all.extend(sent.map(|field| request_field(usage, field, way)));
            all.extend(usage.reply.iter().map(|field| reply_field(usage, field, way)));
            for (name, fields) in usage.events {
                all.extend(event(usage, name, way));
                all.extend(fields.iter().map(|field| event_field(usage, name, field, way)));
            }
        }
        all.push(object_store(way));
        all.extend(HEADERS.map(|(name, code)| request_header(name, code, way)));
    }
    all.extend(content_types());
    all.extend(ignored_fields());
    all
}

impl Mutation {
    fn new(flow: Flow, title: String, layer: Layer, phrases: &[&str]) -> Self {
        Self {
            title,
            flow,
            layer,
            phrases: phrases.iter().map(|phrase| phrase.to_string()).collect(),
        }
    }
}

/// How a route that has changed in this way answers, and what a report must say of that.
fn answer_of_route(way: Way) -> (Reply, &'static [&'static str]) {
    match way {
        Way::Renamed => (reply(404, JSON, json!({"detail": "Not Found"})), &["404", "Not Found"]),
        Way::Removed => {
            (reply(410, "text/plain", "No longer served"), &["410", "No longer served"])
        }
        Way::Retyped => (reply(200, "text/html", "<html>The app</html>"), &["is now text/html"]),
        Way::Moved => {
            let mut moved = reply(308, "text/plain", "");
            moved.headers_mut().insert(LOCATION, "/api/v9/elsewhere".parse().unwrap());
            (moved, &["308", "/api/v9/elsewhere"])
        }
        Way::Refused => {
            (reply(403, JSON, json!({"message": "Not for you"})), &["403", "Not for you"])
        }
    }
}

fn route(usage: &Usage, way: Way) -> Mutation {
    let (answer, phrases) = answer_of_route(way);
    let layer = Layer::answering(usage.route, answer);
    let title = format!("{} {way:?}", usage.route);
    Mutation::new(usage.flow, title, layer, &[&[usage.route], phrases].concat())
}

/// The client never quotes the store, whose words may repeat a signed URL.
fn object_store(way: Way) -> Mutation {
    let (answer, phrases) = answer_of_route(way);
    let layer = Layer::answering("PUT /store", answer).json(|call, body| {
        if call.is(PRESIGN) {
            body["url"] = format!("http://{}/store", call.headers[HOST].to_str().unwrap()).into();
        }
    });
    Mutation::new(Flow::Image, format!("the store {way:?}"), layer, &["PUT", phrases[0]])
}

/// An upstream that validates its requests names the field that it wants, or does not want.
fn request_field(usage: &Usage, field: &str, way: Way) -> Mutation {
    let (at_fault, why) = match way {
        Way::Renamed => (format!("{field}_v2"), "Field required"),
        Way::Removed => (field.into(), "Extra inputs are not permitted"),
        Way::Retyped => (field.into(), "Input should be of another type"),
        Way::Moved => (format!("options.{field}"), "Field required"),
        Way::Refused => (field.into(), "Value is not allowed"),
    };
    let details = json!([{ "field": at_fault, "message": why }]);
    let refusal = reply(422, JSON, json!({ "message": "Validation failed", "details": details }));
    let title = format!("{} request {field} {way:?}", usage.route);
    let layer = Layer::answering(usage.route, refusal);
    Mutation::new(usage.flow, title, layer, &[usage.route, "422", &at_fault])
}

/// Where the upstream itself minds the header, it is hidden or spoilt and the upstream answers.
fn request_header(name: &'static str, code: Option<u16>, way: Way) -> Mutation {
    let title = format!("header {name} {way:?}");
    let (Some(code), Way::Renamed | Way::Retyped | Way::Moved) = (code, way) else {
        let words = format!("The header {name} is not as it should be");
        let layer = Layer::answering(COMPLETION, reply(400, JSON, json!({ "message": words })));
        return Mutation::new(Flow::V1, title, layer, &[COMPLETION, "400", &words]);
    };
    let layer = Layer::default().request(move |call| {
        if !call.is(COMPLETION) {
            return None;
        }
        let value = call.headers.remove(name).expect("the client sends it");
        match way {
            Way::Retyped => _ = call.headers.insert(name, 7.into()),
            Way::Moved => call.path += &format!("?{name}=moved"),
            _ => _ = call.headers.insert("x-unknown", value),
        }
        None
    });
    Mutation::new(Flow::V1, title, layer, &[COMPLETION, &code.to_string()])
}

fn content_types() -> Vec<Mutation> {
    let mut all = Vec::new();
    for (route, flow) in [(COMPLETION, Flow::V1), (JOIN, Flow::V3), (SUBMIT, Flow::V3)] {
        for (label, phrase) in [(None, "is gone"), (Some("text/plain"), "is now text/plain")] {
            let layer = Layer::default().headers(move |call, headers| match label {
                _ if !call.is(route) => {}
                Some(label) => _ = headers.insert(CONTENT_TYPE, label.parse().unwrap()),
                None => _ = headers.remove(CONTENT_TYPE),
            });
            let title = format!("{route} content-type {label:?}");
            all.push(Mutation::new(flow, title, layer, &[route, "header content-type", phrase]));
        }
    }
    all
}

/// An upstream that has renamed a field may also pass over the old one in silence. Only the meaning
/// of its answer then shows the change.
fn ignored_fields() -> Vec<Mutation> {
    let fields = [
        (COMPLETION, "/references", Flow::Document),
        (COMPLETION, "/references", Flow::Image),
        (SUBMIT, "/input_payload/references", Flow::Document),
        (SUBMIT, "/input_payload/references", Flow::Image),
    ];
    let ignoring = |(route, pointer, flow): (&'static str, &'static str, Flow)| {
        let layer = Layer::default().request(move |call| {
            let mut body = call.json();
            if let Some(field) = body.pointer_mut(pointer).filter(|_| call.is(route)) {
                *field = json!([]);
                call.body = body.to_string().into();
            }
            None
        });
        let title = format!("{route} {pointer} ignored in {flow}");
        Mutation::new(flow, title, layer, &["the word that only the attachment holds"])
    };
    fields.map(ignoring).into()
}

fn reply_field(usage: &Usage, field: &'static str, way: Way) -> Mutation {
    let route = usage.route;
    let layer = Layer::default().json(move |call, body| {
        if call.is(route) {
            change_field(body, field, way);
        }
    });
    let said = format!("field {field} {}", description(field, way));
    Mutation::new(usage.flow, format!("{route} {field} {way:?}"), layer, &[route, &said])
}

fn event_field(usage: &Usage, name: &'static str, field: &'static str, way: Way) -> Mutation {
    let layer = Layer::default().event(move |_, mut event, _| {
        if event.name == name {
            change_field(&mut event.data, field, way);
        }
        vec![event]
    });
    let said = format!("field {field} of event {name} {}", description(field, way));
    Mutation::new(usage.flow, format!("{name} {field} {way:?}"), layer, &[usage.route, &said])
}

/// The start of what a report says of a field that [`change_field`] has changed.
pub fn description(field: &str, way: Way) -> String {
    let (parent, key) = field.rsplit_once('.').unwrap_or(("", field));
    match way {
        Way::Renamed => format!("is renamed to {key}_v2"),
        Way::Removed => "is gone".into(),
        Way::Moved if parent.is_empty() => format!("is moved to more.{key}"),
        Way::Moved => format!("is moved to {parent}.more.{key}"),
        Way::Retyped | Way::Refused => "was ".into(),
    }
}

/// A field that is refused is withheld: it comes as null.
pub fn change_field(value: &mut Value, field: &str, way: Way) {
    if let Some((first, rest)) = field.split_once('.') {
        let Some(inner) = value.get_mut(first.trim_end_matches("[]")) else { return };
        return match inner {
            Value::Array(items) => items.iter_mut().for_each(|item| change_field(item, rest, way)),
            inner => change_field(inner, rest, way),
        };
    }
    let Some(object) = value.as_object_mut() else { return };
    let Some(old) = object.shift_remove(field) else { return };
    let (key, new) = match way {
        Way::Removed => return,
        Way::Renamed => (format!("{field}_v2"), old),
        Way::Moved => ("more".into(), json!({ field: old })),
        Way::Retyped if old.is_string() => (field.into(), json!(7)),
        Way::Retyped => (field.into(), json!("seven")),
        Way::Refused => (field.into(), Value::Null),
    };
    object.insert(key, new);
}

fn event(usage: &Usage, name: &'static str, way: Way) -> Option<Mutation> {
    let route = usage.route;
    let said = match way {
        // It is the only event of its stream, so it has nowhere to move, and is a refusal already.
        Way::Moved | Way::Refused if name == "error" => return None,
        Way::Renamed => format!("event {name} is renamed to {name}_v2"),
        Way::Removed => format!("event {name} is gone"),
        Way::Retyped => format!("data of event {name} was object, and is now array"),
        Way::Moved => format!("event {name} now comes"),
        Way::Refused => "Not today".into(),
    };
    let layer = Layer::default().event(move |call, mut event, earlier| {
        if !call.is(route) {
            return vec![event];
        }
        match way {
            Way::Moved => return moved(name, event, earlier),
            _ if event.name != name => {}
            Way::Removed => return Vec::new(),
            Way::Renamed => event.rename(&format!("{name}_v2")),
            Way::Retyped => event.data = json!([event.data]),
            Way::Refused => {
                event.name = "error".into();
                event.data = json!({ "code": 500, "message": "Not today" });
            }
        }
        vec![event]
    });
    Some(Mutation::new(usage.flow, format!("event {name} {way:?}"), layer, &[&said]))
}

/// Holds a stream back, and sends it at its end with `name` in another place:
/// first, or last if it was among the first four.
fn moved(name: &str, event: Event, earlier: &[Event]) -> Vec<Event> {
    if !["close", "room_reset_required"].contains(&event.name.as_str()) {
        return Vec::new();
    }
    let all = earlier.iter().cloned().chain([event]);
    let is_early = earlier.iter().take(4).any(|event| event.name == name);
    let (own, others): (Vec<_>, Vec<_>) = all.partition(|event| event.name == name);
    if is_early { [others, own].concat() } else { [own, others].concat() }
}
