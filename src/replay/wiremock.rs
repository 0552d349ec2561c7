//! Recorded replies on wiremock.

use bytes::Bytes;
use wiremock::ResponseTemplate;

use super::Player;
use super::playback::wire_headers;
use crate::cassette::{Request, Response};

/// A reply for wiremock, which has one body and one delay.
///
/// wiremock cannot break or hold a connection, so a cut or open reply simply ends early.
pub fn to_wiremock(response: &Response) -> ResponseTemplate {
    let headers = wire_headers(response);
    let template = ResponseTemplate::new(response.status)
        .append_headers(headers.iter().map(|(name, value)| (name.clone(), value.clone())))
        .set_body_bytes(response.body());
    if response.duration().is_zero() { template } else { template.set_delay(response.duration()) }
}

impl wiremock::Respond for Player {
    fn respond(&self, request: &wiremock::Request) -> ResponseTemplate {
        to_wiremock(&self.reply_or_miss(&request.into()))
    }
}

impl From<&wiremock::Request> for Request {
    fn from(request: &wiremock::Request) -> Self {
        let target = &request.url[url::Position::BeforePath..url::Position::AfterQuery];
        Self {
            method: request.method.clone(),
            url: target.parse().unwrap_or_default(),
            headers: request.headers.clone(),
            body: Bytes::copy_from_slice(&request.body),
        }
    }
}
