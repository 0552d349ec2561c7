//! The routes about the account: who it is, its quota, and its check-in.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde_json::Value;

use super::context::RequestContext;
use super::engine::Engine;
use super::route::Route;
use super::rules::{Rule, Strictness};
use super::{pointer, reply};
use crate::cassette::Response;

/// The longest idempotency key that a check-in takes.
const KEY_LIMIT: usize = 64;

impl Engine {
    pub(super) fn inspect_account(&self, context: &mut RequestContext) {
        let names = &context.wire.account;
        if context.route == Route::Usage {
            if context.query(&names.usage_user).is_empty() {
                context.broke(Rule::Request, format!("the query has no {}", names.usage_user));
            }
            return;
        }
        let scenes = scenes(context);
        // Sources disagree on which scenes exist.
        let is_offered = |scene| {
            self.options.rules == Strictness::Lenient || names.offered_scenes.contains(scene)
        };
        if scenes.is_empty() || !scenes.iter().all(is_offered) {
            let offered = names.offered_scenes.join(", ");
            context.broke(Rule::Request, format!("it must name check-in scenes from: {offered}"));
        }
        let length = context.text(&names.claim_key).unwrap_or_default().chars().count();
        if context.route == Route::CheckIn && !(1..=KEY_LIMIT).contains(&length) {
            let message = format!("`{}` must have 1 to {KEY_LIMIT} characters", names.claim_key);
            context.broke(Rule::Request, message);
        }
    }

    pub(super) fn check_in(&mut self, context: &mut RequestContext) -> Response {
        let response = self.recorded(context, context.route.cassette(), 0);
        let offered = &context.wire.account.offered_scenes;
        self.claimed.extend(scenes(context).into_iter().filter(|scene| offered.contains(scene)));
        response
    }

    /// Makes a reply from the cassette `name` speak of this account, and of the scenes asked for.
    pub(super) fn fill_account(
        &self,
        context: &RequestContext,
        name: &str,
        response: &mut Response,
    ) {
        let names = &context.wire.account;
        match context.route {
            Route::User => {
                let body = reply::json(response);
                if let Some(recorded) = pointer::text(&body, &names.user_id)
                    && let Some(live) = subject(&self.options.token)
                {
                    reply::replace(response, recorded, &live);
                }
            }
            Route::CheckInStatus | Route::CheckIn => {
                let scenes = scenes(context).into_iter();
                let rows =
                    Vec::from_iter(scenes.filter_map(|scene| self.scene_row(context, name, scene)));
                if !rows.is_empty() {
                    reply::edit_json(response, |body| pointer::put(body, &names.results, rows));
                }
            }
            _ => {}
        }
    }

    /// The row for `scene`, from the first recorded reply before a claim and the second after it.
    /// A scene that was not recorded has the form of the one that was.
    fn scene_row(&self, context: &RequestContext, name: &str, scene: String) -> Option<Value> {
        let names = &context.wire.account;
        let nth = self.claimed.contains(&scene).into();
        let body =
            reply::json(&self.options.cassettes.exchange(name, context.route, nth)?.response);
        let rows = pointer::rows(&body, &names.results);
        let own = rows.iter().find(|row| pointer::text(row, &names.scene) == Some(&scene));
        let mut row = own.or(rows.first())?.clone();
        pointer::put(&mut row, &names.scene, scene);
        Some(row)
    }
}

/// The check-in scenes that a request names.
fn scenes(context: &RequestContext) -> Vec<String> {
    let names = &context.wire.account;
    if context.route == Route::CheckInStatus {
        return context.query(&names.status_scenes);
    }
    let listed = pointer::rows(context.json, &names.claimed_scenes).iter();
    listed.map(|scene| scene.as_str().unwrap_or_default().into()).collect()
}

/// The account that a JWT names.
fn subject(token: &str) -> Option<String> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    Some(serde_json::from_slice::<Value>(&claims).ok()?["sub"].as_str()?.into())
}
