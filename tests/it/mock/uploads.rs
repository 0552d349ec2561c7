//! The three steps of an upload, and the references that name one.

use bytes::Bytes;
use serde_json::{Value, json};

use super::http::{self, Answered, Refusal, Request};
use super::{Attachment, Tabbit};

pub struct File {
    content_type: String,
    bytes: Option<Bytes>,
    is_complete: bool,
}

impl Tabbit {
    pub fn presign(&self, request: &Request) -> Answered {
        let category = request.text("/file_category")?;
        request.text("/original_filename")?;
        let content_type = request.text("/content_type")?.into();
        let id = hex::encode(rand::random::<[u8; 16]>());
        let signature = hex::encode(rand::random::<[u8; 20]>());
        let url = format!("{}/store/{id}?q-signature={signature}", self.url);
        let mut reply = json!({ "file_id": id, "url": url });
        if category == "image" {
            reply["download_url"] = format!("{url}&response-cache-control=no-cache").into();
        }
        self.state().files.insert(id, File { content_type, bytes: None, is_complete: false });
        Ok(http::json(reply))
    }

    pub fn store(&self, id: &str, request: &Request) -> Answered {
        let mut state = self.state();
        let file = state.files.get_mut(id).ok_or_else(Refusal::no_such_route)?;
        if request.header("cookie").is_some()
            || request.header("content-type") != Some(&file.content_type)
        {
            return Err(Refusal::coded(403, "SignatureDoesNotMatch"));
        }
        file.bytes = Some(request.body.clone());
        Ok(http::text(""))
    }

    pub fn complete_upload(&self, request: &Request) -> Answered {
        let id = request.text("/file_id")?;
        let mut state = self.state();
        let file = state.files.get_mut(id).filter(|file| file.bytes.is_some());
        file.ok_or_else(|| Refusal::invalid("body.file_id"))?.is_complete = true;
        Ok(http::json(json!({})))
    }

    pub fn attachment(&self, reference: &Value) -> Result<Attachment, Refusal> {
        let invalid = || Refusal::invalid("body.references");
        if reference["type"] == "dom" {
            let text = reference["content"].as_str().ok_or_else(invalid)?;
            let bytes = Bytes::from(text.to_owned());
            return Ok(Attachment { content_type: "text/plain".into(), bytes });
        }
        let places = ["/metadata/file_id", "/file_id", "/path"];
        let id = places.iter().find_map(|pointer| reference.pointer(pointer)?.as_str());
        let state = self.state();
        match id.and_then(|id| state.files.get(id)) {
            Some(File { content_type, bytes: Some(bytes), is_complete: true }) => {
                Ok(Attachment { content_type: content_type.clone(), bytes: bytes.clone() })
            }
            _ => Err(invalid()),
        }
    }
}
