//! `account`: the models, the quota and the check-in, each as a table and as JSON.

use std::fmt;

use serde::Serialize;

use super::selection::Selection;
use super::table::{self, cell};
use crate::tabbit::account::{CheckIn, CheckInOutcome, SceneResult, Usage, figure};
use crate::tabbit::{Client, Model};

/// Which figures to fetch.
#[derive(Clone, Copy, Debug)]
pub enum Query {
    Models,
    Usage,
    CheckIn,
}

/// What Tabbit said. `Display` gives the table.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Figures {
    Models { models: Vec<ModelRow> },
    Usage(Usage),
    CheckIn(CheckIn),
}

/// A model that the account can name.
#[derive(Debug, Serialize)]
pub struct ModelRow {
    name: String,
    access: Option<String>,
    /// The relative cost in quota. Zero is a value.
    multiplier: Option<f64>,
    images: Option<bool>,
    thinking: Option<bool>,
}

pub async fn fetch(query: Query, account: &Selection) -> anyhow::Result<Figures> {
    let settings = account.settings()?;
    let client = Client::new(settings.into_config()?);
    Ok(match query {
        Query::Models => {
            let catalogue = client.catalogue().await?;
            let shown = catalogue.iter().filter(|model| model.hidden != Some(true));
            Figures::Models { models: shown.map(ModelRow::from).collect() }
        }
        Query::Usage => Figures::Usage(client.usage().await?),
        Query::CheckIn => Figures::CheckIn(client.check_in().await?),
    })
}

impl From<&Model> for ModelRow {
    fn from(model: &Model) -> Self {
        Self {
            name: model.display_name.clone(),
            access: model.model_access_type.clone(),
            multiplier: model.display_multiplier.as_ref().and_then(figure),
            images: model.supports_images,
            thinking: model.support_thinking,
        }
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Models { models } => {
                // The name is last, where a wide script cannot push a column out of line.
                let headings = ["ACCESS", "MULTIPLIER", "IMAGES", "THINKING", "MODEL"];
                table::write(f, headings, models.iter().map(model_cells))
            }
            Self::Usage(usage) => {
                let headings = ["PLAN", "USED", "REMAINING", "RESETS ON", "RESETS IN"];
                table::write(f, headings, [usage_cells(usage)])
            }
            Self::CheckIn(CheckIn { date, scenes, .. }) => {
                let rows = scenes.iter().map(|scene| scene_cells(date.as_deref(), scene));
                table::write(f, ["SCENE", "DATE", "TOTAL DAYS", "RESULT"], rows)
            }
        }
    }
}

fn model_cells(model: &ModelRow) -> [String; 5] {
    let yes_no = |flag: Option<bool>| cell(flag.map(|flag| if flag { "yes" } else { "no" }));
    [
        cell(model.access.as_ref()),
        cell(model.multiplier.map(|times| format!("{times}x"))),
        yes_no(model.images),
        yes_no(model.thinking),
        cell(Some(&model.name)),
    ]
}

fn usage_cells(usage: &Usage) -> [String; 5] {
    [
        cell(usage.member_level.as_ref()),
        format!("{:.2}%", usage.used_percent),
        format!("{:.2}%", usage.remaining_percent),
        cell(usage.current_cycle_end.as_ref()),
        cell(usage.remaining_reset_hours.map(|hours| format!("{hours} h"))),
    ]
}

fn scene_cells(date: Option<&str>, scene: &SceneResult) -> [String; 4] {
    let result = match scene.outcome {
        CheckInOutcome::CheckedIn => "checked in",
        CheckInOutcome::AlreadyCheckedIn => "already checked in",
        CheckInOutcome::Closed => "check-in is closed",
        CheckInOutcome::NotOffered => scene.refusal.as_deref().unwrap_or("not offered"),
    };
    [scene.scene.into(), cell(date), cell(scene.total_days), cell(Some(result))]
}
