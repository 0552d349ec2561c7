//! Signed requests, and all that comes before a turn.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::designs::{LongPrompts, Protocol, Sessions};
use super::{Failure, Fault, Gateway};

const MAX_CONTENT_UNITS: usize = 20_000;

impl Gateway {
    pub(super) async fn models(&self) -> Result<Vec<String>, Failure> {
        if let Some(models) = self.memory().models.clone().filter(|_| self.design.caches) {
            return Ok(models);
        }
        let path = "/proxy/v1/model_config/models?a=0&scene=chat";
        let catalogue: Value = self.send(Method::GET, path, None).await?.json().await?;
        let rows = catalogue["models"].as_array().ok_or(Failure::upstream("no catalogue"))?;
        let shown = rows.iter().filter(|row| row["hidden"] != true);
        let names: Vec<String> =
            shown.filter_map(|row| Some(row["display_name"].as_str()?.into())).collect();
        self.memory().models = Some(names.clone());
        Ok(names)
    }

    pub(super) async fn session(&self) -> Result<Option<String>, Failure> {
        let ready = self.memory().next_session.take();
        let session = match ready {
            _ if self.design.sessions == Sessions::Null => return Ok(None),
            Some(session) => session,
            None => self.create_session().await?,
        };
        if self.has(Fault::SharedSession) {
            self.memory().next_session = Some(session.clone());
        } else if self.design.sessions == Sessions::MadeAhead {
            let next = self.create_session().await.ok();
            self.memory().next_session = next;
        }
        Ok(Some(session))
    }

    async fn create_session(&self) -> Result<String, Failure> {
        let (reply, field) = match self.design.sessions {
            Sessions::Rooms => (self.post("/api/v3/chat/rooms", json!({})).await?, "room_id"),
            _ => (self.send(Method::POST, "/panel/session", None).await?, "chat_session_id"),
        };
        text(&reply.json().await?, field)
    }

    /// The `content` and `references` that carry `prompt`.
    pub(super) async fn fit(
        &self,
        prompt: String,
        session: Option<&str>,
    ) -> Result<(String, Value), Failure> {
        if prompt.encode_utf16().count() <= MAX_CONTENT_UNITS {
            let none = if self.has(Fault::BadReferences) { json!(7) } else { json!([]) };
            return Ok((prompt, none));
        }
        let tail = &prompt[prompt.floor_char_boundary(prompt.len() - 15_000)..];
        let content = format!("The whole conversation is attached. It ends:\n{tail}");
        let reference = match self.design.long_prompts {
            LongPrompts::Refused => {
                let message = "this model's maximum context length is 20000 characters";
                return Err(Failure::new(400, "context_length_exceeded", message));
            }
            LongPrompts::Inline => {
                let metadata = json!({ "path": "", "file_ids": [] });
                json!({ "type": "dom", "title": "Chat", "content": prompt, "metadata": metadata })
            }
            LongPrompts::Uploaded => self.upload(prompt, session).await?,
        };
        Ok((content, json!([reference])))
    }

    async fn upload(&self, document: String, session: Option<&str>) -> Result<Value, Failure> {
        let file = json!({
            "file_category": "document",
            "original_filename": "chat.txt",
            "content_type": "text/plain",
            "file_size": document.len(),
        });
        let place = self.post("/proxy/v0/cos/presigned-upload-url", file).await?.json().await?;
        let id = text(&place, "file_id")?;
        let mut put = self.http.put(text(&place, "url")?).header("content-type", "text/plain");
        if self.has(Fault::CookieToStore) {
            put = put.header("cookie", &self.cookie);
        }
        if !put.body(document).send().await?.status().is_success() {
            return Err(Failure::upstream("the object store refused the upload"));
        }
        let done = json!({ "file_id": id, "session_id": session });
        self.post("/api/v0/cos/complete-upload", done).await?;
        let metadata = json!({ "file_id": id });
        Ok(match self.design.protocol {
            Protocol::V1 => {
                json!({ "type": "document", "title": "chat.txt", "content": "", "metadata": metadata })
            }
            _ => {
                json!({ "id": id, "type": "file", "title": "chat.txt", "content": id, "metadata": metadata })
            }
        })
    }

    pub(super) async fn post(&self, path: &str, body: Value) -> Result<Response, Failure> {
        self.send(Method::POST, path, Some(body)).await
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Response, Failure> {
        let mut reply = self.signed(method.clone(), path, &body).await?.send().await?;
        if reply.status() == 499 {
            self.memory().sign_key = None;
            reply = self.signed(method, path, &body).await?.send().await?;
        }
        self.accepted(reply).await
    }

    async fn accepted(&self, reply: Response) -> Result<Response, Failure> {
        if reply.status().is_success() {
            return Ok(reply);
        }
        let status = reply.status().as_u16();
        Err(self.refusal(status, &reply.json().await.unwrap_or_default()))
    }

    pub(super) fn refusal(&self, status: u16, body: &Value) -> Failure {
        let places = ["/message", "/detail/message", "/error_message", "/errorCode"];
        let words = places.iter().find_map(|pointer| body.pointer(pointer)?.as_str());
        let words = words.unwrap_or("no reason given");
        let code = body["code"].as_u64().or(body["detail"]["details"]["code"].as_u64());
        let code = code.unwrap_or(status.into());
        let message = format!("Tabbit said {code}: {words}");
        match code {
            // Its words may repeat the token.
            401 => Failure::upstream("Tabbit refused the login"),
            _ if words.contains("premium") => {
                self.memory().is_disabled = self.has(Fault::DisabledByPremium);
                Failure::new(403, "model_not_allowed", message)
            }
            429 | 492 => Failure::new(429, "rate_limit_exceeded", message),
            _ => Failure::upstream(message),
        }
    }

    async fn signed(
        &self,
        method: Method,
        path: &str,
        body: &Option<Value>,
    ) -> Result<RequestBuilder, Failure> {
        let bytes = body.as_ref().map(Value::to_string).unwrap_or_default();
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis();
        let salt = uuid();
        let hash =
            hex::encode(Sha256::digest(if self.has(Fault::BadSignature) { "" } else { &bytes }));
        let mut mac = Hmac::<Sha256>::new_from_slice(self.sign_key().await?.as_bytes()).unwrap();
        mac.update(format!("{now}.{salt}.{hash}").as_bytes());
        let mut request = self
            .request(method, path)
            .header("x-timestamp", now.to_string())
            .header("x-signature", salt)
            .header("x-nonce", hex::encode(mac.finalize().into_bytes()));
        if path.ends_with("/completion") || path.ends_with("/join") {
            request = request.header("accept", "text/event-stream");
        }
        if body.is_some() {
            request = request.header("content-type", "application/json");
        }
        if self.has(Fault::KeyToTabbit) {
            request = request.bearer_auth(&self.api_key);
        }
        Ok(request.body(bytes))
    }

    async fn sign_key(&self) -> Result<String, Failure> {
        if let Some(key) = self.memory().sign_key.clone().filter(|_| self.design.caches) {
            return Ok(key);
        }
        let reply = self.request(Method::GET, "/chat/sign-key").send().await?;
        let key = self.accepted(reply).await?.text().await?.trim().to_owned();
        if key.is_empty() {
            return Err(Failure::upstream("Tabbit gave no signing key"));
        }
        self.memory().sign_key = Some(key.clone());
        Ok(key)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", self.base_url))
            .header("cookie", &self.cookie)
            .header("origin", &self.base_url)
            .header("referer", format!("{}/", self.base_url))
            .header("user-agent", "Mozilla/5.0 Chrome/146.0.0.0 Safari/537.36")
            .header("x-req-ctx", STANDARD.encode("1.15.17(10115017)"))
            .header("unique-uuid", unique_uuid())
            .header("trace-id", uuid())
    }
}

pub fn uuid() -> String {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string()
}

fn unique_uuid() -> String {
    let mut digits = hex::encode(rand::random::<[u8; 16]>()).into_bytes();
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    for (place, digit) in
        [2, 7, 11, 14, 18, 21, 25, 28].into_iter().zip(format!("{seconds:08x}").bytes())
    {
        digits[place] = digit;
    }
    digits[5] = b'0';
    uuid::Uuid::try_parse_ascii(&digits).unwrap().to_string()
}

pub fn text(reply: &Value, field: &str) -> Result<String, Failure> {
    let value = reply[field].as_str().filter(|value| !value.is_empty());
    Ok(value.ok_or_else(|| Failure::upstream(format!("Tabbit's reply has no {field}")))?.into())
}
