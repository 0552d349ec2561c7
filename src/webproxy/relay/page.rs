//! The bridge page and the headers that confine it (WP-221 to WP-225).

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::StatusCode;

use super::response::{Response, reply};
use crate::webproxy::Mode;
use crate::webproxy::capability::Host;
use crate::webproxy::token::Token;

const SCRIPT: &str = include_str!("bridge.js");

const PERMISSIONS: &str = "\
    accelerometer=(), autoplay=(), camera=(), clipboard-read=(), clipboard-write=(), \
    display-capture=(), encrypted-media=(), fullscreen=(), geolocation=(), gyroscope=(), hid=(), \
    idle-detection=(), magnetometer=(), microphone=(), midi=(), payment=(), \
    picture-in-picture=(), publickey-credentials-create=(), publickey-credentials-get=(), \
    screen-wake-lock=(), serial=(), usb=(), web-share=(), xr-spatial-tracking=()";

pub fn render(host: &Host, bootstrap: &Token, mode: Mode, batch_bytes: usize) -> Response {
    let nonce = URL_SAFE_NO_PAD.encode(rand::random::<[u8; 18]>());
    let policy = format!(
        "default-src 'none'; base-uri 'none'; child-src 'none'; connect-src 'self' wss://{host}; \
         font-src 'none'; form-action 'none'; frame-ancestors http://127.0.0.1:*; \
         frame-src 'none'; img-src 'none'; manifest-src 'none'; media-src 'none'; \
         object-src 'none'; script-src 'nonce-{nonce}'; style-src 'none'; worker-src 'none'; \
         sandbox allow-same-origin allow-scripts"
    );
    // Headless clients find the token by this spelling, or as the first quoted one (WP-9). The
    // function keeps the script's names clear of whatever an app injects.
    let page = format!(
        r#"<!doctype html>
<meta charset="utf-8">
<title></title>
<script nonce="{nonce}">
(() => {{
"use strict";
const bootstrap="{}",carrierMode="{mode}",batchBytes={batch_bytes};
{SCRIPT}}})();
</script>
"#,
        bootstrap.expose()
    );
    let headers = [
        ("content-type", "text/html; charset=utf-8"),
        ("content-security-policy", &policy),
        ("permissions-policy", PERMISSIONS),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("x-dns-prefetch-control", "off"),
    ];
    reply(StatusCode::OK, &headers, page)
}
