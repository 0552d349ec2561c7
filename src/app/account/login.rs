//! `login`: takes a cookie, decides the one origin that may see it, checks it there, and stores it.

use std::fmt;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, bail};

use super::browser::Browser;
use super::paste::Pasted;
use super::profile::{NewerFormat, Profile, StoredLogin};
use super::selection::Selection;
use super::service::Service;
use super::{input, renewal, settings, verify};
use crate::platform::signal;
use crate::tabbit::{Login, Region};

const NO_REGION: &str = "the region is never guessed: pass --region cn (web.tabbit.com) or \
                         --region intl (web.tabbit.ai)";

/// The flags of `login`.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Where the account lives. A curl command, a HAR file or the profile's last login tells too
    #[arg(long, ignore_case = true)]
    pub region: Option<Region>,
    /// Read the Cookie header, token, curl command or HAR from a file
    #[arg(long, value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Take the login from your own browser, and renew it from there
    #[arg(long, conflicts_with = "file")]
    pub browser: bool,
    /// The --remote-debugging-port that you start the browser with
    #[arg(long, value_name = "PORT", requires = "browser")]
    pub cdp_port: Option<u16>,
    #[command(flatten)]
    pub account: Selection,
}

/// A login that was checked and stored.
pub struct LoggedIn {
    profile: Profile,
    stored: StoredLogin,
    replaced_account: bool,
}

/// A login that is yet to be checked.
struct UncheckedLogin {
    service: Service,
    pasted: Pasted,
    browser: Option<Browser>,
    /// Keeps other processes from changing the profile meanwhile.
    lock: File,
}

/// Nothing is stored unless Tabbit accepts the login.
pub async fn run(options: Options) -> anyhow::Result<LoggedIn> {
    // Ending by a signal's default action would leave a headless browser running, or the terminal
    // without its echo.
    signal::shutdown()?.run_until_cancelled(log_in(options)).await.context("interrupted")?
}

async fn log_in(options: Options) -> anyhow::Result<LoggedIn> {
    let profile = options.account.profile()?;
    let asked = match (&options.account.upstream, options.region) {
        (None, Some(region)) => Some(Service::Region(region)),
        _ => options.account.service()?,
    };
    let previous = match profile.load() {
        Err(error) if error.is::<NewerFormat>() => return Err(error),
        // Logging in again is how a damaged profile is mended.
        loaded => loaded.unwrap_or_default(),
    };
    let last_service = previous.as_ref().map(|previous| previous.service.clone());

    let UncheckedLogin { service, pasted, browser, lock: _lock } = if options.browser {
        let service = asked.or(last_service).context(NO_REGION)?;
        from_browser(service, options.cdp_port, previous.as_ref(), &profile).await?
    } else {
        let (service, pasted) = choose(input::read(options.file).await?, asked, last_service)?;
        UncheckedLogin { service, pasted, browser: None, lock: profile.lock().await? }
    };

    let same_service = previous.as_ref().filter(|previous| previous.service == service);
    let version = pasted.version.or_else(|| same_service?.version.clone());
    let login = Login {
        origin: service.origin(),
        cookie: pasted.cookie.clone(),
        version: settings::version()?.or(version.clone()).unwrap_or_default(),
    };
    let advice = if pasted.cookie.is_token_alone() {
        "paste the whole Cookie header, since a token alone may be refused; \
         or check the region, sign in there, and try again"
    } else {
        "check the region, sign in there, and try again"
    };
    let account = verify::account_id(login, advice).await.with_context(|| {
        format!("{} did not confirm the login, so it was not stored", service.origin())
    })?;
    let stored = StoredLogin { service, account, cookie: pasted.cookie, version, browser };
    profile.save(&stored)?;
    let replaced_account = previous.is_some_and(|previous| previous.account != stored.account);
    Ok(LoggedIn { profile, stored, replaced_account })
}

async fn from_browser(
    service: Service,
    cdp_port: Option<u16>,
    previous: Option<&StoredLogin>,
    profile: &Profile,
) -> anyhow::Result<UncheckedLogin> {
    let origin = service.origin();
    // Another service's login came from another edition of the browser.
    let same_service = previous.filter(|previous| previous.service == service);
    let known = same_service.and_then(|previous| previous.browser.clone()).unwrap_or_default();
    let known = known.without_other_edition(origin.region());
    let browser = Browser { cdp_port: cdp_port.or(known.cdp_port), ..known };
    let browser = browser.located(origin.region());
    // A renewal may have a headless browser on the same folder just now.
    let lock = profile.lock().await?;
    let (cookie, version) = renewal::read_browser(&browser, &origin, None).await?;
    let pasted = Pasted { origin: None, cookie, version };
    Ok(UncheckedLogin { service, pasted, browser: Some(browser), lock })
}

/// The login to use, and its service.
///
/// Another origin's `token` cookie is never sent to Tabbit. Unless the user has `asked` for a
/// service, a cookie goes only to Tabbit or to the one that the profile used `last`.
fn choose(
    mut found: Vec<Pasted>,
    asked: Option<Service>,
    last: Option<Service>,
) -> anyhow::Result<(Service, Pasted)> {
    if let Some(bare) = found.pop_if(|pasted| pasted.origin.is_none()) {
        return Ok((asked.or(last).context(NO_REGION)?, bare));
    }
    let with_service = |pasted: Pasted| Some((Service::from(pasted.origin.clone()?), pasted));
    let mut found: Vec<_> = found.into_iter().filter_map(with_service).collect();
    if let Some(exact) = found.iter().position(|(service, _)| Some(service) == asked.as_ref()) {
        return Ok(found.swap_remove(exact));
    }
    let mut origins: Vec<_> =
        found.iter().map(|(service, _)| service.origin().to_string()).collect();
    origins.sort();
    let origins = origins.join(" and ");

    found.retain(|(service, _)| {
        matches!(service, Service::Region(_)) || (asked.is_none() && Some(service) == last.as_ref())
    });
    match (found.pop(), found.is_empty(), asked) {
        (Some(only), true, None) => Ok(only),
        // The user has put something, a recording proxy perhaps, in front of Tabbit.
        (Some((_, only)), true, Some(proxy @ Service::Upstream(_))) => Ok((proxy, only)),
        (.., Some(service)) => bail!("the login is for {origins}, not for {}", service.origin()),
        (Some(_), ..) => bail!("there are logins for {origins}; choose one with --region"),
        (None, ..) => {
            bail!("the login is for {origins}, not Tabbit; if you mean that, pass --upstream")
        }
    }
}

impl fmt::Display for LoggedIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { profile, stored, replaced_account } = self;
        writeln!(
            f,
            "Logged in at {}, as the profile `{}`.",
            stored.service.origin(),
            profile.name
        )?;
        if *replaced_account {
            writeln!(f, "This replaces the login of a different account.")?;
        }
        if stored.browser.is_some() {
            writeln!(f, "It renews itself from the browser.")?;
        } else if let Some(end) = renewal::expiry(&stored.cookie) {
            writeln!(f, "It expires at {end}; log in again then.")?;
        }
        if settings::variable(settings::COOKIE).is_some() {
            writeln!(
                f,
                "{} is set, and is used instead unless you pass --profile.",
                settings::COOKIE
            )?;
        }
        writeln!(
            f,
            "Next, run {}. One that is running uses this login now.",
            profile.command("serve")
        )?;
        writeln!(
            f,
            "For a coding agent, also run {}: it measures what a model reads and recalls, \
             which saves chats.",
            profile.command("account probe")
        )
    }
}
