//! Takes a login from the user's browser: the first one, and each that replaces it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use tokio::sync::Mutex;

use super::browser::{self, Browser, Obstacle, Page};
use super::profile::{Profile, StoredLogin};
use super::verify;
use crate::tabbit::{Cookie, Origin, Version};

/// How long a failed renewal stands, so that a client's retries do not each start a browser.
const RETRY_AFTER: Duration = Duration::from_secs(30);
/// A token this close to its end is renewed before it is used.
const EXPIRY_MARGIN: TimeDelta = TimeDelta::seconds(60);
/// Tabbit's pages can ask the browser for its version. In any other browser this throws.
const VERSION_SCRIPT: &str = "Promise.race([
    chrome.tabInstance.getDeviceInfo().then(device => device.tabbitVersion),
    new Promise(giveUp => setTimeout(giveUp, 2000)),
])";

/// When the cookie's token says that it expires.
pub fn expiry(cookie: &Cookie) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp(cookie.claims().exp?, 0)
}

/// Whether the cookie's token has expired, or is about to.
pub fn is_expiring(cookie: &Cookie) -> bool {
    expiry(cookie).is_some_and(|end| end <= Utc::now() + EXPIRY_MARGIN)
}

/// The browser's cookie for `origin`, which must differ from `stale`, and its version if it tells.
pub async fn read_browser(
    browser: &Browser,
    origin: &Origin,
    stale: Option<&Cookie>,
) -> anyhow::Result<(Cookie, Option<Version>)> {
    let fresh = |header: &str| {
        let cookie = header.parse::<Cookie>().ok();
        cookie.filter(|cookie| stale.is_none_or(|stale| stale.token() != cookie.token()))
    };
    let is_wanted = |header: &str| fresh(header).is_some_and(|cookie| !is_expiring(&cookie));
    let page = Page { url: origin.url(), is_wanted: &is_wanted, script: VERSION_SCRIPT };
    let found = browser.visit(&page).await?;
    let cookie = fresh(&found.cookies).with_context(|| {
        format!("the browser has no current login for {origin}; open it and sign in there")
    })?;
    Ok((cookie, found.value.and_then(|version| version.parse().ok())))
}

/// Renews one profile, one renewal at a time.
pub struct Renewer {
    profile: Profile,
    last_failure: Mutex<Option<Failure>>,
}

struct Failure {
    cookie: Cookie,
    at: Instant,
    why: String,
}

impl Renewer {
    pub fn new(profile: Profile) -> Arc<Self> {
        Arc::new(Self { profile, last_failure: Mutex::default() })
    }

    /// Succeeds once the profile holds a cookie other than `stale`. A failure leaves it untouched.
    pub async fn replace(self: &Arc<Self>, stale: &Cookie) -> anyhow::Result<()> {
        let renewer = self.clone();
        let stale = stale.clone();
        // As a task it runs to its end even if the request that needed it goes away.
        tokio::spawn(async move { renewer.replace_in_turn(stale).await }).await?
    }

    async fn replace_in_turn(&self, stale: Cookie) -> anyhow::Result<()> {
        let mut last_failure = self.last_failure.lock().await;
        let _other_processes = self.profile.lock().await?;
        let Some(stored) = self.profile.load()?.filter(|stored| stored.cookie == stale) else {
            return Ok(());
        };
        if let Some(Failure { cookie, at, why }) = &*last_failure
            && *cookie == stale
            && at.elapsed() < RETRY_AFTER
        {
            bail!("{why}");
        }
        let Err(error) = self.renew(stored).await else {
            tracing::info!("renewed the profile `{}` from the browser", self.profile.name);
            return Ok(());
        };
        // Seeing that the browser is open costs nothing, and the user may quit it at any moment.
        if !matches!(error.downcast_ref(), Some(browser::Error::Cannot(Obstacle::OpenWithoutCdp))) {
            let why = format!("{error:#}");
            *last_failure = Some(Failure { cookie: stale, at: Instant::now(), why });
        }
        Err(error)
    }

    async fn renew(&self, old: StoredLogin) -> anyhow::Result<()> {
        let browser = old.browser.as_ref().context("the login was not made from a browser")?;
        let origin = old.service.origin();
        let browser = browser.located(origin.region());
        let (cookie, version) = read_browser(&browser, &origin, Some(&old.cookie)).await?;
        let new = StoredLogin { cookie, version: version.or(old.version), ..old };
        let account = verify::account_id(new.login(None), "open the browser and sign in").await?;
        ensure!(account == new.account, "the browser is signed in to a different account");
        self.profile.save(&new)
    }
}
