//! `account`: the models, the quota and the check-in, each as a table and as JSON.

use std::fmt;

use serde::Serialize;

use super::settings::Selection;
use crate::tabbit::account::{CheckIn, CheckInOutcome, Usage, figure};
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
    Models { models: Vec<Offer> },
    Usage(Usage),
    CheckIn(CheckIn),
}

/// A model that the account can name.
#[derive(Debug, Serialize)]
pub struct Offer {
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
            Figures::Models { models: shown.map(Offer::from).collect() }
        }
        Query::Usage => Figures::Usage(client.usage().await?),
        Query::CheckIn => Figures::CheckIn(client.check_in().await?),
    })
}

impl From<&Model> for Offer {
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
                let yes_no =
                    |flag: Option<bool>| cell(flag.map(|it| if it { "yes" } else { "no" }));
                let rows = models.iter().map(|model| {
                    let multiplier = cell(model.multiplier.map(|times| format!("{times}x")));
                    let (images, thinking) = (yes_no(model.images), yes_no(model.thinking));
                    [
                        cell(model.access.as_ref()),
                        multiplier,
                        images,
                        thinking,
                        cell(Some(&model.name)),
                    ]
                });
                // The name is last, where a wide script cannot push a column out of line.
                table(f, ["ACCESS", "MULTIPLIER", "IMAGES", "THINKING", "MODEL"], rows)
            }
            Self::Usage(usage) => {
                let row = [
                    cell(usage.member_level.as_ref()),
                    format!("{:.2}%", usage.used_percent),
                    format!("{:.2}%", usage.remaining_percent),
                    cell(usage.current_cycle_end.as_ref()),
                    cell(usage.remaining_reset_hours.map(|hours| format!("{hours} h"))),
                ];
                table(f, ["PLAN", "USED", "REMAINING", "RESETS ON", "RESETS IN"], [row])
            }
            Self::CheckIn(CheckIn { outcome, date, total_days }) => {
                let outcome = match outcome {
                    CheckInOutcome::CheckedIn => "checked in",
                    CheckInOutcome::AlreadyCheckedIn => "already checked in",
                    CheckInOutcome::Closed => "check-in is closed",
                };
                let row = [cell(date.as_ref()), cell(*total_days), outcome.into()];
                table(f, ["DATE", "TOTAL DAYS", "RESULT"], [row])
            }
        }
    }
}

/// Tabbit's text stays text: a control character in it would be a command to the terminal.
fn cell(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string().replace(char::is_control, " "))
}

fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default().min(60)
    });
    rows.iter().try_for_each(|row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(f, "{}", cells.collect::<String>().trim_end())
    })
}
