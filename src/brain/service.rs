//! Runs turns: admits a task, waits for its place in line, asks the gateway, stores the result.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use secrecy::SecretString;
use tokio::sync::{Mutex, watch};

use super::auto_start::Launch;
use super::diagnostics;
use super::error::{Error, Result};
use super::gateway::{self, Chat, Gateway};
use super::settings::Settings;
use super::store::{self, Job, Kind, Receipt, Role, State, Store};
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
    store: Arc<Mutex<Store>>,
    /// Signalled whenever a job may have changed its state.
    changes: watch::Sender<()>,
    /// Held while the gateway starts, so that turns which arrive together start only one.
    starting: Mutex<()>,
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
        let store = Arc::new(Mutex::new(Store::open(&setup.folder, setup.owner.clone())?));
        let changes = watch::Sender::new(());
        let brain = Arc::new(Self { setup, store, changes, starting: Default::default() });
        tokio::spawn(Self::watch_other_processes(Arc::downgrade(&brain)));
        if settings.gateway.warm_up {
            let key = brain.key(&settings)?;
            let brain = brain.clone();
            tokio::spawn(async move { brain.ensure_gateway(&settings, &key).await });
        }
        Ok(brain)
    }

    pub(super) fn settings(&self) -> Result<Settings> {
        Settings::load(&self.setup.settings)
    }

    /// Runs `work` on a thread that may wait for the disk or for another process. Callers take
    /// their turns in order, and work that has begun finishes even if its caller leaves.
    pub(super) async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut store = self.store.clone().lock_owned().await;
        let done = tokio::task::spawn_blocking(move || work(&mut store)).await;
        done.map_err(std::io::Error::from)?
    }

    /// Queues a task. One that cannot succeed is refused here, and leaves no trace.
    pub(super) async fn submit(self: &Arc<Self>, task: Task) -> Result<Receipt> {
        let brain = self.clone();
        // The settings are read there too, so that no task overtakes an earlier one.
        self.with_store(move |store| brain.enqueue(store, task)).await
    }

    fn enqueue(self: Arc<Self>, store: &mut Store, task: Task) -> Result<Receipt> {
        let settings = self.settings()?;
        let model = task.model.unwrap_or_else(|| settings.model.clone());
        check_name("conversation", &task.label)?;
        check_name("description", &task.description)?;
        check_name("model", &model)?;
        let room = room_for_history(&settings, &task.prompt)?;
        let key = self.key(&settings)?;

        let job = store.enqueue(&task.label, &task.description)?;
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
        tokio::spawn(self.run(turn));
        Ok(receipt)
    }

    /// The job once it has ended, or as it is after `wait`.
    pub(super) async fn status(&self, id: &str, wait: Duration) -> Result<Job> {
        self.with_store(|store| store.interrupt_orphans()).await?;
        match tokio::time::timeout(wait, self.ended(id)).await {
            Ok(ended) => ended,
            Err(_) => self.job(id).await,
        }
    }

    async fn job(&self, id: &str) -> Result<Job> {
        let id = id.to_owned();
        self.with_store(move |store| store.job(&id)).await
    }

    /// The job, once it has ended.
    pub(super) async fn ended(&self, id: &str) -> Result<Job> {
        let id = id.to_owned();
        self.until(move |store| Ok(Some(store.job(&id)?).filter(|job| job.state.has_ended()))).await
    }

    /// Ends a job. Whichever process runs it sees that, and hangs up on the gateway.
    pub(super) async fn cancel(&self, id: &str) -> Result<Job> {
        let id = id.to_owned();
        self.with_store(move |store| store.cancel(&id)).await.inspect(|_| self.announce())
    }

    async fn run(self: Arc<Self>, turn: Turn) {
        let id = &turn.job.job_id;
        let started = Instant::now();
        let outcome = tokio::select! {
            biased;
            ended = self.ended(id) => ended.map(drop),
            answered = self.answer(&turn) => answered,
        };
        if let Err(error) = &outcome {
            // Until its end is recorded the job blocks its label, so a full disk is waited out.
            while let Err(cause) = self.fail(id, error.to_string()).await {
                tracing::warn!("cannot record that a job failed: {cause}");
                tokio::time::sleep(RETRY).await;
            }
        }
        if let Some(path) = turn.settings.diagnostics {
            let line = diagnostics::Line {
                at: store::now(),
                // Only a cancelled job can have been deleted by now.
                state: self.job(id).await.map_or(State::Cancelled, |job| job.state),
                request_id: turn.receipt.request_id,
                conversation_id: turn.receipt.conversation_id,
                model: turn.receipt.model,
                endpoint: turn.receipt.endpoint,
                failure: outcome.err().map(|error| match error {
                    Error::Gateway(error) => error.kind(),
                    _ => "storage".into(),
                }),
                prompt_characters: turn.prompt.chars().count(),
                milliseconds: started.elapsed().as_millis(),
            };
            tokio::task::spawn_blocking(move || line.append_to(&path));
        }
        self.announce();
    }

    async fn fail(&self, id: &str, error: String) -> Result<()> {
        let id = id.to_owned();
        self.with_store(move |store| store.fail(&id, &error)).await
    }

    async fn answer(&self, turn: &Turn) -> Result<()> {
        let Turn { job, receipt, prompt, settings, key, .. } = turn;
        let queued = job.clone();
        self.until(move |store| Ok(store.try_start(&queued)?.then_some(()))).await?;
        self.ensure_gateway(settings, key).await?;

        let conversation = job.conversation_id.clone();
        let room = turn.room;
        let (history, dropped) =
            self.with_store(move |store| store.history(&conversation, room)).await?;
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
        let prompt = prompt.clone();
        self.with_store(move |store| store.complete(&prompt, &receipt)).await
    }

    async fn ensure_gateway(&self, settings: &Settings, key: &SecretString) -> Result<()> {
        if settings.gateway.auto_start {
            let _starting = self.starting.lock().await;
            let profile = self.setup.profile.as_deref();
            let folder = &self.setup.folder;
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
    async fn until<T: Send + 'static>(
        &self,
        ready: impl FnOnce(&mut Store) -> Result<Option<T>> + Clone + Send + 'static,
    ) -> Result<T> {
        let mut changes = self.changes.subscribe();
        loop {
            if let Some(value) = self.with_store(ready.clone()).await? {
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
            if brain.store.lock().await.must_erase() {
                // The caller of the removal has been told. This tries again until it succeeds.
                let _ = brain.with_store(|store| store.erase(Duration::ZERO)).await;
            }
            let has_waiters = brain.changes.receiver_count() > 0;
            // On an error, the waiters wake and meet it themselves.
            if has_waiters && brain.with_store(Store::poll).await.unwrap_or(true) {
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
    let length = prompt.chars().count();
    let room = settings.room();
    room.checked_sub(length).ok_or_else(|| {
        Error::Refused(format!(
            "the prompt has {length} characters, and the context budget of {} leaves room for \
             {room}; split the task, or raise `context_budget`",
            settings.context_budget
        ))
    })
}
