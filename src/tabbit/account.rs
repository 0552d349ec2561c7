//! The account's own figures.

use serde::Deserialize;

use super::{Call, Client, Error, Proof};

/// How much of the current cycle's quota is spent.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Usage {
    usage_percentage: String,
    /// The day on which the quota resets, as Tabbit writes it.
    pub current_cycle_end: Option<String>,
}

impl Usage {
    /// Whether nothing is left.
    pub fn is_spent(&self) -> bool {
        self.usage_percentage.trim_end_matches('%').parse().is_ok_and(|used: f64| used >= 100.0)
    }
}

impl Client {
    pub async fn usage(&self) -> Result<Usage, Error> {
        let user = self.login().await?.cookie.claims().sub.unwrap_or_default();
        let query = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("user_id", &user)
            .finish();
        self.json(&Call::get(format!("/api/commerce/quota/v1/usage?{query}"), Proof::Fingerprint))
            .await
    }
}
