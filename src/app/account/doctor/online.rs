//! The checks that call Tabbit: the login, the quota and, if asked, one chat.

use super::login::FoundLogin;
use super::options::Options;
use super::report::{MEND_VARIABLE, Report};
use crate::app::account::verify;
use crate::model::TurnEvent;
use crate::tabbit::{Client, Error, Prompt, Protocol, Reason};
use crate::text::quoted;

/// With less than this share of the quota left, there is a warning.
const LOW_QUOTA_PERCENT: f64 = 5.0;
const QUESTION: &str = "Answer with the one word: ready";

pub async fn check(found: FoundLogin, options: &Options, report: &mut Report) {
    let client = verify::client(found.login.clone(), "it was not accepted");
    let Some(client) = report.need("tabbit", client, MEND_VARIABLE) else { return };
    let origin = &found.login.origin;
    match client.account_id().await {
        Ok(_) => report.ok("tabbit", format_args!("{origin} accepts the login")),
        Err(Error::Login(error)) if found.browser.is_some() => {
            let fix = "none, if the browser is signed in: the next call renews it";
            return report.warn("tabbit", error, fix);
        }
        Err(error) => return report.problem("tabbit", &error, fix(&error, &found)),
    }
    check_quota(&client, &found, report).await;
    if options.chat {
        match chat(&client).await {
            Ok(success) => report.ok("chat", success),
            Err(error) => report.problem("chat", &error, fix(&error, &found)),
        }
        client.close().await;
    }
}

async fn check_quota(client: &Client, found: &FoundLogin, report: &mut Report) {
    let usage = match client.usage().await {
        Ok(usage) => usage,
        Err(error) => {
            return report.warn("quota", format_args!("not known: {error}"), fix(&error, found));
        }
    };
    let text = format!("{}% is used", usage.used_percent);
    let fix = match usage.remaining_reset_hours {
        Some(hours) => format!("it resets in {hours} h; until then, try a `free_unlimited` model"),
        None => "wait until it resets, or try a `free_unlimited` model".into(),
    };
    if usage.is_spent() {
        report.problem("quota", format_args!("it is spent: {text}"), fix);
    } else if usage.remaining_percent < LOW_QUOTA_PERCENT {
        report.warn("quota", text, fix);
    } else {
        report.ok("quota", text);
    }
}

/// Asks the default model one question, and says what it answered.
async fn chat(client: &Client) -> Result<String, Error> {
    let no_default = || Error::Protocol("the catalogue has no default model".into());
    let model = client.model("Default").await?.ok_or_else(no_default)?.display_name;
    let prompt = Prompt { model, content: QUESTION.into(), ..Prompt::default() };
    let session = client.open_session().await?;
    let mut turn = client.turn(Protocol::default(), &session, &prompt).await?;
    let mut answer = String::new();
    let mut keep_text = |event: TurnEvent| {
        if let TurnEvent::Text(text) = event {
            answer.push_str(text);
        }
    };
    while turn.read(&mut keep_text).await? {}
    if answer.trim().is_empty() {
        return Err(Error::Protocol("the answer is empty".into()));
    }
    Ok(format!("{} answered {}", quoted(&prompt.model), quoted(answer.trim())))
}

fn fix(error: &Error, found: &FoundLogin) -> String {
    match (error, error.reason()) {
        (Error::Login(_), _) => found.fix.clone(),
        (_, Some(Reason::Blocked)) => "use another network, or set HTTPS_PROXY".into(),
        (_, Some(Reason::Outdated)) => "set TABBIT_VERSION to your browser's version".into(),
        (_, Some(Reason::RateLimited | Reason::Welcome)) => "wait some minutes".into(),
        (Error::Unreachable(_) | Error::Transport(_) | Error::Silence(_), _) => {
            format!("check that {} opens from this machine", found.login.origin)
        }
        _ => {
            "try again; if it lasts, `tabtape capture` and `tabtape diff` show what changed".into()
        }
    }
}
