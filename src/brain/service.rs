//! Runs turns: admits a task, waits for its place in line, asks the gateway, stores the result.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use secrecy::SecretString;
use tokio::sync::watch;

use super::auto_start::Launch;
use super::gateway::{self, Chat, Gateway};
use super::settings::Settings;
use super::store::{self, Job, Kind, Receipt, Role, State, Store};
use super::{Error, Result, diagnostics};
use crate::net::BoxError;

/// The longest label, description and model name, in characters.
const MAX_NAME: usize = 500;
/// How often a waiting job looks for what other processes have done.
const POLL: Duration = Duration::from_millis(50);
/// How long to wait before trying again to record a failure that the disk refused.
const RETRY: Duration = Duration::from_secs(1);

/// Finds the gateway's key, given the name of the variable that may hold it.
type KeySource = dyn Fn(&str) -> Result<SecretString, BoxError> + Send + Sync;

/// What stays the same for a whole process.
pub struct Setup {
    /// Whose conversations these are.
    pub owner: String,
    /// Where the history is kept.
    pub folder: PathBuf,
    /// The settings file, which need not exist.
    pub settings: PathBuf,
    /// The gateway.
    pub gateway: Gateway,
    /// Finds the gateway's key.
    pub key: Box<KeySource>,
    /// The profile of a gateway that Brain starts.
    pub profile: Option<String>,
}

/// One owner's Brain.
pub struct Brain {
    setup: Setup,
    store: Mutex<Store>,
    /// Signalled whenever a job may have changed its state.
    changes: watch::Sender<()>,
    /// Held while the gateway starts, so that turns which arrive together start only one.
    starting: tokio::sync::Mutex<()>,
}

/// What a caller asks for.
pub(super) struct Task {
    pub kind: Kind,
    pub label: String,
    pub description: String,
    pub prompt: String,
    pub model: Option<String>,
}

/// A queued task, with the settings as they were when it was asked.
struct Turn {
    job: Job,
    receipt: Receipt,
    prompt: String,
    /// The characters left for history.
    room: usize,
    settings: Settings,
    key: SecretString,
}

impl Brain {
    /// Opens the history. Settings that cannot be used are an error now, not at the first turn.
    pub fn start(setup: Setup) -> Result<Arc<Self>> {
        let settings = Settings::load(&setup.settings)?;
        let store = Mutex::new(Store::open(&setup.folder, setup.owner.clone())?);
        let changes = watch::Sender::new(());
        let brain = Arc::new(Self { setup, store, changes, starting: Default::default() });
        tokio::spawn(Self::watch_other_processes(Arc::downgrade(&brain)));
        if settings.gateway.warm_up {
            let (key, brain) = (brain.key(&settings)?, brain.clone());
            tokio::spawn(async move { brain.ensure_gateway(&settings, &key).await });
        }
        Ok(brain)
    }

    pub(super) fn settings(&self) -> Result<Settings> {
        Settings::load(&self.setup.settings)
    }

    pub(super) fn store(&self) -> MutexGuard<'_, Store> {
        // A panic cannot leave the store half changed, since its transaction rolls back.
        self.store.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Queues a task. One that cannot succeed is refused here, and leaves no trace.
    pub(super) fn submit(self: &Arc<Self>, task: Task) -> Result<Receipt> {
        let settings = self.settings()?;
        let model = task.model.unwrap_or_else(|| settings.model.clone());
        check_name("conversation", &task.label)?;
        check_name("description", &task.description)?;
        check_name("model", &model)?;
        let room = room_for_history(&settings, &task.prompt)?;
        let key = self.key(&settings)?;

        let job = self.store().enqueue(&task.label, &task.description)?;
        let receipt = Receipt {
            kind: task.kind,
            job_id: job.job_id.clone(),
            conversation: task.label,
            conversation_id: job.conversation_id.clone(),
            request_id: job.job_id.clone(),
            model,
            endpoint: self.setup.gateway.endpoint(),
            content: None,
            dropped_pairs: None,
        };
        let turn = Turn { job, receipt: receipt.clone(), prompt: task.prompt, room, settings, key };
        tokio::spawn(self.clone().run(turn));
        Ok(receipt)
    }

    /// The job once it has ended, or as it is after `wait`.
    pub(super) async fn status(&self, id: &str, wait: Duration) -> Result<Job> {
        self.store().interrupt_orphans()?;
        match tokio::time::timeout(wait, self.ended(id)).await {
            Ok(ended) => ended,
            Err(_) => self.store().job(id),
        }
    }

    /// The job, once it has ended.
    pub(super) async fn ended(&self, id: &str) -> Result<Job> {
        self.until(|store| Ok(Some(store.job(id)?).filter(|job| job.state.has_ended()))).await
    }

    /// Ends a job. Whichever process runs it sees that, and hangs up on the gateway.
    pub(super) fn cancel(&self, id: &str) -> Result<Job> {
        self.store().cancel(id).inspect(|_| self.announce())
    }

    async fn run(self: Arc<Self>, turn: Turn) {
        let (id, started) = (&turn.job.job_id, Instant::now());
        let outcome = tokio::select! {
            biased;
            ended = self.ended(id) => ended.map(drop),
            answered = self.answer(&turn) => answered,
        };
        if let Err(error) = &outcome {
            // Until its end is recorded the job blocks its label, so a full disk is waited out.
            while let Err(cause) = { self.store().fail(id, &error.to_string()) } {
                tracing::warn!("cannot record that a job failed: {cause}");
                tokio::time::sleep(RETRY).await;
            }
        }
        if let Some(path) = &turn.settings.diagnostics {
            let line = diagnostics::Line {
                at: store::now(),
                request_id: &turn.receipt.request_id,
                conversation_id: &turn.receipt.conversation_id,
                model: &turn.receipt.model,
                endpoint: &turn.receipt.endpoint,
                // Only a cancelled job can have been deleted by now.
                state: self.store().job(id).map_or(State::Cancelled, |job| job.state),
                failure: outcome.err().map(|error| match error {
                    Error::Gateway(error) => error.kind(),
                    _ => "storage".into(),
                }),
                prompt_characters: turn.prompt.chars().count(),
                milliseconds: started.elapsed().as_millis(),
            };
            line.append_to(path);
        }
        self.announce();
    }

    async fn answer(&self, turn: &Turn) -> Result<()> {
        let Turn { job, receipt, prompt, settings, key, room } = turn;
        self.until(|store| Ok(store.try_start(job)?.then_some(()))).await?;
        self.ensure_gateway(settings, key).await?;

        let (history, dropped) = self.store().history(&job.conversation_id, *room)?;
        let earlier = history.iter().map(|message| (message.role, &message.content));
        let messages = [(Role::System, &settings.prompt)]
            .into_iter()
            .chain(earlier)
            .chain([(Role::User, prompt)]);
        let chat = Chat {
            conversation_id: &receipt.conversation_id,
            request_id: &receipt.request_id,
            model: &receipt.model,
            messages: messages.map(|(role, content)| gateway::Message { role, content }).collect(),
        };
        let content = self.setup.gateway.ask(&chat, key, settings.timeout_seconds.into()).await?;
        let receipt =
            Receipt { content: Some(content), dropped_pairs: Some(dropped), ..receipt.clone() };
        self.store().complete(prompt, &receipt)
    }

    async fn ensure_gateway(&self, settings: &Settings, key: &SecretString) -> Result<()> {
        if settings.gateway.auto_start {
            let _starting = self.starting.lock().await;
            let (profile, folder) = (self.setup.profile.as_deref(), &self.setup.folder);
            let launch = Launch { settings: &settings.gateway, profile, key, folder };
            let started = launch.ensure_running(&self.setup.gateway).await;
            started.inspect_err(|error| tracing::warn!("{error}"))?;
        }
        Ok(())
    }

    fn key(&self, settings: &Settings) -> Result<SecretString> {
        (self.setup.key)(&settings.api_key_env)
            .map_err(|error| Error::Refused(format!("{error:#}")))
    }

    /// Asks `ready` now, and again after each change, until it has a value.
    async fn until<T>(&self, ready: impl Fn(&Store) -> Result<Option<T>>) -> Result<T> {
        let mut changes = self.changes.subscribe();
        loop {
            if let Some(value) = ready(&self.store())? {
                return Ok(value);
            }
            changes.changed().await.expect("`self` holds the sender");
        }
    }

    fn announce(&self) {
        self.changes.send_replace(());
    }

    /// SQLite cannot announce another process's commit, so one task looks on behalf of all waiters.
    async fn watch_other_processes(brain: Weak<Self>) {
        loop {
            tokio::time::sleep(POLL).await;
            let Some(brain) = brain.upgrade() else { return };
            // On an error, the waiters wake and meet it themselves.
            if brain.changes.receiver_count() > 0 && brain.store().poll().unwrap_or(true) {
                brain.announce();
            }
        }
    }
}

fn check_name(argument: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() || text.chars().nth(MAX_NAME).is_some() {
        return Err(Error::Refused(format!("`{argument}` needs 1 to {MAX_NAME} characters")));
    }
    Ok(())
}

/// The task itself is never trimmed: an answer to part of it would pass for an answer to all.
fn room_for_history(settings: &Settings, prompt: &str) -> Result<usize> {
    if prompt.trim().is_empty() {
        return Err(Error::Refused("`prompt` is empty".into()));
    }
    let (length, room) = (prompt.chars().count(), settings.room());
    room.checked_sub(length).ok_or_else(|| {
        Error::Refused(format!(
            "the prompt has {length} characters, and the context budget of {} leaves room for \
             {room}; split the task, or raise `context_budget`",
            settings.context_budget
        ))
    })
}
