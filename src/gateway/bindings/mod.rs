//! Which remote session each named conversation uses, kept in SQLite across restarts.

mod import;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;

use super::error::{Error, Kind};
use crate::net::BoxError;
use crate::platform::database;
use crate::tabbit::{Login, SessionId};

pub use import::read_session_map;

/// The longest conversation id, in bytes.
pub const MAX_ID_BYTES: usize = 200;
/// How long a request waits for those ahead of it. It is less than SQLite waits for another
/// process, so that requests behind a locked file fail together, and not each in its turn.
const QUEUE_WAIT: Duration = Duration::from_secs(8);

const SCHEMA: &[&str] = &["CREATE TABLE binding (
    origin TEXT NOT NULL,
    account TEXT NOT NULL,
    conversation TEXT NOT NULL,
    session TEXT NOT NULL,
    provenance TEXT NOT NULL CHECK (provenance IN ('created', 'pool', 'legacy', 'unverified')),
    bound_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    PRIMARY KEY (origin, account, conversation),
    UNIQUE (origin, account, session)
) STRICT"];
const SELECT: &str = "SELECT conversation, session, provenance, origin, bound_at FROM binding";

/// The database, opened on first use.
#[derive(Clone)]
pub struct Bindings {
    path: PathBuf,
    connection: Arc<Mutex<Option<Connection>>>,
}

/// One account at one origin. A session means nothing outside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub origin: String,
    account: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Binding {
    pub conversation: String,
    pub session: SessionId,
    pub provenance: Provenance,
}

/// A binding as it is stored.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub binding: Binding,
    pub origin: String,
    pub bound_at: String,
}

/// Where a session came from. Only one that was made for its conversation is sure to hold no other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provenance {
    Created,
    Pool,
    Legacy,
    #[default]
    Unverified,
}

impl Bindings {
    pub fn new(home: &Path) -> Self {
        Self { path: home.join("bindings.sqlite"), connection: Arc::default() }
    }

    pub async fn find(&self, scope: &Scope, conversation: &str) -> Result<Option<Binding>, Error> {
        let scope = scope.clone();
        let conversation = conversation.to_owned();
        self.with(move |db| Ok(find(db, &scope, &conversation)?)).await
    }

    /// Binds a new session, unless another process has bound one meanwhile.
    pub async fn bind(
        &self,
        scope: &Scope,
        conversation: &str,
        session: SessionId,
    ) -> Result<Binding, Error> {
        let scope = scope.clone();
        let binding =
            Binding { conversation: conversation.into(), session, provenance: Provenance::Created };
        self.with(move |db| {
            insert(db, &scope, &binding)?;
            Ok(find(db, &scope, &binding.conversation)?
                .ok_or("the new session is bound to another conversation")?)
        })
        .await
    }

    /// Adds all of `bindings` in one step, and returns those that clash with one already there.
    pub async fn import(
        &self,
        scope: &Scope,
        bindings: Vec<Binding>,
    ) -> Result<Vec<Binding>, Error> {
        let scope = scope.clone();
        self.with(move |db| {
            let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let mut clashing = Vec::new();
            for binding in bindings {
                insert(&transaction, &scope, &binding)?;
                if find(&transaction, &scope, &binding.conversation)?.as_ref() != Some(&binding) {
                    clashing.push(binding);
                }
            }
            transaction.commit()?;
            Ok(clashing)
        })
        .await
    }

    pub async fn list(&self, scope: &Scope) -> Result<Vec<Listed>, Error> {
        let Scope { origin, account } = scope.clone();
        self.with(move |db| {
            let mut query = db.prepare(&format!(
                "{SELECT} WHERE origin = ? AND account = ? ORDER BY conversation"
            ))?;
            Ok(query.query_map([origin, account], listed)?.collect::<Result<_, _>>()?)
        })
        .await
    }

    /// Returns whether there was such a binding. The remote session is left as it is.
    pub async fn forget(&self, scope: &Scope, conversation: &str) -> Result<bool, Error> {
        let key = [scope.origin.clone(), scope.account.clone(), conversation.into()];
        self.with(move |db| {
            Ok(db.execute(
                "DELETE FROM binding WHERE origin = ? AND account = ? AND conversation = ?",
                key,
            )? > 0)
        })
        .await
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, BoxError> + Send + 'static,
    ) -> Result<T, Error> {
        let failed = |cause: BoxError| {
            Kind::Storage.because(format!("cannot use the bindings database: {cause}"))
        };
        let Self { path, connection } = self.clone();
        let queued = tokio::time::timeout(QUEUE_WAIT, connection.lock_owned()).await;
        let mut connection = queued.map_err(|_| failed("it stays locked".into()))?;
        let work = move || match &mut *connection {
            Some(open) => work(open),
            closed => work(closed.insert(database::open(&path, SCHEMA)?)),
        };
        let done = tokio::task::spawn_blocking(work).await;
        done.unwrap_or_else(|error| Err(error.into())).map_err(failed)
    }
}

impl Scope {
    pub fn of(login: &Login) -> Self {
        let by_token = || format!("token:{}", hex::encode(Sha256::digest(login.cookie.token())));
        Self {
            origin: login.origin.to_string(),
            account: login.cookie.claims().sub.unwrap_or_else(by_token),
        }
    }
}

impl Binding {
    /// The session, if it is sure to hold this conversation alone.
    pub(super) fn usable(self) -> Result<SessionId, Error> {
        match self.provenance {
            Provenance::Created => Ok(self.session),
            other => Err(unusable(
                &self.conversation,
                &format!("a session of `{}` provenance, which may hold other chats", other.name()),
            )),
        }
    }
}

impl Provenance {
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Pool => "pool",
            Self::Legacy => "legacy",
            Self::Unverified => "unverified",
        }
    }
}

/// The error for a binding that cannot be used, with the way to recover.
pub(super) fn unusable(conversation: &str, bound_to: &str) -> Error {
    // Only an id that no shell would interpret goes into a command.
    let plain = !conversation.starts_with('-')
        && conversation.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c));
    let argument = if plain { conversation } else { "ID" };
    Kind::UnusableBinding.because(format!(
        "conversation {conversation:?} is bound to {bound_to}; run `tabtape bindings forget {argument}` \
         to give it a new session, or use another X-Brain-Conversation-Id"
    ))
}

fn find(db: &Connection, scope: &Scope, conversation: &str) -> rusqlite::Result<Option<Binding>> {
    let query = format!("{SELECT} WHERE origin = ? AND account = ? AND conversation = ?");
    let found =
        db.query_row(&query, [&scope.origin, &scope.account, conversation], listed).optional()?;
    Ok(found.map(|listed| listed.binding))
}

fn insert(db: &Connection, scope: &Scope, binding: &Binding) -> rusqlite::Result<usize> {
    let Binding { conversation, session, provenance } = binding;
    db.execute(
        "INSERT INTO binding (origin, account, conversation, session, provenance)
         VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        params![scope.origin, scope.account, conversation, session.to_string(), provenance.name()],
    )
}

fn listed(row: &Row) -> rusqlite::Result<Listed> {
    fn parsed<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
        let text: String = row.get(column)?;
        serde_json::from_value(text.into()).map_err(|error| {
            rusqlite::Error::FromSqlConversionFailure(
                column,
                rusqlite::types::Type::Text,
                error.into(),
            )
        })
    }
    let binding = Binding {
        conversation: row.get(0)?,
        session: parsed(row, 1)?,
        provenance: parsed(row, 2)?,
    };
    Ok(Listed { binding, origin: row.get(3)?, bound_at: row.get(4)? })
}
