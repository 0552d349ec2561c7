//! One run of one case: its relay, backend and site, and what each step does to them.

mod flow;
mod liveness;
mod requests;
mod streams;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use regex::Regex;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

use super::backend::{Backend, Order};
use super::client::wire::{self, Id};
use super::client::{Answer, Client, Endpoint, PIECE};
use super::launch::{Launched, Launcher, Plan};
use super::script::{Given, Script, Step};
use super::site::Site;
use super::{Stop, require};
use crate::conformance::{Error, Failure, Running, Verdict};
use crate::webproxy::Mode;

/// How long a step of a slow case may take. The protocol's longest timer is two minutes.
const SLOW_PATIENCE: Duration = Duration::from_secs(180);

struct Stage<'a> {
    mode: Mode,
    endpoint: Arc<Endpoint>,
    relay: (Option<Running>, Vec<DropGuard>),
    backend: &'a Backend,
    site: &'a Site,
    values: BTreeMap<&'static str, String>,
    /// The latest session. Until there is one, it has no token.
    client: Client,
    /// The tokens of all sessions, to be ended afterwards.
    sessions: Vec<String>,
    /// The index of each open stream's connection to the backend.
    connections: HashMap<Id, usize>,
    parked: HashMap<Id, AbortOnDropHandle<Result<Answer, Stop>>>,
}

/// Runs `script` once, on a new relay.
pub async fn perform(
    script: &Script,
    mode: Mode,
    each: &str,
    launcher: &impl Launcher,
) -> Result<Verdict, Error> {
    let (offer, stop) = (launcher.offer(), CancellationToken::new());
    let stopping = stop.clone().drop_guard();
    let any_port = ([127, 0, 0, 1], 0).into();
    let start = match script.given.contains(&Given::NoBackend) {
        true => Backend::absent,
        false => Backend::start,
    };
    let backend = start(offer.backend.unwrap_or(any_port), stop.clone())?;
    let site = Site::start(offer.site.unwrap_or(any_port), stop)?;
    let padding = if script.given.contains(&Given::PaddedSecret) { "dd" } else { "" };
    let secret = offer.secret.clone();
    let secret = secret.unwrap_or_else(|| format!("{padding}{:032x}", rand::random::<u128>()));
    let mut plan = Plan::new(mode, secret, backend.address, site.address);
    plan.settings.clone_from(&script.settings);

    let Launched { endpoint, process, tasks } = launcher.launch(&plan).await?;
    let endpoint = Arc::new(endpoint);
    let values = BTreeMap::from([
        ("host", offer.host.clone()),
        ("mode", mode.to_string()),
        ("capability", endpoint.capability(&hex::decode(&plan.secret).unwrap_or_default())),
        ("random", URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())),
        ("oversized", format!("{} x DATA 1 *{PIECE}", offer.body_limit / PIECE + 1)),
        ("each", each.to_owned()),
    ]);
    let (sessions, connections, parked) = Default::default();
    let mut stage = Stage {
        client: Client::new(endpoint.clone(), mode, ""),
        relay: (process, tasks),
        backend: &backend,
        site: &site,
        mode,
        endpoint,
        values,
        sessions,
        connections,
        parked,
    };

    let patience = if script.slow { SLOW_PATIENCE.max(offer.patience) } else { offer.patience };
    let mut verdict = Verdict::Pass { runs: 1 };
    for (number, step) in (1..).zip(&script.steps) {
        if matches!(step, Step::Restart) {
            stage.relay = Default::default();
            let Launched { endpoint, process, tasks } = launcher.launch(&plan).await?;
            (stage.endpoint, stage.relay) = (Arc::new(endpoint), (process, tasks));
        }
        let late = |_| Stop::Fault(format!("nothing came of it in {} s", patience.as_secs()));
        let stopped = timeout(patience, stage.step(step)).await.map_err(late).flatten();
        verdict = match stopped {
            Ok(()) => continue,
            Err(Stop::Untestable(reason)) => Verdict::Skip(reason),
            Err(stop) => {
                let run = format!("{mode}, {each}").trim_end_matches(", ").to_owned();
                let failure = stage.failure(number, step, &stop, &plan.secret);
                Verdict::Fail(Box::new(Failure { run, ..failure }))
            }
        };
        break;
    }

    // A relay that was running already outlives the case, and the next needs the same ports.
    if offer.secret.is_some() {
        for session in &stage.sessions {
            let delete = stage.endpoint.delete(session);
            let _ = timeout(patience, stage.endpoint.exchange(&delete)).await;
        }
    }
    drop((stage, stopping));
    let _ = tokio::join!(backend.task, site.task);
    Ok(verdict)
}

impl Stage<'_> {
    async fn step(&mut self, step: &Step) -> Result<(), Stop> {
        match step {
            Step::Page(request) => self.page(request).await,
            Step::Create(request) => self.create(request).await,
            Step::Delete(request) => self.delete(request).await,
            Step::Up(request) => self.up(request).await,
            Step::Down(request) => self.down(request).await,
            Step::Upgrade(request) => self.upgrade(request).await,

            Step::Load => self.load().await,
            Step::Session => self.session().await,
            Step::Connect => self.connect().await,
            Step::Open(id) => self.open(*id).await,
            Step::Send(batch) => self.client.send(self.batch(batch)?).await,
            Step::Echo(id) => self.echo(*id).await,
            Step::Receive(id, text) => self.receive(*id, &wire::expand(text)).await,
            Step::Closed(id) => self.closed(*id).await,
            Step::OpenTooMany(id) => self.open_too_many(*id).await,
            Step::Transfer { streams, bytes } => {
                let transfers = (101..101 + streams).map(|id| self.client.transfer(id, *bytes));
                futures_util::future::try_join_all(transfers).await.map(drop)
            }
            Step::Credited(id) => self.client.until(*id, |it| it.credited == it.sent).await,
            Step::LargestData(limit) => {
                let largest = self.client.largest_data();
                require!(largest <= *limit, "a DATA payload had {largest} bytes");
                Ok(())
            }

            Step::Offer(batch) => self.offer(self.batch(batch)?).await.map(drop),
            Step::Reject(batch) => self.reject(self.batch(batch)?).await,
            Step::RejectText(batch) => self.reject_text(&self.batch(batch)?).await,
            Step::DropSocket(id) => self.drop_socket(*id).await,

            Step::Push(id, text) => self.order(*id, Order::Push(wire::expand(text).into())),
            Step::HangUp(id) => self.order(*id, Order::HangUp),
            Step::Disconnected(id) => self.backend_until(*id, |it| it.is_closed).await,
            Step::BackendGot(id, text) => self.backend_got(*id, text).await,
            Step::Connections(count) => self.count_connections(*count).await,

            Step::Park(id) => self.park(*id).await,
            Step::Parked(id, expect) => self.parked(*id, expect).await,
            Step::LaneClosed(id) | Step::SocketClosed(id) => self.drain(*id).await,
            Step::Pings(id, count) => self.pings(*id, *count).await,
            Step::StaySilent => self.stay_silent().await,
            Step::AwaitPing => self.await_ping().await,
            Step::StallBody => self.stall_body().await,
            Step::OverlapUploads => self.overlap_uploads().await,
            Step::RaceCreation(count) => self.race_creation(*count).await,

            Step::ExhaustDownlinkCredit => self.exhaust_downlink_credit().await,
            Step::ExhaustUplinkCredit => self.exhaust_uplink_credit().await,
            Step::FillQueue => self.fill_queue().await,

            // The caller has done it, since it holds the launcher.
            Step::Restart => Ok(()),
            Step::WaitMs(time) => {
                tokio::time::sleep(Duration::from_millis(*time)).await;
                Ok(())
            }
        }
    }

    /// Replaces the placeholders in a case's text.
    fn fill(&self, text: &str) -> String {
        let mut text = text.replace("{each}", &self.values["each"]);
        for (name, value) in &self.values {
            if !text.contains('{') {
                break;
            }
            let Some((first, rest)) = value.split_at_checked(1) else { continue };
            let other = if first == "A" { "B" } else { "A" };
            text = (text.replace(&format!("{{{name}}}"), value))
                .replace(&format!("{{{name}|forged}}"), &format!("{other}{rest}"))
                .replace(&format!("{{{name}|escaped}}"), &format!("%{}{rest}", hex::encode(first)));
        }
        text
    }

    fn batch(&self, notation: &str) -> Result<Bytes, Stop> {
        let batch = wire::assemble(&self.fill(notation)).map(Bytes::from);
        batch.ok_or_else(|| Stop::Fault(format!("the case is wrong: `{notation}` is no batch")))
    }

    fn failure(&self, number: usize, step: &Step, stop: &Stop, secret: &str) -> Failure {
        static TOKEN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("[A-Za-z0-9_-]{42,}").expect("the pattern is valid"));
        let step =
            String::from_iter(format!("{step:?}").chars().take_while(char::is_ascii_alphabetic));
        let mut failure = Failure::new(format!("step {number} ({step}): {stop}"));
        failure.traffic = self.endpoint.traffic();
        if let Some(process) = &self.relay.0
            && let Some(crash) = process.crash()
        {
            failure.message = format!("{}\n{crash}", failure.message);
            failure.log = process.log();
        }
        // Named where they are known. Earlier tokens and altered ones are as secret.
        let known = ["capability", "bootstrap", "session", "random"]
            .map(|name| (name, self.values.get(name).map_or("", String::as_str)));
        failure.mask(&known);
        let all = format!("{failure:?}");
        let others = TOKEN.find_iter(&all).map(|token| ("token", token.as_str()));
        failure.mask(&Vec::from_iter(others.chain([("secret", secret)])));
        failure
    }
}
