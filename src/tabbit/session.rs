//! Chat sessions, which v3 calls rooms. Tabbit keeps each one's history.

use std::fmt;

use http::Method;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Call, Client, Error, Proof};

/// The id of a session. It is safe to put in a URL's path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionId(String);

impl TryFrom<String> for SessionId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        let plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if plain && (1..=128).contains(&id.len()) { Ok(Self(id)) } else { Err("not a session id") }
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Client {
    pub async fn create_session(&self) -> Result<SessionId, Error> {
        #[derive(Deserialize)]
        struct Created {
            chat_session_id: SessionId,
        }
        let created: Created =
            self.json(&Call::new(Method::POST, "/panel/session", Proof::Cookie)).await?;
        Ok(created.chat_session_id)
    }

    /// Asks Tabbit whether `session` exists and has no history.
    pub async fn verify_empty(&self, session: &SessionId) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Data {
            id: SessionId,
            messages: Vec<IgnoredAny>,
        }
        let data: Data =
            self.json(&Call::get(format!("/panel/{session}/data"), Proof::Cookie)).await?;
        match (data.id == *session, data.messages.len()) {
            (true, 0) => Ok(()),
            (true, count) => {
                Err(Error::Protocol(format!("a new session already holds {count} messages")))
            }
            (false, _) => {
                Err(Error::Protocol("a new session's data belongs to another session".into()))
            }
        }
    }
}
