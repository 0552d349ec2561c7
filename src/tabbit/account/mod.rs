//! The account's own figures: who it is, what it has used, and its daily check-in.

mod check_in;

use serde::Serialize;
use serde_json::Value;

pub use self::check_in::{CheckIn, CheckInOutcome, SceneResult};
use super::{Call, Client, Error, Proof};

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
}

/// A number, which Tabbit often writes as text: `"28.50"`, `"0.00%"`.
pub fn figure(value: &Value) -> Option<f64> {
    let written = || value.as_str()?.trim().trim_end_matches('%').trim_end().parse().ok();
    value.as_f64().or_else(written).filter(|number| number.is_finite())
}
