//! The three-step upload: presign, PUT to the object store, complete.

use std::time::Duration;

use http::{Method, StatusCode, header};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{
    Call, Category, Client, Error, File, Proof, Protocol, Reason, Refusal, SessionId, Upload,
};
use crate::net::client::is_confidential;

/// How long an image's download URL lasts, in seconds: what the vendor's client asks for.
const DOWNLOAD_LIFE: u32 = 1_728_000;
/// The pauses before a PUT is tried again, when the store or the way to it has failed.
const PUT_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
const PUT_ROUTE: &str = "PUT to the object store";

/// A file in the object store, which is yet to be tied to a session.
pub struct Staged {
    upload: Upload,
    digest: [u8; 32],
    /// The file, if an earlier upload stands in for it.
    skipped: Option<File>,
}

impl Client {
    /// Uploads `file` for `session`, in all three steps.
    pub async fn upload(&self, session: &SessionId, file: File) -> Result<Upload, Error> {
        let upload = self.store(file).await?;
        self.complete(session, &upload).await?;
        Ok(upload)
    }

    /// The steps of an upload that need no session. A file that this login has lately uploaded
    /// skips them.
    pub async fn stage(&self, file: File) -> Result<Staged, Error> {
        let digest = file.digest(&self.login().await?).await;
        Ok(match self.0.files.find(&digest) {
            Some(upload) => Staged { upload, digest, skipped: Some(file) },
            None => Staged { upload: self.store(file).await?, digest, skipped: None },
        })
    }

    /// The last step, which ties a file to `session`. One that Tabbit has lost is uploaded again.
    pub async fn attach(&self, session: &SessionId, staged: Staged) -> Result<Upload, Error> {
        let upload = match (self.complete(session, &staged.upload).await, staged.skipped) {
            (Ok(()), Some(_)) => return Ok(staged.upload),
            (Ok(()), None) => staged.upload,
            (Err(_), Some(file)) => self.upload(session, file).await?,
            (Err(error), None) => return Err(error),
        };
        self.0.files.remember(staged.digest, upload.clone());
        Ok(upload)
    }

    async fn store(&self, file: File) -> Result<Upload, Error> {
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
        let call = Call::post("/proxy/v0/cos/presigned-upload-url", Proof::Cookie, &request);
        let Presigned { url, file_id, download_url } = self.json(&call).await?;
        let unusable = |fault: &str| Err(Error::Protocol(fault.into()).on(&call.route));
        if file.category == Category::Image && download_url.is_none() {
            return unusable("an image was given no `download_url`");
        }
        if !is_confidential(&url) {
            return unusable("the upload URL is neither HTTPS nor on loopback");
        }
        let mut pauses = PUT_PAUSES.into_iter();
        while let Err(error) = self.put(url.clone(), &file).await {
            let may_pass = match &error {
                Error::Refused(refusal) => refusal.status >= Some(500),
                other => matches!(other, Error::Transport(_)),
            };
            tokio::time::sleep(pauses.next().filter(|_| may_pass).ok_or(error)?).await;
        }
        Ok(Upload { category: file.category, name: file.name, id: file_id, download_url })
    }

    /// The object store is another party: it gets no cookie and none of Tabbit's headers.
    async fn put(&self, url: Url, file: &File) -> Result<(), Error> {
        let mut request = reqwest::Request::new(Method::PUT, url);
        request.headers_mut().insert(header::CONTENT_TYPE, file.content_type.clone());
        *request.body_mut() = Some(file.bytes.clone().into());
        let mut response = self.0.transport.send(request, PUT_ROUTE, self.0.config.silence).await?;
        response.bytes().await?;
        let reason = match response.status {
            status if status.is_success() => return Ok(()),
            StatusCode::PAYLOAD_TOO_LARGE => Reason::TooLarge,
            _ => Reason::Storage,
        };
        let status = Some(response.status.as_u16());
        Err(Error::from(Refusal { reason, status, code: status, ..Refusal::default() })
            .on(PUT_ROUTE))
    }

    async fn complete(&self, session: &SessionId, upload: &Upload) -> Result<(), Error> {
        let body = json!({"file_id": upload.id, "session_id": session});
        let call = Call::post("/api/v0/cos/complete-upload", Proof::Cookie, &body);
        let answer = self.send(&call).await?.bytes().await?;
        if serde_json::from_slice(&answer).is_ok_and(|answer: Value| answer["success"] == false) {
            return Err(Error::Protocol("an upload could not be completed".into()).on(&call.route));
        }
        Ok(())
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
