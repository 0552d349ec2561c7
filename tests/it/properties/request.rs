//! A request is refused as the client's fault, or all of its text reaches a prompt that fits, in order.

use std::collections::HashMap;

use tabtape::gateway::Error;
use tabtape::gateway::api::{self, Decoded};
use tabtape::gateway::conversation::Part;
use tabtape::gateway::prompt::Flattened;

pub fn chat(body: &[u8]) {
    holds(api::read(body, api::chat::decode));
}

pub fn responses(body: &[u8]) {
    holds(api::read(body, |request| api::responses::decode(request, &Default::default())));
}

pub fn messages(body: &[u8]) {
    holds(api::read(body, api::messages::decode));
}

fn holds(decoded: Result<Decoded, Error>) {
    let Decoded { conversation, mut encoder } = match decoded {
        Ok(decoded) => decoded,
        Err(error) => {
            return assert!(error.kind.status().is_client_error() && error.message.len() < 2000);
        }
    };
    let (content, attachment) = Flattened::new(&conversation, &HashMap::new()).into_content(20_000);
    assert!(content.encode_utf16().count() <= 20_000);
    // A backslash is added before what looks like a label.
    let whole = attachment.unwrap_or(content).replace('\\', "");
    let mut rest = whole.as_str();
    for part in conversation.messages.iter().flat_map(|message| &message.parts) {
        if let Part::Text(text) = part {
            rest = rest
                .split_once(&text.replace('\\', ""))
                .expect("a text is missing or out of order")
                .1;
        }
    }
    // What the opening events repeat of the request cannot break their framing.
    let mut stream = Vec::new();
    encoder.open(1, &mut stream);
    let events = tabtape::sse::decode(&stream).unwrap();
    assert!(!events.is_empty());
    for event in events {
        serde_json::from_str::<serde::de::IgnoredAny>(&event.data).unwrap();
    }
}
