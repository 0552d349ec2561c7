//! The checks of the login, the browser that renews it, and the gateway's key.

use std::path::Path;

use chrono::{TimeDelta, Utc};

use super::login::{FoundLogin, find_login};
use super::online;
use super::options::Options;
use super::report::{MEND_VARIABLE, Report};
use crate::app::account::browser::Browser;
use crate::app::account::profile::Profile;
use crate::app::account::renewal;
use crate::app::account::settings::{self, API_KEY};
use crate::platform::files;

/// A login that cannot renew itself gets a warning this long before it ends.
const NOTICE: TimeDelta = TimeDelta::days(1);

pub async fn check(options: &Options, report: &mut Report) {
    let Some(profile) = report.need("profile", options.account.profile(), "set TABTAPE_HOME")
    else {
        return;
    };
    if let Some(found) = find_login(&options.account, &profile, report) {
        report.ok(
            "version",
            format_args!("{}; after a 493, set TABBIT_VERSION", found.login.version),
        );
        check_expiry(&found, report);
        if let Some(browser) = &found.browser {
            check_browser(&browser.located(found.login.origin.region()), report);
        }
        if options.online {
            online::check(found, options, report).await;
        }
    }
    check_key(&profile, report);
    for path in [profile.login_path(), profile.key_path()] {
        check_privacy(&path, report);
    }
}

fn check_expiry(FoundLogin { login, browser, fix }: &FoundLogin, report: &mut Report) {
    let Some(end) = renewal::expiry(&login.cookie) else {
        return report.ok("token", "it does not say when it expires");
    };
    let left = end - Utc::now();
    let has_ended = left <= TimeDelta::zero();
    let text = format!("{} at {end}", if has_ended { "expired" } else { "expires" });
    match browser {
        Some(_) => report.ok("token", format_args!("{text}; the browser renews it")),
        None if has_ended => report.problem("token", text, fix),
        None if left < NOTICE => report.warn("token", text, fix),
        None => report.ok("token", text),
    }
}

fn check_browser(browser: &Browser, report: &mut Report) {
    let port = browser.cdp_port.or_else(|| Some(browser.active_port()?.0));
    match (browser.startable(), port) {
        (Ok((program, folder)), _) => {
            report.ok("browser", format_args!("{} on {}", program.display(), folder.display()));
        }
        (Err(_), Some(port)) => {
            report.ok("browser", format_args!("read on port {port} while it is open"))
        }
        (Err(obstacle), None) => {
            let text = format!("a renewal would fail: {obstacle}");
            report.warn("browser", text, obstacle.fix());
        }
    }
}

fn check_key(profile: &Profile, report: &mut Report) {
    let Some(given) = report.need("key", settings::key_in(API_KEY), MEND_VARIABLE) else { return };
    if given.is_some() {
        report.ok("key", format_args!("clients present {API_KEY}"));
    } else if report.need("key", profile.key(), "delete the file").is_some() {
        report.ok("key", format_args!("clients present what {} prints", profile.command("key")));
    }
}

fn check_privacy(path: &Path, report: &mut Report) {
    if files::is_exposed(path) {
        let text = format!("other users have access to {}", path.display());
        report.problem("permissions", text, "run `chmod 600` on it");
    }
}
