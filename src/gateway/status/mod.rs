//! The status page, and the routes that it reads.
//!
//! The page's own files hold nothing of the account, so they need no key. Everything else does.

mod activity;
mod totals;

use bytes::Bytes;
use chrono::DateTime;
use http::header::{self, HeaderValue};
use http::request::Parts;
use http::{Method, Response};
use serde::Serialize;
use serde_json::{Value, json};

pub(super) use self::activity::Activity;
pub use self::totals::{Summary, Totals};
use super::outlet::Body;
use super::{Error, Gateway, Kind};
use crate::tabbit::account::figure;

/// The page loads nothing from elsewhere, and no other page may frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

#[derive(Clone, Copy)]
pub(super) enum Route {
    File {
        content_type: &'static str,
        text: &'static str,
    },
    /// What the gateway knows by itself.
    Gateway,
    /// What it has to ask Tabbit.
    Account,
    CheckIn,
}

/// A part of a reply, which can fail while the others are shown.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Part<T> {
    Value(T),
    Error { code: &'static str, message: String },
}

impl Route {
    pub fn of(path: &str) -> Option<Self> {
        let file = |content_type, text| Self::File { content_type, text };
        Some(match path {
            "/" => file(HTML, include_str!("page.html")),
            "/status/page.css" => file(CSS, include_str!("page.css")),
            "/status/page.js" => file(SCRIPT, include_str!("page.js")),
            "/status/settings.js" => file(SCRIPT, include_str!("settings.js")),
            "/status/words.js" => file(SCRIPT, include_str!("words.js")),
            "/status" => Self::Gateway,
            "/status/account" => Self::Account,
            "/status/check-in" => Self::CheckIn,
            _ => return None,
        })
    }
}

impl Gateway {
    pub(super) async fn status(&self, route: Route, head: &Parts) -> Result<Response<Body>, Error> {
        if !matches!(route, Route::File { .. }) {
            self.authorise(&head.headers)?;
        }
        let json = match (route, &head.method) {
            (Route::File { content_type, text }, &Method::GET | &Method::HEAD) => {
                return Ok(reply(content_type, text.into()));
            }
            (Route::Gateway, &Method::GET) => self.own_status().await,
            (Route::Account, &Method::GET) => self.account_status().await,
            (Route::CheckIn, &Method::POST) => json!(Part::from(self.client.check_in().await)),
            (_, method) => return Err(Error::wrong_method(method)),
        };
        Ok(reply("application/json", json.to_string().into()))
    }

    async fn own_status(&self) -> Value {
        let totals = self.activity.totals().await.map_err(|error| Kind::Storage.because(error));
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "protocol": format!("{:?}", self.config.protocol).to_lowercase(),
            "profile": self.config.profile,
            "hold_seconds": self.hold.remaining().map(|wait| wait.as_secs()),
            "totals": Part::from(totals.map(Totals::summary)),
            "errors": self.activity.errors(),
        })
    }

    async fn account_status(&self) -> Value {
        let (quota, models) = tokio::join!(self.client.usage(), self.models_status());
        // Read last, since those calls may have renewed it.
        let login = self.client.login().await.map(|login| {
            let expiry = login.cookie.claims().exp.and_then(DateTime::from_timestamp_secs);
            json!({
                "origin": login.origin.as_str(),
                "expires_at": expiry,
                "browser_version": login.version.to_string(),
            })
        });
        json!({
            "login": Part::from(login),
            "quota": Part::from(quota),
            "models": Part::from(models),
        })
    }

    async fn models_status(&self) -> Result<Vec<Value>, Error> {
        let catalogue = self.client.catalogue().await?;
        let origin = self.client.login().await?.origin;
        let shown = catalogue.iter().filter(|model| model.hidden != Some(true));
        let rows = shown.map(|model| {
            json!({
                "name": model.display_name,
                "access": model.model_access_type,
                "multiplier": model.display_multiplier.as_ref().and_then(figure),
                "probe": self.config.measured(&origin, model),
            })
        });
        Ok(rows.collect())
    }
}

impl<T, E: Into<Error>> From<Result<T, E>> for Part<T> {
    fn from(result: Result<T, E>) -> Self {
        match result.map_err(E::into) {
            Ok(value) => Self::Value(value),
            Err(error) => Self::Error { code: error.kind.code(), message: error.message },
        }
    }
}

fn reply(content_type: &'static str, body: Bytes) -> Response<Body> {
    let mut response = Response::new(body.into());
    for (name, value) in [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
