//! The three steps of an upload, and the references to it in a prompt.

use http::Uri;
use serde_json::Value;

use super::engine::Engine;
use super::ids::{Stamp, handed_out, literals};
use super::journal::Upload;
use super::route::Route;
use super::rules::{Rule, header};
use super::services::replace;
use super::visit::{Marker, Visit};
use crate::cassette::Response;

/// An upload, and how far it has got.
#[derive(Default)]
pub(super) struct Stored {
    /// Its bytes are kept only for the journal.
    upload: Upload,
    size: Option<u64>,
    step: Step,
    marker: Option<Marker>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    #[default]
    Presigned,
    Sent,
    Completed,
}

impl Engine {
    pub(super) fn inspect_upload(&mut self, visit: &mut Visit) {
        if visit.route == Route::Presign {
            for key in ["file_category", "original_filename", "content_type"] {
                if visit.field(key).is_empty() {
                    visit.broke(Rule::Request, format!("the body has no text at `/{key}`"));
                }
            }
            return;
        }
        let values = texts(visit.json);
        let mut ids = values.iter().map(|(_, value)| *value).chain([visit.path_id]);
        let id = ids.find(|id| self.uploads.contains(id));
        let Some(stored) = id.and_then(|id| self.uploads.get(id)) else {
            return self.refuse_unknown_upload(visit, "it");
        };
        visit.touched.push(stored.upload.id.clone());
        if visit.route == Route::CompleteUpload {
            visit.marker.clone_from(&stored.marker);
            if stored.step < Step::Sent {
                visit.broke(Rule::UploadOrder, "the upload was completed before its PUT");
            }
            return;
        }
        let request = visit.request;
        visit.marker = Marker::last_in(&request.body);
        if header(request, "content-type") != Some(&stored.upload.content_type) {
            visit.broke(Rule::UploadOrder, "the PUT's Content-Type is not the presigned one");
        }
        if let Some(size) = stored.size.filter(|size| *size != request.body.len() as u64) {
            let message =
                format!("the PUT has {} bytes, and {size} were declared", request.body.len());
            visit.broke(Rule::UploadOrder, message);
        }
    }

    pub(super) fn upload(&mut self, visit: &mut Visit) -> Response {
        let stored = visit.touched.first().and_then(|id| self.uploads.get(id));
        let category = stored.as_ref().map_or(visit.field("file_category"), |s| &s.upload.category);
        let name = if category == "image" { "v3-image" } else { visit.route.cassette() };
        match (visit.route, stored) {
            (Route::Put, Some(stored)) => {
                (stored.step, stored.marker) = (Step::Sent, visit.marker.clone());
                if self.options.journal {
                    stored.upload.bytes = visit.request.body.clone();
                }
            }
            (_, Some(stored)) if stored.step == Step::Sent => stored.step = Step::Completed,
            _ => {}
        }
        let mut response = self.recorded(visit, name, 0);
        if visit.route == Route::Presign {
            self.presign(visit, &mut response);
        }
        response
    }

    /// Gives the recorded reply a fresh id, and URLs at the fake's own object store.
    fn presign(&mut self, visit: &mut Visit, response: &mut Response) {
        let body = response.body();
        let Some(recorded) = handed_out(&body).into_iter().next() else { return };
        let store = self.other_origin(visit.request);
        for literal in literals(&body) {
            if let Some(url) = literal.value.parse().ok().filter(|url: &Uri| url.scheme().is_some())
            {
                let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
                let written = String::from_utf8_lossy(&body[literal.span]);
                replace(response, &written, &format!("{store}/{}/{recorded}{query}", literal.key));
            }
        }
        let id = Stamp::random().fresh(&recorded);
        replace(response, &recorded, &id);
        let text = |key| visit.field(key).chars().take(256).collect();
        let upload = Upload {
            id: id.clone(),
            category: text("file_category"),
            filename: text("original_filename"),
            content_type: text("content_type"),
            ..Upload::default()
        };
        let size = visit.json["file_size"].as_u64();
        self.uploads.insert(id.clone(), Stored { upload, size, ..Stored::default() });
        visit.touched.push(id);
    }

    /// The uploads that a submit refers to, in any of the known shapes, and the last marker in
    /// them or in text that it attaches inline.
    pub(super) fn inspect_references(
        &mut self,
        visit: &mut Visit,
    ) -> (Vec<Upload>, Option<Marker>) {
        let (mut uploads, mut marker) = (Vec::<Upload>::new(), None);
        let bodies = visit.json.as_object().into_iter().flat_map(|body| body.values());
        let lists = [visit.json].into_iter().chain(bodies).map(|body| &body["references"]);
        for (key, value) in lists.flat_map(texts) {
            if visit.touched.iter().any(|id| id == value) {
                continue;
            }
            let Some(stored) = self.uploads.get(value) else {
                if key == "file_id" {
                    self.refuse_unknown_upload(visit, "a reference");
                }
                marker = Marker::last_in(value.as_bytes()).or(marker);
                continue;
            };
            if stored.step < Step::Completed {
                visit.broke(Rule::UploadOrder, "an upload was referenced before it was completed");
            }
            marker = stored.marker.clone().or(marker);
            uploads.push(stored.upload.clone());
            visit.touched.push(value.into());
        }
        (uploads, marker)
    }

    fn refuse_unknown_upload(&self, visit: &mut Visit, subject: &str) {
        let caveat = self.uploads.caveat();
        let message = format!("{subject} names no upload that was presigned{caveat}");
        visit.broke(Rule::UploadOrder, message);
    }
}

/// Every string in `value`, with the nearest key above it.
fn texts(value: &Value) -> Vec<(&str, &str)> {
    let (mut found, mut pending) = (Vec::new(), vec![("", value)]);
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::String(text) => found.push((key, &**text)),
            Value::Array(items) => pending.extend(items.iter().rev().map(|item| (key, item))),
            Value::Object(fields) => pending.extend(fields.iter().rev().map(|(k, v)| (&**k, v))),
            _ => {}
        }
    }
    found
}
