//! The three-step upload: presign, PUT to the object store, complete.

use bytes::Bytes;
use http::{HeaderValue, Method, header};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{Call, Category, Client, Error, Proof, Protocol, Reason, Refusal, SessionId};
use crate::net::client::is_confidential;

/// How long an image's download URL lasts, in seconds: what the vendor's client asks for.
const DOWNLOAD_LIFE: u32 = 1_728_000;

/// A file to attach to a prompt.
#[derive(Clone, Debug)]
pub struct File {
    pub category: Category,
    pub name: String,
    pub content_type: HeaderValue,
    pub bytes: Bytes,
}

/// A file that Tabbit now holds.
#[derive(Clone, Debug)]
pub struct Upload {
    category: Category,
    name: String,
    id: String,
    download_url: Option<String>,
}

impl Client {
    pub async fn upload(&self, session: &SessionId, file: File) -> Result<Upload, Error> {
        #[derive(Deserialize)]
        struct Presigned {
            url: Url,
            file_id: String,
            download_url: Option<String>,
        }
        let mut request = json!({
            "file_category": file.category,
            "original_filename": file.name,
            "content_type": String::from_utf8_lossy(file.content_type.as_bytes()),
            "file_size": file.bytes.len(),
        });
        if file.category == Category::Image {
            request["need_download_url"] = true.into();
            request["download_expires_in"] = DOWNLOAD_LIFE.into();
        }
        let Presigned { url, file_id, download_url } = self
            .json(&Call::post("/proxy/v0/cos/presigned-upload-url", Proof::Cookie, &request))
            .await?;
        if file.category == Category::Image && download_url.is_none() {
            return Err(Error::Protocol("an image upload was given no `download_url`".into()));
        }
        self.put(url, &file).await?;
        let complete = json!({"file_id": file_id, "session_id": session});
        let reply = self
            .send(&Call::post("/api/v0/cos/complete-upload", Proof::Cookie, &complete))
            .await?
            .bytes()
            .await?;
        if serde_json::from_slice(&reply).is_ok_and(|reply: Value| reply["success"] == false) {
            return Err(Error::Protocol("an upload could not be completed".into()));
        }
        Ok(Upload { category: file.category, name: file.name, id: file_id, download_url })
    }

    /// The object store is another party: it gets no cookie and none of Tabbit's headers.
    async fn put(&self, url: Url, file: &File) -> Result<(), Error> {
        if !is_confidential(&url) {
            return Err(Error::Protocol("the upload URL is neither HTTPS nor on loopback".into()));
        }
        let mut request = reqwest::Request::new(Method::PUT, url);
        request.headers_mut().insert(header::CONTENT_TYPE, file.content_type.clone());
        *request.body_mut() = Some(file.bytes.clone().into());
        let mut reply = self.0.transport.send(request, self.0.config.silence).await?;
        reply.bytes().await?;
        match Refusal::from_reply(reply.status, &reply.headers, b"") {
            _ if reply.status.is_success() => Ok(()),
            refusal if refusal.reason == Reason::TooLarge => Err(refusal.into()),
            _ => Err(Error::Protocol(format!(
                "the object store answered an upload with {}",
                reply.status
            ))),
        }
    }
}

impl Upload {
    /// The entry for a prompt's `references`.
    pub(super) fn reference(&self, protocol: Protocol) -> Value {
        let Self { name, id, download_url, .. } = self;
        let metadata = json!({"file_id": id});
        match (self.category, protocol) {
            (Category::Document, Protocol::V1) => {
                json!({"type": "document", "title": name, "content": "", "metadata": metadata})
            }
            (Category::Document, Protocol::V3) => {
                json!({
                    "id": id,
                    "type": "file",
                    "title": name,
                    "content": id,
                    "metadata": metadata,
                })
            }
            // Sources disagree on where an image's id belongs, so it is in each reported place.
            (Category::Image, _) => json!({
                "id": id, "type": "image", "title": name, "content": download_url,
                "file_id": id, "attachment_id": id, "metadata": metadata,
            }),
        }
    }
}
