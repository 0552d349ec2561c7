//! The requests that a target is sent before any case, to learn its model and its protocol, and to
//! make sure that it talks to the fake.

use super::capabilities::spelled;
use super::case::{Ask, Step, Variation};
use super::fixture::{Fixture, TargetUnderTest};
use super::run::Run;
use super::view::View;
use crate::conformance::{Error, Failure, Verdict};
use crate::fake::{LoggedRequest, Protocol};
use crate::net::intercept::{DISTRUSTED_HELP, IGNORED_HELP};

/// The catalogue's first model, which cases use if the target lists it.
const USUAL_MODEL: &str = "Default";

/// How many of the fake's requests an error lists.
const LISTED_REQUESTS: usize = 12;

/// How a request outside any case came out.
pub struct Probe {
    pub view: Option<View>,
    pub failure: Option<String>,
}

/// Sends one request outside any case.
pub async fn probe(
    tested: &TargetUnderTest<'_>,
    fixture: &Fixture,
    ask: Ask,
) -> Result<Probe, Error> {
    let api = tested.capabilities.apis[0];
    let variation = Variation { api, protocol: Protocol::V3, stream: false, split: None };
    let steps = [Step { ask, ..Step::default() }];
    let mut run = Run::new(tested, fixture, variation, false);
    let failure = match run.run_steps(&steps, &[]).await? {
        Verdict::Pass { .. } => None,
        Verdict::Skip(reason) => Some(reason),
        Verdict::Fail(failure) => Some(failure.message),
    };
    Ok(Probe { view: run.last(), failure })
}

/// A target that cannot know of the fake is sent nothing, since that could reach the real service.
pub fn require_route_to_fake(tested: &TargetUnderTest<'_>) -> Result<(), Error> {
    let TargetUnderTest { target, capabilities, .. } = tested;
    if target.url.is_some() || capabilities.intercept || target.takes("{upstream}") {
        return Ok(());
    }
    Err(target.invalid(
        "nothing tells the target where the fake is, so it was sent no chat, which could have \
         reached the real service. Pass it {upstream} in `command`, `env` or `files`, or set \
         `intercept: true`",
    ))
}

/// The model for cases to ask for. Some gateways have names of their own for the models.
pub async fn listed_model(
    tested: &TargetUnderTest<'_>,
    fixture: &Fixture,
) -> Result<String, Error> {
    let ask = Ask { route: Some("GET /v1/models".to_owned()), ..Ask::default() };
    let view = probe(tested, fixture, ask).await?.view;
    let list = view.and_then(|view| view.field("body")).unwrap_or_default();
    let models = list["data"].as_array().into_iter().flatten();
    let ids = Vec::from_iter(models.filter_map(|model| model["id"].as_str()));
    let usual = ids.iter().find(|id| id.eq_ignore_ascii_case(USUAL_MODEL));
    Ok(usual.or(ids.first()).unwrap_or(&USUAL_MODEL).to_string())
}

/// The protocol by which a plain chat reaches the fake. It has to be the `declared` one, if any.
pub async fn spoken_protocol(
    tested: &TargetUnderTest<'_>,
    fixture: &Fixture,
    declared: Option<Protocol>,
) -> Result<Protocol, Error> {
    let probe = probe(tested, fixture, Ask::default()).await?;
    let traffic = fixture.fake.all_traffic();
    let spoken = traffic.iter().find_map(|logged| Some(logged.prompt.as_ref()?.protocol));
    // A target may stop at the fake before its prompt, on a changed cassette say. But an answer to
    // a prompt that the fake never saw came from somewhere else.
    let stopped_at_fake = !traffic.is_empty() && !probe.view.as_ref().is_some_and(View::is_answer);
    match (spoken, declared) {
        (Some(spoken), Some(declared)) if spoken != declared => {
            Err(tested.target.invalid(format!(
                "`protocols` has {}, but the target spoke {}",
                spelled(declared),
                spelled(spoken)
            )))
        }
        (Some(spoken), _) => Ok(spoken),
        (None, Some(declared)) if stopped_at_fake => Ok(declared),
        (None, _) => {
            let name = &tested.target.name;
            let summary = if stopped_at_fake {
                format!("{name} reached the fake, but stopped before it submitted the first chat")
            } else {
                format!(
                    "the first chat sent to {name} never reached the fake, so the run stops: the \
                     target may be talking to the real service"
                )
            };
            Err(no_prompt(&summary, tested, fixture, probe, &traffic).await)
        }
    }
}

/// The sentence about the hosts that the proxy refused, if there were any.
pub fn refusals(hosts: &[String]) -> Option<String> {
    (!hosts.is_empty()).then(|| format!("The proxy refused to connect to {}.", hosts.join(", ")))
}

async fn no_prompt(
    summary: &str,
    tested: &TargetUnderTest<'_>,
    fixture: &Fixture,
    probe: Probe,
    traffic: &[LoggedRequest],
) -> Error {
    let mut lines = vec![format!("{summary}.")];
    if traffic.is_empty() {
        let status = probe.view.as_ref().and_then(|view| view.field("status")?.as_u64());
        lines.push(advice(tested, fixture, status));
    } else {
        lines.push("The fake saw only:".to_owned());
        lines.extend(traffic.iter().take(LISTED_REQUESTS).map(request_line));
    }
    lines.extend(refusals(&fixture.refused_hosts()));
    let outcome = probe.view.map(|view| view.describe()).or(probe.failure);
    lines.push(format!("The client got {}", outcome.unwrap_or_default()));
    let log = fixture.running.read().await.log();
    if !log.is_empty() {
        lines.push(format!("The target's output:\n{}", log.trim_end()));
    }
    let mut report = Failure::new(lines.join("\n"));
    report.mask(&fixture.secrets());
    report.make_printable();
    Error::Harness(report.message)
}

fn request_line(logged: &LoggedRequest) -> String {
    let faults =
        String::from_iter(logged.broken.iter().map(|broken| format!("; {}", broken.message)));
    format!("  {} {} (answered {}{faults})", logged.method, logged.target, logged.status)
}

/// What to try when nothing at all has come to the fake, and the client got `status`.
fn advice(tested: &TargetUnderTest<'_>, fixture: &Fixture, status: Option<u64>) -> String {
    let key_advice =
        "If it refused the harness's key, pass it {api_key}, or put its own key under `api_key`.";
    match &fixture.proxy {
        Some(proxy) if !proxy.traffic.distrusted().is_empty() => DISTRUSTED_HELP.to_owned(),
        Some(proxy) if !proxy.traffic.is_silent() => {
            "It uses the proxy, but for none of Tabbit's hosts.".to_owned()
        }
        Some(_) if status == Some(401) => format!("{key_advice}\n{IGNORED_HELP}"),
        Some(_) => format!(
            "{IGNORED_HELP}\nA target file can also pass {{proxy}} and {{ca_file}} to the \
             gateway's own settings."
        ),
        None if status == Some(401) => key_advice.to_owned(),
        None if tested.target.url.is_some() => format!(
            "Point it at {}, with the cookie that `tabtape fake` prints.",
            fixture.fake.url()
        ),
        None => "It is given {upstream}: see that it reads that setting, and no `.env` file first."
            .to_owned(),
    }
}
