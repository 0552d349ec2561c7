//! The catalogue, the user, the quota and the check-in.

use serde_json::{Value, json};

use super::http::{self, Answered, Refusal, Reply, Request};
use super::{Tabbit, USER};

const SCENES: [&str; 2] = ["daily_sign_in", "desktop_pet"];

pub fn user() -> Reply {
    http::json(json!({ "user_info": { "display_name": "", "id": USER }, "success": true }))
}

impl Tabbit {
    pub fn catalogue(&self) -> Reply {
        let rows = [
            (self.options.default_model, "free_unlimited", 0.0, false),
            ("Heron 2 / Flash", "free_metered", 0.5, true),
            ("Heron 2 Max", "premium_only", 4.0, true),
        ];
        let rows = rows.into_iter().zip(1..).map(|((name, access, multiplier, thinks), order)| {
            json!({
                "sort_order": order,
                "display_name": name,
                "display_label": "",
                "display_multiplier": multiplier,
                "description": "A made-up model",
                "icon": "https://example.org/heron.svg",
                "model_access_type": access,
                "support_thinking": thinks,
                "use_thinking": thinks,
                "supports_images": true,
                "supports_tools": true,
                "sunset_soon": false,
                "created_at": "2026-08-15T00:00:00Z",
            })
        });
        http::json(json!({ "models": rows.collect::<Vec<_>>(), "status": "success" }))
    }

    pub fn usage(&self, request: &Request) -> Answered {
        if request.parameter("user_id") != [USER] {
            return Err(Refusal::invalid("query.user_id"));
        }
        Ok(http::json(json!({
            "usage_percentage": format!("{:.2}%", self.options.used_percent),
            "member_level": "free",
            "is_subscription": false,
            "current_cycle_start": "2026.12.21",
            "current_cycle_end": "2026.12.28",
            "remaining_reset_hours": "86.75",
            "remaining_reset_minutes": 5205,
            "unused_reset_coupon_count": 1,
        })))
    }

    pub fn check_in_status(&self, request: &Request) -> Reply {
        let scenes = request.parameter("scene_codes");
        check_in_reply(scenes.iter().map(|scene| self.scene(scene)).collect())
    }

    pub fn check_in(&self, request: &Request) -> Answered {
        if request.text("/request_no")?.len() > 64 {
            return Err(Refusal::invalid("body.request_no"));
        }
        let mut rows = Vec::new();
        for scene in request.field("/scene_codes", Value::as_array)? {
            let Some(scene) = SCENES.into_iter().find(|known| scene == known) else {
                let body = json!({ "errorCode": "SIGN_IN_SCENE_UNSUPPORTED" });
                return Err(Refusal { status: 400, body });
            };
            let was_signed = self.scene(scene)["signed_today"] == true;
            self.state().signed_scenes.push(scene.into());
            let mut row = self.scene(scene);
            row["sign_in_result"] = if was_signed { "already_signed" } else { "success" }.into();
            rows.push(row);
        }
        Ok(check_in_reply(rows))
    }

    fn scene(&self, scene: &str) -> Value {
        let is_signed = self.state().signed_scenes.iter().any(|signed| signed == scene);
        let days = 11 + u32::from(is_signed);
        json!({
            "scene_code": scene,
            "signed_today": is_signed,
            "activity_open": true,
            "signed_days": days,
            "total_signed_days": days,
            "required_days": 3,
            "can_adopt": true,
            "usage_reward_result": null,
            "pet_entitlement_result": "not_eligible",
            "pet_entitlement_id": null,
        })
    }
}

fn check_in_reply(rows: Vec<Value>) -> Reply {
    http::json(json!({ "results": rows, "sign_in_date": "2026-12-24" }))
}
