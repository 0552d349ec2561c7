//! The checks of Brain's set-up, and of the gateway as Brain would meet it.

use std::time::Duration;

use secrecy::SecretString;

use super::options::Options;
use super::report::{MEND_VARIABLE, Report};
use crate::app::account::settings::key_in;
use crate::app::brain;
use crate::brain::gateway::{Error, Gateway};
use crate::brain::settings::Settings;
use crate::brain::store;

const GATEWAY_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn check(options: &Options, report: &mut Report) {
    let settings = check_settings(options, report);
    let history = brain::folder().and_then(|folder| Ok(store::inspect(&folder)?));
    report.need("brain", history, "upgrade tabtape, or move the file away to start afresh");
    let gateway = report.need("brain", brain::gateway(), MEND_VARIABLE);
    let (Some(settings), Some(gateway)) = (settings, gateway) else { return };

    report.ok("brain", format_args!("asks {:?} at {}", settings.model, gateway.endpoint()));
    if settings.gateway.auto_start && gateway.local_address().is_none() {
        let fix = "set TABBIT_GATEWAY_URL to plain HTTP on loopback, or turn `auto_start` off";
        report.problem("brain", "a gateway cannot be started at that address", fix);
    }
    if options.online {
        check_gateway(options, &settings, &gateway, report).await;
    }
}

fn check_settings(options: &Options, report: &mut Report) -> Option<Settings> {
    let path =
        report.need("brain", brain::settings_path(options.config.clone()), "correct --config")?;
    let settings = report.need("brain", Settings::load(&path), "correct the file, or delete it")?;
    let source = if path.exists() { "settings from" } else { "default settings, with no" };
    report.ok("brain", format_args!("{source} {}", path.display()));

    let variable = &settings.api_key_env;
    if *variable != Settings::default().api_key_env && !matches!(key_in(variable), Ok(Some(_))) {
        let text = "the variable that `api_key_env` names holds no key here";
        report.warn("brain", text, "set it where the MCP host runs, or the profile's key is used");
    }
    if settings.gateway.warm_up && !settings.gateway.auto_start {
        report.warn("brain", "`warm_up` does nothing by itself", "turn `auto_start` on too");
    }
    if let Some(file) = &settings.diagnostics
        && std::path::absolute(file).is_ok_and(|file| !file.with_file_name("").is_dir())
    {
        report.warn("brain", format_args!("{} has no folder", file.display()), "create the folder");
    }
    Some(settings)
}

async fn check_gateway(
    options: &Options,
    settings: &Settings,
    gateway: &Gateway,
    report: &mut Report,
) {
    let offered = match gateway.models(&key(options, settings), GATEWAY_TIMEOUT).await {
        Ok(offered) => offered,
        Err(Error::Unreachable { url, .. }) => {
            let text = format!("nothing answers at {url}");
            let fix = "run `tabtape serve`";
            if !options.models.is_empty() {
                report.problem("gateway", text, fix);
            } else if settings.gateway.auto_start {
                report.ok("gateway", format_args!("{text}; Brain will start it"));
            } else {
                report.warn("gateway", text, fix);
            }
            return;
        }
        Err(error) => {
            let fix =
                "give Brain the gateway's key or --profile; if it has them, see the gateway's log";
            return report.problem("gateway", error, fix);
        }
    };
    report.ok("gateway", format_args!("it takes Brain's key, and offers {} models", offered.len()));
    for model in [&settings.model].into_iter().chain(&options.models) {
        if offered.contains(model) {
            report.ok("model", format_args!("{model:?} is offered"));
        } else {
            let fix = "use a name exactly as `tabtape account models` shows it";
            report.problem("model", format_args!("{model:?} is not offered"), fix);
        }
    }
}

/// The key that Brain would present. Where Brain would first generate one, any wrong key stands in.
fn key(options: &Options, settings: &Settings) -> SecretString {
    let kept = || options.account.profile().ok()?.key().ok()?;
    key_in(&settings.api_key_env)
        .ok()
        .flatten()
        .or_else(kept)
        .unwrap_or_else(|| "no-key-yet".into())
}
