//! Finds a model by the name that a client gives, and lists them for OpenAI's clients and
//! Anthropic's in one body.

use serde_json::{Value, json};

use super::Gateway;
use super::error::{Error, Kind};
use crate::model::Model;
use crate::tabbit::account::figure;
use crate::text::quoted;

/// How many real names the refusal of an unknown one suggests.
const SUGGESTED_NAMES: usize = 6;

impl Gateway {
    /// The model that `requested`, which may be an alias, stands for.
    pub(super) async fn model(&self, requested: &str) -> Result<Model, Error> {
        let name = self.config.aliases.resolve(requested);
        if let Some(model) = self.client.model(name).await? {
            return Ok(model);
        }
        let catalogue = self.client.catalogue().await?;
        let some = Vec::from_iter(shown_names(&catalogue).take(SUGGESTED_NAMES).map(quoted));
        let message = format!(
            "{} is not one of Tabbit's models, such as {}; GET /v1/models lists them all, and \
             `serve --alias` gives one another name",
            quoted(name),
            some.join(", ")
        );
        Err(Kind::UnknownModel.because(message).at("model"))
    }

    /// The body of `GET /v1/models`.
    pub(super) async fn list_models(&self) -> Result<Value, Error> {
        let aliases = &self.config.aliases;
        let catalogue = self.client.catalogue().await?;
        let mut ids = Vec::from_iter(shown_names(&catalogue));
        for other_name in ["Default"].into_iter().chain(aliases.names()) {
            if !ids.contains(&other_name) {
                ids.push(other_name);
            }
        }
        let listed = |id| Some(entry(id, Model::find(&catalogue, aliases.resolve(id))?));
        let data = Vec::from_iter(ids.into_iter().filter_map(listed));
        Ok(json!({
            "object": "list",
            "data": data,
            "first_id": data.first().map(|entry| &entry["id"]),
            "last_id": data.last().map(|entry| &entry["id"]),
            "has_more": false,
        }))
    }

    /// The body of `GET /v1/models/{id}`.
    pub(super) async fn describe_model(&self, id: &str) -> Result<Value, Error> {
        Ok(entry(id, &self.model(id).await?))
    }
}

fn shown_names(catalogue: &[Model]) -> impl Iterator<Item = &str> {
    let shown = catalogue.iter().filter(|model| model.hidden != Some(true));
    shown.map(|model| model.display_name.as_str())
}

/// `id` is the model's name or an alias of it. Tabbit's dates are not known to be dates of release.
fn entry(id: &str, model: &Model) -> Value {
    json!({
        "id": id,
        "object": "model",
        "created": 0,
        "owned_by": "tabbit",
        "type": "model",
        "display_name": model.display_name,
        "created_at": "1970-01-01T00:00:00Z",
        "lifecycle": "active",
        "multiplier": model.display_multiplier.as_ref().and_then(figure),
        "access_type": model.model_access_type,
    })
}
