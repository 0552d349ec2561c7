//! The MCP tools. Their doc comments are what the calling agent reads.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::IntoCallToolResult;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{
    CallToolResponse, CallToolResult, ContentBlock, Implementation, ProgressNotificationParam,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{
    ErrorData, Json, RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use tokio_util::sync::CancellationToken;

use super::error::{Error, Result};
use super::instructions;
use super::service::{Brain, Task};
use super::store::{Conversation, Job, Kind, Page, Receipt, Selector};
use super::transport::Stdio;

/// The most messages or conversations in one reply.
const MAX_PAGE: u32 = 200;
/// The longest wait for a job. Many hosts give up on a tool call after 60 seconds.
const MAX_WAIT: Duration = Duration::from_secs(50);
const DEFAULT_PAGE: u32 = 20;
/// How often a host that asked for progress is told that a foreground call goes on.
const PROGRESS_PERIOD: Duration = Duration::from_secs(2);

/// Serves `brain` on standard input and output, until the host hangs up or `shutdown`.
pub async fn serve(brain: Arc<Brain>, shutdown: CancellationToken) -> Result<()> {
    let server = Server { brain, tools: Server::tool_router() };
    match server.serve_with_ct(Stdio::start()?, shutdown).await {
        Ok(session) => session.waiting().await.map(drop).map_err(|error| Error::Io(error.into())),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
            Ok(())
        }
        Err(error) => Err(Error::Refused(format!("the MCP session did not start: {error}"))),
    }
}

struct Server {
    brain: Arc<Brain>,
    tools: ToolRouter<Self>,
}

#[tool_router]
impl Server {
    /// Ask a second model to think about something: an independent review, counterexamples,
    /// trade-offs or a draft. It reads no files or skills and sees nothing of your conversation, so
    /// put all the material in `prompt`, and verify what it says. Returns a `jobId` at once for
    /// tabbit_brain_status, unless `run_in_background` is false.
    #[tool(annotations(destructive_hint = false))]
    async fn tabbit_brain(
        &self,
        Parameters(ask): Parameters<Ask>,
        call: RequestContext<RoleServer>,
    ) -> Result<Json<Receipt>> {
        let is_background = ask.run_in_background.unwrap_or(true);
        let receipt = self
            .brain
            .submit(Task {
                kind: if is_background { Kind::Background } else { Kind::Foreground },
                label: ask.conversation.as_deref().map_or("default", str::trim).into(),
                description: ask.description,
                prompt: ask.prompt,
                model: ask.model,
            })
            .await?;
        if is_background {
            return Ok(Json(receipt));
        }
        let job = tokio::select! {
            ended = self.brain.ended(&receipt.job_id) => ended?,
            () = call.ct.cancelled() => self.brain.cancel(&receipt.job_id).await?,
            never = report_progress(&call, &receipt.job_id) => match never {},
        };
        let why = || Error::Refused(job.error.unwrap_or_else(|| "the job was cancelled".into()));
        job.result.map(Json).ok_or_else(why)
    }

    /// A job's state: queued, running, completed, failed, cancelled or interrupted. A completed
    /// job has the answer in `result.content`. Pass `waitSeconds` instead of polling.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn tabbit_brain_status(
        &self,
        Parameters(status): Parameters<Status>,
    ) -> Result<Json<Job>> {
        self.brain.status(&status.job_id, wait_time(status.wait_seconds)).await.map(Json)
    }

    /// End a queued or running job, upstream too. Its turn does not enter the history. A job that
    /// has already ended is returned as it is.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true))]
    async fn tabbit_brain_cancel(
        &self,
        Parameters(cancel): Parameters<Cancel>,
    ) -> Result<Json<Job>> {
        self.brain.cancel(&cancel.job_id).await.map(Json)
    }

    /// List your Brain conversations, the last used first.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn tabbit_brain_list(&self, Parameters(list): Parameters<List>) -> Result<Json<Listing>> {
        let limit = page_size(list.limit);
        let offset = list.offset.unwrap_or(0);
        let with_archived = list.include_archived.unwrap_or(false);
        let mut conversations = self
            .brain
            .with_store(move |store| store.list(with_archived, limit + 1, offset))
            .await?;
        let next_offset = conversations.get(limit as usize).map(|_| offset.saturating_add(limit));
        conversations.truncate(limit as usize);
        Ok(Json(Listing { conversations, next_offset }))
    }

    /// Read a conversation's newest messages. For older ones, pass the reply's `nextBefore` as
    /// `before`.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn tabbit_brain_read(&self, Parameters(read): Parameters<Read>) -> Result<Json<Page>> {
        let which =
            Which { conversation_id: read.conversation_id, conversation: read.conversation };
        let which = which.selector()?;
        let limit = page_size(read.limit);
        self.brain.with_store(move |store| store.read(&which, limit, read.before)).await.map(Json)
    }

    /// Leave a conversation out of the usual list until it is next used. Local records only:
    /// remote memory at Tabbit is not deleted.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    async fn tabbit_brain_archive(
        &self,
        Parameters(which): Parameters<Which>,
    ) -> Result<Json<Conversation>> {
        let which = which.selector()?;
        self.brain.with_store(move |store| store.archive(&which)).await.map(Json)
    }

    /// Delete an idle conversation, its messages and its jobs for good; its label then starts
    /// afresh. Local records only: remote memory at Tabbit is not deleted.
    #[tool(annotations(destructive_hint = true, open_world_hint = false))]
    async fn tabbit_brain_delete(
        &self,
        Parameters(which): Parameters<Which>,
    ) -> Result<Json<Removed>> {
        let which = which.selector()?;
        self.brain.with_store(move |store| store.delete(&which)).await.map(Removed::from).map(Json)
    }

    /// Clear an idle conversation's local history and its jobs' results. The remote context is
    /// kept, so the model may still remember it: for a clean slate, use a new label.
    #[tool(annotations(destructive_hint = true, open_world_hint = false))]
    async fn tabbit_brain_reset(
        &self,
        Parameters(which): Parameters<Which>,
    ) -> Result<Json<Removed>> {
        let which = which.selector()?;
        self.brain.with_store(move |store| store.reset(&which)).await.map(Removed::from).map(Json)
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tabtape-brain", env!("CARGO_PKG_VERSION")));
        config.instructions =
            instructions::text(self.brain.settings().unwrap_or_default().delegation);
        config
    }
}

/// Tells a host that asked for progress that the call goes on, so that it does not give up.
async fn report_progress(call: &RequestContext<RoleServer>, job_id: &str) -> Infallible {
    let Some(token) = call.meta.get_progress_token() else { return std::future::pending().await };
    let started = Instant::now();
    loop {
        let seconds = started.elapsed().as_secs_f64().floor();
        let mut progress = ProgressNotificationParam::new(token.clone(), seconds);
        progress.message = Some(format!("job {job_id} has waited {seconds} s for its answer"));
        // A host that has gone ends the call by itself.
        let _ = call.peer.notify_progress(progress).await;
        tokio::time::sleep(PROGRESS_PERIOD).await;
    }
}

/// A failure is a tool's result, not a protocol error, so that the agent gets to read it.
impl IntoCallToolResult for Error {
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::error(vec![ContentBlock::text(self.to_string())]).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ask {
    /// A few words that name the task. The model does not see them.
    description: String,
    /// The task, with all the material that it needs.
    prompt: String,
    /// The conversation's label; `default` if left out. Reuse it to follow up.
    conversation: Option<String>,
    /// A model's exact name at the gateway, in place of the configured one.
    model: Option<String>,
    /// True if left out. False waits for the answer.
    run_in_background: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Status {
    /// The `jobId` of a receipt.
    job_id: String,
    /// How long to wait for the job to end: no time if left out, and at most 50.
    wait_seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Cancel {
    /// The `jobId` of a receipt.
    job_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct List {
    /// Whether to list archived conversations too.
    include_archived: Option<bool>,
    /// How many to return: 20 if left out, and at most 200.
    #[serde(default, deserialize_with = "whole_number")]
    limit: Option<u32>,
    /// How many to skip.
    #[serde(default, deserialize_with = "whole_number")]
    offset: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Read {
    /// The conversation's id. Give this or `conversation`.
    conversation_id: Option<String>,
    /// The conversation's label.
    conversation: Option<String>,
    /// How many messages to return: 20 if left out, and at most 200.
    #[serde(default, deserialize_with = "whole_number")]
    limit: Option<u32>,
    /// Return only messages whose `seq` is less than this.
    #[serde(default, deserialize_with = "whole_number")]
    before: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Which {
    /// The conversation's id. Give this or `conversation`.
    conversation_id: Option<String>,
    /// The conversation's label.
    conversation: Option<String>,
}

impl Which {
    fn selector(self) -> Result<Selector> {
        match (self.conversation_id, self.conversation) {
            (Some(id), None) => Ok(Selector::Id(id)),
            (None, Some(label)) => Ok(Selector::Label(label.trim().into())),
            _ => Err(Error::Refused("give one of `conversationId` and `conversation`".into())),
        }
    }
}

/// JSON Schema counts `5.0` as an integer, and some hosts write every number that way.
fn whole_number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    let Some(number) = Option::<f64>::deserialize(input)? else { return Ok(None) };
    if number < 0.0 || number.fract() != 0.0 {
        return Err(serde::de::Error::custom(format!("{number} is not a whole number from 0 up")));
    }
    Ok(Some(number as u32))
}

fn page_size(limit: Option<u32>) -> u32 {
    limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE)
}

fn wait_time(seconds: Option<f64>) -> Duration {
    Duration::from_secs_f64(seconds.unwrap_or(0.0).clamp(0.0, MAX_WAIT.as_secs_f64()))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listing {
    conversations: Vec<Conversation>,
    /// The `offset` of the next page; null after the last.
    next_offset: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Removed {
    conversation_id: String,
    conversation: String,
    removed_messages: u32,
}

impl From<Conversation> for Removed {
    fn from(Conversation { conversation_id, conversation, messages, .. }: Conversation) -> Self {
        Self { conversation_id, conversation, removed_messages: messages }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_at_most_50_seconds() {
        for (asked, milliseconds) in [(-1.0, 0), (0.5, 500), (51.0, 50_000), (1e300, 50_000)] {
            assert_eq!(wait_time(Some(asked)), Duration::from_millis(milliseconds));
        }
    }
}
