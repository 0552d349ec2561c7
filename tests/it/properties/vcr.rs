//! Any text is a vcrpy or VCR cassette or a clear error, and any body comes through byte for byte.

use base64::prelude::{BASE64_STANDARD, Engine};
use tabtape::cassette::vcr;

pub fn holds(input: &[u8]) {
    for entry in vcr::read(input).unwrap_or_default() {
        assert!(entry.exchange.is_err() || entry.exchange.unwrap().request.url.host().is_some());
    }

    let base64 = BASE64_STANDARD.encode(input);
    let file = format!(
        "interactions:
- request: {{method: PUT, uri: 'http://a.test/', body: !!binary '{base64}'}}
  response:
    status: {{code: 200}}
    headers: {{content-type: [text/event-stream]}}
    body: {{base64_string: '{base64}'}}"
    );
    let exchange = vcr::read(file.as_bytes()).unwrap().remove(0).exchange.unwrap();
    assert_eq!(exchange.request.body, input);
    assert_eq!(exchange.response.body(), input);
}
