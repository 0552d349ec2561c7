//! Every route, header, field and event that the client uses in a flow, as the protocol page has
//! them.

use tabtape::app::capture::Flow;

pub const COMPLETION: &str = "POST /api/v1/chat/completion";
pub const JOIN: &str = "POST /api/v3/chat/rooms/{id}/join";
pub const SUBMIT: &str = "POST /api/v3/chat/rooms/{id}/runs";
pub const PRESIGN: &str = "POST /proxy/v0/cos/presigned-upload-url";
pub const CATALOGUE: &str = "GET /proxy/v1/model_config/models";

/// What the client uses of one route. A field is a dotted path, in which `[]` is each item.
pub struct Usage {
    pub route: &'static str,
    /// A flow that uses all of it.
    pub flow: Flow,
    pub parameters: &'static [&'static str],
    pub request: &'static [&'static str],
    pub reply: &'static [&'static str],
    /// Each event, with its fields.
    pub events: &'static [(&'static str, &'static [&'static str])],
}

const fn on(route: &'static str, flow: Flow) -> Usage {
    Usage { route, flow, parameters: &[], request: &[], reply: &[], events: &[] }
}

pub const USAGES: &[Usage] = &[
    Usage {
        reply: &["success", "user_info", "user_info.id"],
        ..on("GET /api/v0/user/base-info", Flow::User)
    },
    on("GET /chat/sign-key", Flow::SignKey),
    Usage {
        parameters: &["a", "scene"],
        reply: &[
            "models",
            "models[].display_name",
            "models[].model_access_type",
            "models[].display_multiplier",
            "models[].supports_images",
            "models[].support_thinking",
        ],
        ..on(CATALOGUE, Flow::Catalogue)
    },
    Usage {
        parameters: &["user_id"],
        reply: &[
            "usage_percentage",
            "member_level",
            "current_cycle_start",
            "current_cycle_end",
            "remaining_reset_hours",
        ],
        ..on("GET /api/commerce/quota/v1/usage", Flow::Quota)
    },
    Usage {
        parameters: &["scene_codes"],
        reply: &[
            "sign_in_date",
            "results",
            "results[].scene_code",
            "results[].activity_open",
            "results[].signed_today",
            "results[].total_signed_days",
        ],
        ..on("GET /api/commerce/activity/v1/sign-in/status", Flow::CheckInStatus)
    },
    Usage { reply: &["chat_session_id"], ..on("POST /panel/session", Flow::Panel) },
    Usage { reply: &["id", "messages"], ..on("GET /panel/{id}/data", Flow::Panel) },
    Usage { reply: &["room_id"], ..on("POST /api/v3/chat/rooms", Flow::Room) },
    Usage {
        request: &[
            "chat_session_id",
            "content",
            "selected_model",
            "references",
            "metadatas.html_content",
            "task_name",
            "agent_mode",
            "entity",
        ],
        events: &[
            ("thinking", &["reasoning_content"]),
            ("message_chunk", &["content"]),
            ("message_finish", &[]),
            ("finish", &[]),
        ],
        ..on(COMPLETION, Flow::V1)
    },
    Usage { request: &["chat_session_id"], ..on("POST /proxy/v0/chat/stop/", Flow::Stop) },
    Usage {
        request: &["page_instance_id", "surface", "last_event_id"],
        events: &[
            ("snapshot_begin", &[]),
            ("message_history", &["payload.messages"]),
            ("active_runs_snapshot", &["payload.runs"]),
            ("snapshot_end", &["event_id"]),
            ("assistant_message_started", &["payload.message_id", "payload.run_id"]),
            (
                "event_message_chunk",
                &["payload.chunk_type", "payload.chunk_payload.reasoning_content"],
            ),
            (
                "assistant_message_delta",
                &[
                    "event_id",
                    "event_type",
                    "payload",
                    "payload.run_id",
                    "payload.message_id",
                    "payload.chunk_type",
                    "payload.delta",
                    "payload.chunk_payload.content",
                ],
            ),
            ("assistant_message_finished", &["payload.model_name"]),
            ("run_completed", &["payload.run_id", "payload.status"]),
            ("room_reset_required", &["payload.status"]),
        ],
        ..on(JOIN, Flow::V3)
    },
    Usage {
        request: &[
            "client_run_id",
            "client_message_id",
            "input_payload",
            "input_payload.content",
            "input_payload.selected_model",
            "input_payload.references",
            "input_payload.parent_message_id",
        ],
        reply: &["run_id"],
        ..on(SUBMIT, Flow::V3)
    },
    Usage {
        request: &["client_command_id", "command_type"],
        ..on("POST /api/v3/chat/rooms/{id}/runs/{id}/commands", Flow::Cancel)
    },
    Usage {
        request: &[
            "file_category",
            "original_filename",
            "content_type",
            "file_size",
            "need_download_url",
        ],
        reply: &["url", "file_id", "download_url"],
        ..on(PRESIGN, Flow::Image)
    },
    Usage {
        request: &["file_id", "session_id"],
        ..on("POST /api/v0/cos/complete-upload", Flow::Image)
    },
    Usage { events: &[("error", &["code", "message"])], ..on(COMPLETION, Flow::TooLong) },
    Usage { reply: &["code", "message"], ..on(SUBMIT, Flow::TooLong) },
];

/// The headers of a signed chat, each with the code that both upstreams give when it is wrong.
pub const HEADERS: [(&str, Option<u16>); 8] = [
    ("cookie", Some(401)),
    ("x-req-ctx", Some(493)),
    ("unique-uuid", Some(492)),
    ("x-timestamp", Some(499)),
    ("x-signature", Some(499)),
    ("x-nonce", Some(499)),
    ("trace-id", None),
    ("origin", None),
];
