//! `GET /v1/models`. One body serves OpenAI's clients and Anthropic's.

use serde_json::{Value, json};

use crate::gateway::Aliases;
use crate::gateway::error::{Error, Kind};
use crate::tabbit::Model;
use crate::text::quoted;

pub fn list(catalogue: &[Model], aliases: &Aliases) -> String {
    let shown = catalogue
        .iter()
        .filter(|model| model.hidden != Some(true))
        .map(|model| model.display_name.as_str());
    let mut ids = Vec::from_iter(shown);
    ids.extend(Vec::from_iter(aliases.names().filter(|alias| !ids.contains(alias))));
    let find = |id| catalogue.iter().find(|model| model.display_name == aliases.resolve(id));
    let data = Vec::from_iter(ids.into_iter().filter_map(|id| Some(entry(id, find(id)?))));
    let [first_id, last_id] =
        [data.first(), data.last()].map(|entry| entry.map(|entry| &entry["id"]));
    json!({
        "object": "list",
        "data": data,
        "first_id": first_id,
        "last_id": last_id,
        "has_more": false,
    })
    .to_string()
}

/// `id` is the model's name or an alias of it. Tabbit's dates are not known to be dates of release.
pub fn entry(id: &str, model: &Model) -> Value {
    json!({
        "id": id, "object": "model", "created": 0, "owned_by": "tabbit",
        "type": "model", "display_name": model.display_name,
        "created_at": "1970-01-01T00:00:00Z", "lifecycle": "active",
    })
}

pub fn unknown(name: &str) -> Error {
    let advice = "GET /v1/models lists them, and `serve --alias` gives one another name";
    Kind::UnknownModel
        .because(format!("{} is not one of Tabbit's models; {advice}", quoted(name)))
        .at("model")
}
