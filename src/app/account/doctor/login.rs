//! Finds the login that the other commands would use.

use super::report::{MEND_VARIABLE, Report};
use crate::app::account::browser::Browser;
use crate::app::account::profile::{NewerFormat, Profile};
use crate::app::account::selection::Selection;
use crate::app::account::settings::{self, COOKIE};
use crate::tabbit::Login;

/// A login, and how it comes to be replaced.
pub struct FoundLogin {
    pub login: Login,
    pub browser: Option<Browser>,
    /// What the user does to get a new one.
    pub fix: String,
}

pub fn find_login(
    account: &Selection,
    profile: &Profile,
    report: &mut Report,
) -> Option<FoundLogin> {
    let version = report.need("version", settings::version(), MEND_VARIABLE)?;
    let service = report.need("region", account.service(), MEND_VARIABLE)?;
    if let Some(login) = report.need("login", account.environment_login(), MEND_VARIABLE)? {
        report.ok("login", format_args!("{COOKIE}, for {}; the profile is not used", login.origin));
        return Some(FoundLogin {
            login,
            browser: None,
            fix: format!("set {COOKIE} to a fresh cookie"),
        });
    }

    let fix = format!("run {}", profile.command("login"));
    let loaded = profile.load();
    let is_newer = loaded.as_ref().is_err_and(anyhow::Error::is::<NewerFormat>);
    let mend =
        if is_newer { "upgrade tabtape".into() } else { format!("correct the file, or {fix}") };
    let stored = report.need("login", loaded, mend)?;
    let none = || format!("there is none in {}", profile.login_path().display());
    let stored = report.need("login", stored.ok_or_else(none), &fix)?;

    let text = format!("the profile `{}`, for {}", profile.name, stored.service.origin());
    if let Some(service) = service.filter(|service| *service != stored.service) {
        let text = format!("{text}, cannot be used for {}", service.origin());
        report.problem(
            "login",
            text,
            "drop --upstream and TABBIT_REGION, or use another --profile",
        );
        return None;
    }
    report.ok("login", text);
    Some(FoundLogin { login: stored.login(version.as_ref()), browser: stored.browser, fix })
}
