//! The models that Tabbit offers.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::{Call, Client, Error, Model, Proof};

/// A catalogue this young is trusted even when it lacks the model that a caller names.
const RECHECK_AFTER: Duration = Duration::from_secs(30);

impl Client {
    /// The chat models, hidden ones included. Only a catalogue that was fetched is ever returned.
    pub async fn catalogue(&self) -> Result<Arc<[Model]>, Error> {
        self.catalogue_if(|_, _| true).await
    }

    /// The model that [`Model::find`] finds. Tabbit would answer any other name with some other
    /// model.
    pub async fn model(&self, name: &str) -> Result<Option<Model>, Error> {
        let useful =
            |models: &[Model], age| Model::find(models, name).is_some() || age < RECHECK_AFTER;
        Ok(Model::find(&self.catalogue_if(useful).await?, name).cloned())
    }

    pub(super) async fn catalogue_if(
        &self,
        useful: impl FnOnce(&[Model], Duration) -> bool,
    ) -> Result<Arc<[Model]>, Error> {
        #[derive(Deserialize)]
        struct Catalogue {
            models: Vec<Model>,
        }
        let fetch = async {
            let call = Call::get("/proxy/v1/model_config/models?a=0&scene=chat", Proof::Signature);
            let Catalogue { models } = Box::pin(self.json(&call)).await?;
            if models.is_empty() {
                return Err(Error::Protocol("the catalogue lists no models".into()));
            }
            Ok(models.into())
        };
        let usable =
            |models: &Arc<[Model]>, age| age < self.0.config.cache_life && useful(models, age);
        self.0.catalogue.get(&self.login().await?.origin, usable, fetch).await
    }
}
