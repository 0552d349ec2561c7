//! The queue of turns, which is also the record of how each one ended.
//!
//! ```text
//! queued -> running -> completed | failed
//!    `---------`-----> cancelled | interrupted
//! ```
//!
//! Any process may end a job, and the first to do so decides how it ended.

use rusqlite::{OptionalExtension, Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Store;
use super::columns::{new_id, now, unreadable, variant};
use crate::brain::error::{Error, Result};

/// The most queued and running jobs of one owner.
pub const MAX_UNFINISHED: u32 = 256;

/// How far a job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It waits for earlier turns of its conversation.
    Queued,
    /// It is with the gateway.
    Running,
    /// It has a result, and is in the history.
    Completed,
    /// It has an error.
    Failed,
    /// Its caller ended it.
    Cancelled,
    /// Its process ended first.
    Interrupted,
}

impl State {
    /// Whether the state is final.
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

/// Whether the caller waited for the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It did.
    Foreground,
    /// It took a job id.
    Background,
}

/// What was asked of whom and, once the turn has finished, the answer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// Whether the caller waited for the answer.
    pub kind: Kind,
    /// The id for tabbit_brain_status and tabbit_brain_cancel.
    pub job_id: String,
    /// The conversation's label.
    pub conversation: String,
    /// The conversation's id.
    pub conversation_id: String,
    /// The id of the request to the gateway, and of the turn's two messages.
    pub request_id: String,
    /// The model that was asked, and that answered.
    pub model: String,
    /// Where the request goes.
    pub endpoint: String,
    /// The answer; null until the job has completed.
    pub content: Option<String>,
    /// How many older turns were left out to fit the budget; null until the job has completed.
    pub dropped_pairs: Option<u32>,
}

/// One turn, from its place in the queue to its end.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// Its id.
    pub job_id: String,
    /// How far it has come.
    pub state: State,
    /// What its caller called it.
    pub description: String,
    /// Its conversation's label.
    pub conversation: String,
    /// Its conversation's id.
    pub conversation_id: String,
    /// When it was queued.
    pub created_at: String,
    /// When it ended.
    pub ended_at: Option<String>,
    /// Why it failed or was interrupted.
    pub error: Option<String>,
    /// The receipt of a completed job, with the answer in `content`.
    pub result: Option<Receipt>,
}

impl Store {
    /// Queues a turn on `label` for this process to run, creating the conversation if need be.
    pub fn enqueue(&mut self, label: &str, description: &str) -> Result<Job> {
        self.interrupt_orphans()?;
        let change = self.connection.transaction()?;
        let unfinished: u32 = change.query_row(
            "SELECT count(*) FROM jobs CROSS JOIN conversations c ON c.id = conversation
             WHERE worker IS NOT NULL AND owner = ?1",
            [&self.owner],
            |row| row.get(0),
        )?;
        if unfinished >= MAX_UNFINISHED {
            return Err(Error::Refused(format!(
                "the limit of {MAX_UNFINISHED} unfinished jobs is reached; wait, or cancel one"
            )));
        }
        let conversation: String = change.query_row(
            "INSERT INTO conversations (id, owner, label, created_at, updated_at)
             VALUES (?1, ?2, ?3, ?4, ?4)
             ON CONFLICT (owner, label) DO UPDATE SET archived = 0, updated_at = ?4
             RETURNING id",
            params![new_id(), self.owner, label, now()],
            |row| row.get(0),
        )?;
        let id = new_id();
        change.execute(
            "INSERT INTO jobs (id, conversation, description, state, worker, created_at)
             VALUES (?1, ?2, ?3, 'queued', ?4, ?5)",
            params![id, conversation, description, self.worker.id, now()],
        )?;
        change.commit()?;
        self.job(&id)
    }

    /// One of the owner's jobs. Another owner's gets the same error as one that does not exist.
    pub fn job(&self, id: &str) -> Result<Job> {
        let mut query = self.connection.prepare_cached(
            "SELECT jobs.*, label FROM jobs JOIN conversations c ON c.id = conversation
             WHERE jobs.id = ?1 AND owner = ?2",
        )?;
        let found = query.query_row([id, &self.owner], job).optional()?;
        found.ok_or_else(|| Error::Refused("no job has that id".into()))
    }

    /// Starts a queued job if it is the first unfinished one of its conversation.
    pub fn try_start(&self, job: &Job) -> Result<bool> {
        let mut first = self.connection.prepare_cached(
            "SELECT id FROM jobs INDEXED BY unfinished_jobs
             WHERE conversation = ?1 AND worker IS NOT NULL ORDER BY place LIMIT 1",
        )?;
        let first: Option<String> =
            first.query_row([&job.conversation_id], |row| row.get(0)).optional()?;
        // No job can be queued ahead of it later, so this needs no transaction.
        let start = "UPDATE jobs SET state = 'running' WHERE id = ?1 AND state = 'queued'";
        Ok(first.as_ref() == Some(&job.job_id)
            && self.connection.execute(start, [&job.job_id])? == 1)
    }

    /// Stores a running job's turn and result. A job that has ended meanwhile stores nothing.
    pub fn complete(&mut self, prompt: &str, receipt: &Receipt) -> Result<()> {
        let change = self.connection.transaction()?;
        let now = now();
        let json = serde_json::to_string(receipt).map_err(unreadable)?;
        let completed = change.execute(
            "UPDATE jobs SET state = 'completed', worker = NULL, ended_at = ?2, receipt = ?3
             WHERE id = ?1 AND state = 'running'",
            params![receipt.job_id, now, json],
        )?;
        if completed == 1 {
            let Receipt { conversation_id, request_id, model, content, .. } = receipt;
            let last_seq: u32 = change.query_row(
                "UPDATE conversations
                 SET messages = messages + 2, last_seq = last_seq + 2, updated_at = ?2
                 WHERE id = ?1 RETURNING last_seq",
                [conversation_id, &now],
                |row| row.get(0),
            )?;
            change.execute(
                "INSERT INTO messages
                     (conversation, seq, role, request_id, model, created_at, content)
                 VALUES (?1, ?2 - 1, 'user', ?3, ?4, ?5, ?6),
                     (?1, ?2, 'assistant', ?3, ?4, ?5, ?7)",
                params![conversation_id, last_seq, request_id, model, now, prompt, content],
            )?;
        }
        Ok(change.commit()?)
    }

    /// Ends an unfinished job with an error.
    pub fn fail(&self, id: &str, error: &str) -> Result<()> {
        self.end("id", id, "failed", Some(error))
    }

    /// Ends one of the owner's jobs unless it has ended, and returns it.
    pub fn cancel(&self, id: &str) -> Result<Job> {
        self.interrupt_orphans()?;
        self.end("id", &self.job(id)?.job_id, "cancelled", None)?;
        self.job(id)
    }

    /// Ends the jobs of processes that have died.
    pub fn interrupt_orphans(&self) -> Result<()> {
        let mut query = self.connection.prepare_cached(
            "SELECT DISTINCT worker FROM jobs INDEXED BY unfinished_jobs WHERE worker IS NOT NULL",
        )?;
        let mut dead: Vec<String> =
            query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        dead.retain(|worker| self.worker.has_outlived(worker));
        for worker in &dead {
            let error = "Brain stopped before this job finished; nothing was stored, so ask again";
            self.end("worker", worker, "interrupted", Some(error))?;
        }
        Ok(())
    }

    fn end(&self, column: &str, value: &str, state: &str, error: Option<&str>) -> Result<()> {
        let end = format!(
            "UPDATE jobs INDEXED BY unfinished_jobs
             SET state = ?2, worker = NULL, ended_at = ?3, error = ?4
             WHERE {column} = ?1 AND worker IS NOT NULL"
        );
        self.connection.execute(&end, params![value, state, now(), error])?;
        Ok(())
    }
}

fn job(row: &Row) -> rusqlite::Result<Job> {
    let receipt: Option<String> = row.get("receipt")?;
    Ok(Job {
        job_id: row.get("id")?,
        state: variant(row, "state")?,
        description: row.get("description")?,
        conversation: row.get("label")?,
        conversation_id: row.get("conversation")?,
        created_at: row.get("created_at")?,
        ended_at: row.get("ended_at")?,
        error: row.get("error")?,
        result: receipt.map(|json| serde_json::from_str(&json)).transpose().map_err(unreadable)?,
    })
}
