//! Conversations and their messages.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::Store;
use super::columns::variant;
use crate::brain::error::{Error, Result};
use crate::brain::role::Role;

/// How long a removal waits for other readers. Another Brain's reads take milliseconds.
const ERASE_PATIENCE: Duration = Duration::from_secs(2);

const SELECT: &str = "
    SELECT *,
        EXISTS (SELECT 1 FROM jobs WHERE conversation = c.id AND worker IS NOT NULL) AS busy,
        (SELECT id FROM jobs WHERE conversation = c.id ORDER BY place DESC LIMIT 1) AS last_job
    FROM conversations c WHERE owner = ?1";

/// How a call names a conversation.
#[derive(Clone, Debug)]
pub enum Selector {
    /// By its id.
    Id(String),
    /// By its label.
    Label(String),
}

/// A conversation.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conversation {
    /// Its id.
    pub conversation_id: String,
    /// Its label.
    pub conversation: String,
    /// How many messages its history has.
    pub messages: u32,
    /// Whether it is left out of the usual list.
    pub archived: bool,
    /// Whether it has a queued or running job.
    pub busy: bool,
    /// Its newest job.
    pub last_job_id: Option<String>,
    /// When it was first used.
    pub created_at: String,
    /// When it was last used.
    pub updated_at: String,
}

/// One half of a finished turn.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    /// Its place in the conversation, counted from 1.
    pub seq: u32,
    /// Who wrote it.
    pub role: Role,
    /// Its text.
    pub content: String,
    /// The turn that it belongs to.
    pub request_id: String,
    /// The model of that turn.
    pub model: String,
    /// When that turn finished.
    pub created_at: String,
}

/// Consecutive messages of a conversation.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// The conversation's id.
    pub conversation_id: String,
    /// The messages, oldest first.
    pub messages: Vec<Message>,
    /// The `before` of the next older page; null at the start of the history.
    pub next_before: Option<u32>,
}

impl Store {
    /// The owner's conversations, the last used first.
    pub fn list(&self, with_archived: bool, limit: u32, offset: u32) -> Result<Vec<Conversation>> {
        self.interrupt_orphans()?;
        let order = "ORDER BY updated_at DESC, rowid DESC LIMIT ?3 OFFSET ?4";
        let mut query = self.connection.prepare(&format!("{SELECT} AND archived <= ?2 {order}"))?;
        let rows =
            query.query_map(params![self.owner, with_archived, limit, offset], conversation)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The newest `limit` messages whose `seq` is less than `before`.
    pub fn read(&self, which: &Selector, limit: u32, before: Option<u32>) -> Result<Page> {
        let conversation_id = find(&self.connection, &self.owner, which)?.conversation_id;
        let mut messages = Vec::new();
        let mut has_more = false;
        self.walk_back(&conversation_id, before, |message| {
            has_more = messages.len() == limit as usize;
            if !has_more {
                messages.push(message);
            }
            !has_more
        })?;
        messages.reverse();
        let next_before = messages.first().map(|oldest| oldest.seq).filter(|_| has_more);
        Ok(Page { conversation_id, messages, next_before })
    }

    /// The newest whole turns that fit in `room` characters, oldest first, and how many did not.
    pub fn history(&self, id: &str, room: usize) -> Result<(Vec<Message>, u32)> {
        let stored = find(&self.connection, &self.owner, &Selector::Id(id.into()))?.messages;
        let mut messages = Vec::new();
        let mut used = 0;
        self.walk_back(id, None, |message| {
            used += message.content.chars().count();
            let fits = used <= room;
            if fits {
                messages.push(message);
            }
            fits
        })?;
        // An answer is of no use without its question.
        messages.truncate(messages.len() / 2 * 2);
        messages.reverse();
        let dropped = stored.saturating_sub(messages.len() as u32) / 2;
        Ok((messages, dropped))
    }

    /// Offers messages, newest first, until `wants_more` declines. It costs only what it reads.
    fn walk_back(
        &self,
        id: &str,
        before: Option<u32>,
        mut wants_more: impl FnMut(Message) -> bool,
    ) -> Result<()> {
        let mut query = self.connection.prepare_cached(
            "SELECT * FROM messages WHERE conversation = ?1 AND seq < ?2 ORDER BY seq DESC",
        )?;
        for message in query.query_map(params![id, before.unwrap_or(u32::MAX)], message)? {
            if !wants_more(message?) {
                break;
            }
        }
        Ok(())
    }

    /// Leaves a conversation out of the usual list, until it is next used.
    pub fn archive(&self, which: &Selector) -> Result<Conversation> {
        self.interrupt_orphans()?;
        let found = find(&self.connection, &self.owner, which)?;
        let archive = "UPDATE conversations SET archived = 1 WHERE id = ?1";
        self.connection.execute(archive, [&found.conversation_id])?;
        Ok(Conversation { archived: true, ..found })
    }

    /// Removes an idle conversation with its messages and jobs, and returns it as it was.
    pub fn delete(&mut self, which: &Selector) -> Result<Conversation> {
        self.change_idle(which, &["DELETE FROM conversations WHERE id = ?1"])
    }

    /// Removes an idle conversation's messages, and its jobs, whose results are copies of them.
    /// Returns it as it was. Its id stays, and so does its remote session.
    pub fn reset(&mut self, which: &Selector) -> Result<Conversation> {
        let statements = [
            "DELETE FROM messages WHERE conversation = ?1",
            "DELETE FROM jobs WHERE conversation = ?1",
            "UPDATE conversations SET messages = 0 WHERE id = ?1",
        ];
        self.change_idle(which, &statements)
    }

    fn change_idle(&mut self, which: &Selector, statements: &[&str]) -> Result<Conversation> {
        self.interrupt_orphans()?;
        let change = self.connection.transaction()?;
        let found = find(&change, &self.owner, which)?;
        if found.busy {
            return Err(Error::Refused(format!(
                "the conversation {:?} has a queued or running job; wait for it, or cancel it",
                found.conversation
            )));
        }
        for statement in statements {
            change.execute(statement, [&found.conversation_id])?;
        }
        change.commit()?;
        self.erase(ERASE_PATIENCE)?;
        if self.must_erase {
            return Err(Error::NotErased);
        }
        Ok(found)
    }
}

/// Another owner's conversation gets the same error as one that does not exist.
fn find(connection: &Connection, owner: &str, which: &Selector) -> Result<Conversation> {
    let (column, value) = match which {
        Selector::Id(id) => ("id", id),
        Selector::Label(label) => ("label", label),
    };
    let mut query = connection.prepare_cached(&format!("{SELECT} AND {column} = ?2"))?;
    query.query_row([owner, value.as_str()], conversation).optional()?.ok_or_else(|| {
        Error::Refused(format!("no conversation has that {column}; tabbit_brain_list shows them"))
    })
}

fn conversation(row: &Row) -> rusqlite::Result<Conversation> {
    Ok(Conversation {
        conversation_id: row.get("id")?,
        conversation: row.get("label")?,
        messages: row.get("messages")?,
        archived: row.get("archived")?,
        busy: row.get("busy")?,
        last_job_id: row.get("last_job")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
    })
}

fn message(row: &Row) -> rusqlite::Result<Message> {
    Ok(Message {
        seq: row.get("seq")?,
        role: variant(row, "role")?,
        content: row.get("content")?,
        request_id: row.get("request_id")?,
        model: row.get("model")?,
        created_at: row.get("created_at")?,
    })
}
