//! The gateway: OpenAI's and Anthropic's APIs over Tabbit.
//!
//! ```text
//! request -> api decoder -> Conversation -> prompt -> Tabbit
//! bytes <- api encoder <- Output <- Reply (tool bridge, limits) <- turn events
//! ```
//!
//! Only `routes`, `answer`, `exchange` and `outlet` touch sockets or clocks on that path.

mod admission;
mod aliases;
mod answer;
pub mod api;
pub mod bindings;
mod body;
pub mod bridge;
mod catalogue;
mod continuation;
pub mod conversation;
mod cors;
mod error;
mod exchange;
mod extras;
mod hold;
mod json_output;
mod labels;
mod limiter;
mod log;
pub mod media;
mod memory;
mod offload;
mod outgoing;
mod outlet;
pub mod prompt;
pub mod reply;
mod routes;
pub mod schema;
mod spare;
pub mod status;
mod upstream_error;
mod widgets;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use secrecy::SecretString;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::model::Model;
pub use aliases::{Alias, Aliases};
pub use cors::AllowedOrigin;
pub use error::{Error, Kind};

use crate::net;
use crate::tabbit::{Client, Measured, Measurements, Origin, Protocol};

/// How the gateway behaves.
#[derive(Clone, Debug)]
pub struct Config {
    /// The key that clients must present.
    pub api_key: SecretString,
    /// The folder for bindings and widgets.
    pub home: PathBuf,
    /// The profile that the status page's commands name, unless it is the default one.
    pub profile: Option<String>,
    /// Where the totals are kept. Without it they last as long as the process.
    pub totals_file: Option<PathBuf>,
    pub protocol: Protocol,
    pub aliases: Aliases,
    pub allowed_origins: Vec<AllowedOrigin>,
    /// What `account probe` has measured, and at which origin.
    pub measurements: Option<(Origin, Measurements)>,
    /// How long a session is kept ready for a request. With zero, none is.
    pub spare_life: Duration,
    /// How long the first hold lasts when Tabbit keeps refusing turns. With zero, there is none.
    pub first_hold: Duration,
    pub max_turns: usize,
    pub max_waiting: usize,
    /// The most that all running and waiting requests may hold, in bytes.
    pub max_held_bytes: usize,
    pub max_prompt_tokens: u64,
    /// How long a stream may go without output before a keep-alive is sent.
    pub keep_alive: Duration,
    /// How long a client may take to send its body, or go without reading.
    pub patience: Duration,
    pub fetcher: media::Fetcher,
}

impl Config {
    pub const SPARE_LIFE: Duration = Duration::from_secs(300);
    pub const FIRST_HOLD: Duration = Duration::from_secs(15);
    pub const MAX_TURNS: usize = 16;
    pub const MAX_WAITING: usize = 1024;
    /// The process can take over twice this, in buffers and in memory that is freed but kept.
    const MAX_HELD_BYTES: usize = 512 << 20;
    pub const MAX_PROMPT_TOKENS: u64 = 4_000_000;
    pub const KEEP_ALIVE: Duration = Duration::from_secs(15);
    pub const PATIENCE: Duration = net::server::WRITE_TIMEOUT;

    pub fn new(api_key: SecretString, home: PathBuf) -> Self {
        Self {
            api_key,
            home,
            profile: None,
            totals_file: None,
            protocol: Protocol::default(),
            aliases: Aliases::default(),
            allowed_origins: Vec::new(),
            measurements: None,
            spare_life: Self::SPARE_LIFE,
            first_hold: Self::FIRST_HOLD,
            max_turns: Self::MAX_TURNS,
            max_waiting: Self::MAX_WAITING,
            max_held_bytes: Self::MAX_HELD_BYTES,
            max_prompt_tokens: Self::MAX_PROMPT_TOKENS,
            keep_alive: Self::KEEP_ALIVE,
            patience: Self::PATIENCE,
            fetcher: media::Fetcher::default(),
        }
    }

    fn measured(&self, origin: &Origin, model: &Model) -> Option<&Measured> {
        let (measured_at, models) = self.measurements.as_ref()?;
        models.get(&model.display_name).filter(|_| measured_at == origin)
    }
}

struct Gateway {
    config: Config,
    client: Client,
    admission: admission::Admission,
    hold: hold::Hold,
    spare: spare::Spare,
    continuations: continuation::Continuations,
    memory: memory::Memory,
    bindings: bindings::Bindings,
    responses: Arc<api::responses::Store>,
    activity: Arc<status::Activity>,
    shutdown: CancellationToken,
}

/// Serves until `shutdown`, then fails the requests under way and stops their turns upstream.
pub async fn serve(
    listener: TcpListener,
    client: Client,
    config: Config,
    shutdown: CancellationToken,
) {
    let activity = status::Activity::new(config.totals_file.clone());
    let gateway = Arc::new(Gateway {
        activity: activity.clone(),
        admission: admission::Admission::new(config.max_turns, config.max_waiting),
        hold: hold::Hold::new(config.first_hold),
        spare: spare::Spare::new(client.clone(), config.protocol, config.spare_life),
        continuations: Default::default(),
        memory: memory::Memory::new(config.max_held_bytes),
        bindings: bindings::Bindings::new(&config.home),
        responses: Arc::default(),
        client: client.clone(),
        shutdown: shutdown.clone(),
        config,
    });
    let writes = net::server::Writes { timeout: gateway.config.patience, gathered: false };
    let serving = net::server::serve_with(listener, shutdown, writes, move |request| {
        let gateway = gateway.clone();
        async move { Ok(gateway.respond(request).await) }
    });
    tokio::select! {
        () = serving => {}
        never = activity.keep_saved() => match never {},
    }
    client.close().await;
    if let Err(error) = activity.save().await {
        tracing::warn!("the latest totals are lost: {error}");
    }
}
