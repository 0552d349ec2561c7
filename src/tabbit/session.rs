//! Chat sessions, which v3 calls rooms. Tabbit keeps each one's history.

use std::sync::atomic::Ordering;

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Client, Error, Proof, Reason, SessionId};

impl Client {
    /// A new session, from the panel route.
    pub async fn create_session(&self) -> Result<SessionId, Error> {
        #[derive(Deserialize)]
        struct Created {
            chat_session_id: SessionId,
        }
        let created: Created =
            self.json(&Call::new(Method::POST, "/panel/session", Proof::Cookie)).await?;
        Ok(created.chat_session_id)
    }

    /// A new session, from whichever of the two known routes is still there.
    pub async fn open_session(&self) -> Result<SessionId, Error> {
        let create = async |by_rooms: bool| {
            if by_rooms { self.create_room().await } else { self.create_session().await }
        };
        let by_rooms = self.0.prefers_rooms.load(Ordering::Relaxed);
        let error = match create(by_rooms).await {
            Err(error) if is_route_gone(&error) => error,
            outcome => return outcome,
        };
        let Ok(session) = create(!by_rooms).await else { return Err(error) };
        tracing::warn!("sessions now come from the other known route: {error}");
        self.0.prefers_rooms.store(!by_rooms, Ordering::Relaxed);
        Ok(session)
    }

    /// Asks Tabbit whether `session` exists and has no history.
    pub async fn verify_empty(&self, session: &SessionId) -> Result<(), Error> {
        match self.history(session).await?.len() {
            0 => Ok(()),
            count => Err(Error::Protocol(format!("a new session already holds {count} messages"))),
        }
    }

    /// The messages that Tabbit keeps for `session`.
    pub(super) async fn history(&self, session: &SessionId) -> Result<Vec<Value>, Error> {
        #[derive(Deserialize)]
        struct Data {
            id: SessionId,
            messages: Vec<Value>,
        }
        let call = Call::get("/panel/{id}/data", Proof::Cookie).with_id(session);
        let data: Data = self.json(&call).await?;
        if data.id != *session {
            return Err(Error::Protocol("the data is another session's".into()).on(&call.route));
        }
        Ok(data.messages)
    }

    /// A new session, from the rooms route.
    pub async fn create_room(&self) -> Result<SessionId, Error> {
        #[derive(Deserialize)]
        struct Created {
            room_id: SessionId,
        }
        let call = Call::post("/api/v3/chat/rooms", Proof::Fingerprint, &json!({}));
        Ok(self.json::<Created>(&call).await?.room_id)
    }
}

/// Whether a route has moved or changed, as opposed to failing for the moment or for this account.
fn is_route_gone(error: &Error) -> bool {
    match error {
        Error::Refused(refusal) => {
            refusal.reason == Reason::Moved
                || matches!(refusal.code, Some(400 | 404 | 405 | 410 | 422))
        }
        other => matches!(other, Error::Protocol(_)),
    }
}
