//! The three steps of an upload, and the references in a prompt.

use bytes::Bytes;
use serde_json::Value;

use super::context::RequestContext;
use super::engine::Engine;
use super::headers::header;
use super::hosts::STORE_HOST;
use super::ids::Salt;
use super::journal::{Prompt, Upload};
use super::marker::{self, Marker};
use super::object_store::{Stage, StoredUpload};
use super::route::{IMAGE_CASSETTE, Route};
use super::rules::Rule;
use super::wire::has_constant;
use super::{memory, pointer, reply};
use crate::cassette::Response;

/// How many characters of a file's name or type the fake keeps.
const NAME_LIMIT: usize = 256;

impl Engine {
    pub(super) fn inspect_upload(&mut self, context: &mut RequestContext) {
        let names = &context.wire.uploads;
        let request = context.request;
        let id = match context.route {
            Route::Presign => {
                for pointer in [&names.category, &names.filename, &names.content_type] {
                    if context.required_text(pointer) == Some("") {
                        context.broke(Rule::Request, format!("`{pointer}` is empty"));
                    }
                }
                return;
            }
            Route::Put => request.url.path().rsplit('/').next(),
            _ => context.text(&names.completed_file),
        };
        let Some(stored) = id.and_then(|id| self.uploads.get(id)) else {
            return self.refuse_unknown_upload(context, "it");
        };
        context.uploads.push(stored.upload.id.clone());
        if context.route == Route::CompleteUpload {
            context.marker.clone_from(&stored.marker);
            if stored.stage < Stage::Sent {
                context.broke(Rule::UploadOrder, "the upload was completed before its PUT");
            }
            return;
        }
        context.marker = Marker::last_in(&request.body);
        if header(request, "content-type") != Some(&stored.upload.content_type) {
            context.broke(Rule::UploadOrder, "the PUT's Content-Type is not the presigned one");
        }
        let sent = request.body.len() as u64;
        if let Some(declared) = stored.size.filter(|declared| *declared != sent) {
            let message = format!("the PUT has {sent} bytes, and {declared} were declared");
            context.broke(Rule::UploadOrder, message);
        }
    }

    pub(super) fn upload(&mut self, context: &mut RequestContext) -> Response {
        let stored = context.uploads.first().and_then(|id| self.uploads.get_mut(id));
        let category = match &stored {
            Some(stored) => Some(&*stored.upload.category),
            None => context.text(&context.wire.uploads.category),
        };
        let name =
            if category == Some("image") { IMAGE_CASSETTE } else { context.route.cassette() };
        match (context.route, stored) {
            (Route::Put, Some(stored)) => {
                let bytes = &context.request.body;
                stored.stage = Stage::Sent;
                stored.marker.clone_from(&context.marker);
                stored.codewords = marker::codewords(bytes).collect();
                if self.options.journal {
                    stored.upload.bytes = bytes.clone();
                }
            }
            (_, Some(stored)) if stored.stage == Stage::Sent => stored.stage = Stage::Completed,
            _ => {}
        }
        let mut response = self.recorded(context, name, 0);
        if context.route == Route::Presign {
            self.presign(context, &mut response);
        }
        response
    }

    /// Gives the recorded reply a fresh id, and URLs at the fake's own object store.
    fn presign(&mut self, context: &mut RequestContext, response: &mut Response) {
        let names = &context.wire.uploads;
        let body = reply::json(response);
        let Some(recorded) = pointer::text(&body, &names.file) else { return };
        let id = Salt::random().fresh(recorded);
        let store = self.other_origin(context, STORE_HOST);
        reply::replace(response, recorded, &id);
        reply::edit_json(response, |body| {
            for (at, action) in [(&names.url, "put"), (&names.download_url, "get")] {
                if let Some(Value::String(url)) = body.pointer_mut(at) {
                    let query = url.find('?').map_or("", |start| &url[start..]);
                    *url = format!("{store}/{action}/{id}{query}");
                }
            }
        });
        let text = |at| context.text(at).unwrap_or_default().chars().take(NAME_LIMIT).collect();
        let upload = Upload {
            id: id.clone(),
            category: text(&names.category),
            filename: text(&names.filename),
            content_type: text(&names.content_type),
            ..Upload::default()
        };
        let size = context.json.pointer(&names.size).and_then(Value::as_u64);
        self.uploads.insert(id.clone(), StoredUpload { upload, size, ..StoredUpload::default() });
        context.uploads.push(id);
    }

    /// Adds to `prompt` what the references at `list` attach, and gives the last marker in that.
    pub(super) fn inspect_references(
        &mut self,
        context: &mut RequestContext,
        list: &str,
        prompt: &mut Prompt,
    ) -> Option<Marker> {
        let names = &context.wire.uploads;
        let is_list =
            |value: &Value| value.as_array().is_some_and(|rows| rows.iter().all(Value::is_object));
        if context.json.pointer(list).is_some_and(|value| !value.is_null() && !is_list(value)) {
            context.broke(Rule::Request, format!("`{list}` is not a list of objects"));
        }
        let mut marker = None;
        for reference in pointer::rows(context.json, list).iter().filter(|row| row.is_object()) {
            if names.inline.iter().any(|kind| has_constant(reference, kind)) {
                let text = pointer::text(reference, &names.inline_text).unwrap_or_default();
                marker = Marker::last_in(text.as_bytes()).or(marker);
                context.codewords.extend(marker::codewords(text.as_bytes()));
                prompt.inline.push(text.into());
                continue;
            }
            let mut ids =
                names.referenced_file.iter().filter_map(|at| pointer::text(reference, at));
            let id = ids.clone().find(|id| self.uploads.contains_key(*id));
            let Some(stored) = id.and_then(|id| self.uploads.get(id)) else {
                // A reference with no id at all may be of a kind that nobody has published.
                if ids.any(|id| !id.is_empty()) {
                    self.refuse_unknown_upload(context, "a reference");
                }
                continue;
            };
            if context.uploads.contains(&stored.upload.id) {
                continue;
            }
            if stored.stage < Stage::Completed {
                context
                    .broke(Rule::UploadOrder, "an upload was referenced before it was completed");
            }
            marker = stored.marker.clone().or(marker);
            context.codewords.extend(stored.codewords.iter().cloned());
            context.uploads.push(stored.upload.id.clone());
            prompt.uploads.push(stored.upload.clone());
        }
        marker
    }

    /// Drops the bytes of the uploads that hold `nonce`. A gateway may yet refer to any other.
    pub(super) fn forget_uploads(&mut self, nonce: &str) {
        for id in self.journal.uploads_of(nonce) {
            let stored = self.uploads.peek_mut(id);
            let holds_nonce = |stored: &&mut StoredUpload| {
                stored.marker.as_ref().is_some_and(|marker| marker.nonce == nonce)
            };
            if let Some(stored) = stored.filter(holds_nonce) {
                stored.upload.bytes = Bytes::new();
            }
        }
    }

    fn refuse_unknown_upload(&self, context: &mut RequestContext, subject: &str) {
        let caveat = memory::caveat(&self.uploads);
        let message = format!("{subject} names no upload that was presigned{caveat}");
        context.broke(Rule::UploadOrder, message);
    }
}
