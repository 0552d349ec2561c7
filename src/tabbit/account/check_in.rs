//! The daily check-in, whose scenes are claimed one by one.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::figure;
use crate::tabbit::{Call, Client, Error, Proof, sign};

const PATH: &str = "/api/commerce/activity/v1/sign-in";
/// Some sources claim this scene, and one reports that Tabbit refuses all but the other.
const DAILY: &str = "daily_sign_in";
/// The scene that every source agrees on.
const PET: &str = "desktop_pet";

/// How a check-in came out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CheckIn {
    /// The best outcome among the scenes.
    pub outcome: CheckInOutcome,
    /// Today by Tabbit's clock, which is the one that counts.
    pub date: Option<String>,
    /// The most days that any scene has.
    pub total_days: Option<u64>,
    pub scenes: Vec<SceneResult>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SceneResult {
    pub scene: &'static str,
    pub outcome: CheckInOutcome,
    pub total_days: Option<u64>,
    /// Why Tabbit refused the scene, if it did.
    pub refusal: Option<String>,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckInOutcome {
    CheckedIn,
    AlreadyCheckedIn,
    /// Tabbit is not taking check-ins.
    Closed,
    /// Tabbit refused the scene, or left it out of the status.
    NotOffered,
}

#[derive(Deserialize)]
struct Status {
    sign_in_date: Option<String>,
    results: Vec<SceneStatus>,
}

#[derive(Deserialize)]
struct SceneStatus {
    scene_code: String,
    activity_open: Option<bool>,
    signed_today: bool,
    #[serde(default)]
    total_signed_days: Value,
}

impl Client {
    /// Claims each scene that is open and not yet signed. Only a later status counts as success.
    pub async fn check_in(&self) -> Result<CheckIn, Error> {
        let mut scenes = Vec::new();
        let mut date = None;
        for scene in [DAILY, PET] {
            match self.check_in_to(scene).await {
                Ok((result, today)) => {
                    scenes.push(result);
                    date = today.or(date);
                }
                Err(Error::Refused(refusal)) if scene == DAILY => scenes.push(SceneResult {
                    refusal: Some(refusal.to_string()),
                    ..SceneResult::not_offered(scene)
                }),
                Err(error) => return Err(error),
            }
        }
        let best = scenes.iter().map(|scene| scene.outcome).min();
        let Some(outcome) = best.filter(|best| *best != CheckInOutcome::NotOffered) else {
            return Err(Error::Protocol(format!("the check-in status lacks `{PET}`")));
        };
        let total_days = scenes.iter().filter_map(|scene| scene.total_days).max();
        Ok(CheckIn { outcome, date, total_days, scenes })
    }

    /// The scene's result, and Tabbit's date.
    async fn check_in_to(
        &self,
        scene: &'static str,
    ) -> Result<(SceneResult, Option<String>), Error> {
        let before = self.check_in_status(scene).await?;
        if let Some(settled) = before.settled(scene) {
            return Ok((settled, before.sign_in_date));
        }
        let claim = json!({ "request_no": sign::random_uuid(), "scene_codes": [scene] });
        let claimed = self.send(&Call::post(PATH, Proof::Cookie, &claim)).await;
        // A claim whose reply was lost may have counted all the same.
        let after = self.check_in_status(scene).await;
        if let Ok(after) = &after
            && let Some(settled) = after.settled(scene)
            && settled.outcome == CheckInOutcome::AlreadyCheckedIn
        {
            let result = SceneResult { outcome: CheckInOutcome::CheckedIn, ..settled };
            return Ok((result, after.sign_in_date.clone()));
        }
        claimed?;
        after?;
        Err(Error::Protocol(format!("`{scene}` was claimed, but its status does not show it")))
    }

    async fn check_in_status(&self, scene: &str) -> Result<Status, Error> {
        self.json(&Call::get(format!("{PATH}/status?scene_codes={scene}"), Proof::Cookie)).await
    }
}

impl Status {
    /// Why there is nothing to claim today, or `None` if there is something.
    fn settled(&self, scene: &'static str) -> Option<SceneResult> {
        let Some(status) = self.results.iter().find(|status| status.scene_code == scene) else {
            return Some(SceneResult::not_offered(scene));
        };
        let outcome = match status {
            SceneStatus { signed_today: true, .. } => CheckInOutcome::AlreadyCheckedIn,
            SceneStatus { activity_open: Some(false), .. } => CheckInOutcome::Closed,
            _ => return None,
        };
        let total_days = figure(&status.total_signed_days).map(|days| days as u64);
        Some(SceneResult { scene, outcome, total_days, refusal: None })
    }
}

impl SceneResult {
    fn not_offered(scene: &'static str) -> Self {
        Self { scene, outcome: CheckInOutcome::NotOffered, total_days: None, refusal: None }
    }
}
