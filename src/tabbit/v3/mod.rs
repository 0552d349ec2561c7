//! The v3 protocol: a client joins a room to listen, and submits a run to it in another call.

mod answer;
mod decoder;
mod frame;
mod state;
mod transcript;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::sign::random_uuid;
use super::{Call, Prompt, Proof, Protocol, SessionId};

pub use decoder::Decoder;

/// Listens to `room`: from after `cursor`, or without one from a snapshot.
pub fn join(room: &SessionId, cursor: Option<&Value>) -> Call {
    let body = json!({
        "page_instance_id": random_uuid(),
        "device_id_hash": null,
        "surface": "session",
        "last_event_id": cursor,
    });
    Call::post("/api/v3/chat/rooms/{id}/join", Proof::Signature, &body).with_id(room).streamed()
}

pub fn submit(room: &SessionId, prompt: &Prompt) -> Call {
    let mut input = prompt.fields(Protocol::V3);
    // A bare string here is reported to be refused with 492.
    input["selected_model"] = json!([prompt.model]);
    input["parent_message_id"] = json!(prompt.parent_message_id);
    input["page_info_list"] = json!([]);
    input["is_mobile"] = json!(false);
    let id = client_id();
    let mut body =
        json!({"client_run_id": id, "client_message_id": id, "agent_plan_mode_enabled": true});
    body["input_payload"] = input;
    Call::post("/api/v3/chat/rooms/{id}/runs", Proof::Fingerprint, &body).with_id(room)
}

/// Closing the stream does not stop a run; this does.
pub fn cancel(room: &SessionId, run: &str) -> Call {
    const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    let body = json!({
        "client_command_id": client_id(),
        "command_type": "cancel",
        "payload": {"reason": "user"},
    });
    Call::post("/api/v3/chat/rooms/{id}/runs/{id}/commands", Proof::Fingerprint, &body)
        .with_id(room)
        .with_id(&utf8_percent_encode(run, SEGMENT))
}

fn client_id() -> String {
    format!("tab_{}", random_uuid())
}
