//! The account's own figures: who it is, what it has used, and its daily check-in.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, Client, Error, Proof, sign};

const CHECK_IN: &str = "/api/commerce/activity/v1/sign-in";
/// The one check-in that every source agrees on.
const SCENE: &str = "desktop_pet";

/// How much of the current cycle's quota is spent.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Usage {
    /// `free`, `standard` or `pro`.
    pub member_level: Option<String>,
    pub used_percent: f64,
    pub remaining_percent: f64,
    /// The day on which the cycle began, as Tabbit writes it.
    pub current_cycle_start: Option<String>,
    /// The day on which the quota resets, as Tabbit writes it.
    pub current_cycle_end: Option<String>,
    pub remaining_reset_hours: Option<f64>,
}

impl Usage {
    /// Whether nothing is left.
    pub fn is_spent(&self) -> bool {
        self.used_percent >= 100.0
    }
}

/// How a check-in came out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CheckIn {
    pub outcome: CheckInOutcome,
    /// Today by Tabbit's clock, which is the one that counts.
    pub date: Option<String>,
    pub total_days: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckInOutcome {
    CheckedIn,
    AlreadyCheckedIn,
    /// Tabbit is not taking check-ins.
    Closed,
}

impl Client {
    /// The account's id. This tests a login; the catalogue cannot, as it answers anyone.
    pub async fn account_id(&self) -> Result<String, Error> {
        let reply: Value = self.json(&Call::get("/api/v0/user/base-info", Proof::Cookie)).await?;
        let id = reply["user_info"]["id"].as_str().filter(|_| reply["success"] != false);
        id.map(Into::into).ok_or_else(|| Error::Protocol("the login check names no account".into()))
    }

    pub async fn usage(&self) -> Result<Usage, Error> {
        let user = match self.login().await?.cookie.claims().sub {
            Some(user) => user,
            None => self.account_id().await?,
        };
        let user: String = url::form_urlencoded::byte_serialize(user.as_bytes()).collect();
        let path = format!("/api/commerce/quota/v1/usage?user_id={user}");
        let reply: Value = self.json(&Call::get(path, Proof::Fingerprint)).await?;

        let used_percent = figure(&reply["usage_percentage"]).ok_or_else(|| {
            Error::Protocol("the usage has no readable `usage_percentage`".into())
        })?;
        let text = |field: &str| reply[field].as_str().map(String::from);
        Ok(Usage {
            member_level: text("member_level"),
            used_percent,
            // Rounded, so that 100 - 99.9 does not come out as 0.0999….
            remaining_percent: ((100.0 - used_percent).max(0.0) * 100.0).round() / 100.0,
            current_cycle_start: text("current_cycle_start"),
            current_cycle_end: text("current_cycle_end"),
            remaining_reset_hours: figure(&reply["remaining_reset_hours"]),
        })
    }

    /// Checks in, unless today's is done. Only the status read afterwards counts as success.
    pub async fn check_in(&self) -> Result<CheckIn, Error> {
        if let Some(settled) = self.check_in_status().await? {
            return Ok(settled);
        }
        let claim = json!({ "request_no": sign::random_uuid(), "scene_codes": [SCENE] });
        let claimed = self.send(&Call::post(CHECK_IN, Proof::Cookie, &claim)).await;
        // A claim whose reply was lost may have counted all the same.
        match (self.check_in_status().await, claimed) {
            (Ok(Some(status)), _) if status.outcome == CheckInOutcome::AlreadyCheckedIn => {
                Ok(CheckIn { outcome: CheckInOutcome::CheckedIn, ..status })
            }
            (_, Err(error)) | (Err(error), _) => Err(error),
            _ => Err(Error::Protocol(
                "the check-in was taken, but its status does not show it".into(),
            )),
        }
    }

    /// Why there is nothing to claim today, or `None` if there is something.
    async fn check_in_status(&self) -> Result<Option<CheckIn>, Error> {
        #[derive(Deserialize)]
        struct Status {
            sign_in_date: Option<String>,
            results: Vec<Scene>,
        }
        #[derive(Deserialize)]
        struct Scene {
            scene_code: String,
            activity_open: Option<bool>,
            signed_today: bool,
            #[serde(default)]
            total_signed_days: Value,
        }

        let call = Call::get(format!("{CHECK_IN}/status?scene_codes={SCENE}"), Proof::Cookie);
        let Status { sign_in_date: date, results } = self.json(&call).await?;
        let scene = results.into_iter().find(|scene| scene.scene_code == SCENE);
        let scene =
            scene.ok_or_else(|| Error::Protocol(format!("the check-in status lacks `{SCENE}`")))?;
        let outcome = match scene {
            Scene { signed_today: true, .. } => CheckInOutcome::AlreadyCheckedIn,
            Scene { activity_open: Some(false), .. } => CheckInOutcome::Closed,
            _ => return Ok(None),
        };
        let total_days = figure(&scene.total_signed_days).map(|days| days as u64);
        Ok(Some(CheckIn { outcome, date, total_days }))
    }
}

/// A number, which Tabbit often writes as text: `"28.50"`, `"0.00%"`.
pub fn figure(value: &Value) -> Option<f64> {
    let written = || value.as_str()?.trim().trim_end_matches('%').trim_end().parse().ok();
    value.as_f64().or_else(written).filter(|number| number.is_finite())
}
