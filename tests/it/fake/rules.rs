//! What the fake refuses, in each mode, and how it says why.

use http::{HeaderMap, Method};
use serde_json::json;
use tabtape::fake::Strictness;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::caller::{COMPLETION, COUNT, Caller, Stream, body, runs, v1, v3};

type Edit = fn(&mut HeaderMap);

/// A reply's status, or the code of the error event under its 200.
async fn outcome(response: reqwest::Response) -> u64 {
    if response.status() != 200 {
        return response.status().as_u16().into();
    }
    let codes = Stream::of(response).all().await.values("error", "/code");
    codes.first().map_or(200, |code| code.as_u64().unwrap())
}

fn set(headers: &mut HeaderMap, name: &'static str, value: &str) {
    headers.insert(name, value.parse().unwrap());
}

fn swap(headers: &mut HeaderMap) {
    let nonce = headers.insert("x-nonce", headers["x-signature"].clone()).unwrap();
    headers.insert("x-signature", nonce);
}

#[tokio::test]
async fn a_header_fault_is_refused_by_mode_and_named() {
    // The outcomes are on v1 then v3, each strict then lenient.
    let faults: [(Edit, &str, [u64; 4]); 9] = [
        (|h| _ = h.remove("cookie"), "cookie: there is no `token`", [401; 4]),
        (|h| set(h, "cookie", "token=other"), "cookie: the `token` cookie is not", [401; 4]),
        (swap, "signature: x-nonce and x-signature are swapped", [499, 200, 499, 200]),
        (|h| set(h, "x-nonce", "00"), "signature: x-nonce is not the HMAC", [499, 200, 499, 200]),
        (|h| _ = h.remove("x-timestamp"), "not signed: no x-timestamp", [499, 200, 499, 200]),
        (|h| _ = h.remove("x-req-ctx"), "x-req-ctx is missing", [493, 493, 493, 200]),
        (|h| set(h, "x-req-ctx", "1.2.3"), "x-req-ctx is not padded base64", [493, 493, 493, 200]),
        (|h| _ = h.remove("unique-uuid"), "unique-uuid is missing", [492, 200, 429, 200]),
        (|h| set(h, "unique-uuid", "abc"), "is not 32 hex digits", [492, 200, 429, 200]),
    ];
    for (mode, rules) in
        [Strictness::Strict, Strictness::Lenient, Strictness::Observe].into_iter().enumerate()
    {
        let caller = Caller::under(rules).await;
        for (edit, reason, outcomes) in faults {
            let (session, room) = (caller.session().await, caller.session().await);
            let calls = [(COMPLETION.into(), v1(&session, "hi")), (runs(&room), v3("hi"))];
            for ((path, body), outcomes) in calls.into_iter().zip(outcomes.chunks(2)) {
                let response = caller.send(Method::POST, &path, body.to_string(), edit).await;
                let expected = outcomes.get(mode).copied().unwrap_or(200);
                assert_eq!(outcome(response.unwrap()).await, expected, "{reason} {rules:?} {path}");
                assert!(caller.broken().contains(reason), "{}", caller.broken());
            }
        }
    }
}

#[tokio::test]
async fn the_published_signing_vector_verifies() {
    let key = "tabtape: 1\nprovenance: {reconstructed: {source: a test}}\nexchanges:\n\
        - request: {method: GET, url: /chat/sign-key}\n  \
          response: {status: 200, body: \"tabtape-test-key\\n\", end: finished}\n";
    let key = tabtape::cassette::Cassette::from_yaml(key.as_bytes()).unwrap();
    let cassettes = tabtape::fake::Cassettes::builtin().with([("sign-key".into(), key)]);
    let caller = Caller::with(tabtape::fake::Options { cassettes, ..Default::default() }).await;
    let nonce = "492d199ed6286b49513bb5ce3939a27db445a88978caa7ef03d59a3706d83c5e";
    let path = "/proxy/v1/model_config/models?a=0&scene=chat";
    let reply = caller.send(Method::GET, path, String::new(), |h| set(h, "x-nonce", nonce)).await;
    assert_eq!(body(reply.unwrap()).await["models"][0]["display_name"], "Default");

    caller.fake.rotate_sign_key();
    let reply = caller.send(Method::GET, path, String::new(), |h| set(h, "x-nonce", nonce)).await;
    assert_eq!(reply.unwrap().status(), 499);
    assert_eq!(caller.get("/chat/sign-key").await.text().await.unwrap(), caller.fake.sign_key());
}

#[tokio::test]
async fn the_length_limit_counts_characters() {
    let caller = Caller::strict().await;
    assert_eq!(caller.ask(&"字".repeat(20_500)).await.all().await.text(), COUNT);
    let long = "a".repeat(20_501);
    assert_eq!(caller.ask(&long).await.all().await.values("error", "/code"), [492]);
    let refusal = caller.submit(&caller.session().await, &long).await;
    assert_eq!(refusal.status(), 429);
    assert_eq!(body(refusal).await["code"], 492);
    assert_eq!(caller.broken(), "length: the prompt has 20501 characters, over 20500\n");
}

#[tokio::test]
async fn a_body_past_the_limit_is_refused_before_it_is_sent() {
    let caller = Caller::strict().await;
    let mut socket = TcpStream::connect(caller.fake.addr()).await.unwrap();
    let head = format!("POST {COMPLETION} HTTP/1.1\r\ncontent-length: 67108865\r\n\r\n");
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut reply = String::new();
    socket.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 413") && reply.contains("limit of 67108864"), "{reply}");
}

#[tokio::test]
async fn a_body_fault_is_refused_and_named() {
    let caller = Caller::strict().await;
    let session = caller.session().await;
    let string_model = json!({ "input_payload": { "content": "hi", "selected_model": "Default" } });
    let slug = json!({ "chat_session_id": session, "content": "hi", "selected_model": "default" });
    let faults = [
        (COMPLETION.into(), v1("invented", "hi"), 404, "known-session"),
        (runs("invented"), v3("hi"), 404, "known-session"),
        (COMPLETION.into(), json!({ "chat_session_id": session }), 422, "no text at `/content`"),
        (runs(&session), string_model, 429, "model-array"),
        (COMPLETION.into(), slug, 200, "known-model: \"default\" is not in the catalogue"),
        (COMPLETION.into(), v1(&session, "tape:nothing"), 400, "no cassette answers tape:nothing"),
        (COMPLETION.into(), v1(&session, "tape:resume"), 400, "tape:resume on v1"),
        ("/proxy/v0/chat/stop".into(), json!({}), 404, "POST /proxy/v0/chat/stop is no route"),
        (
            COMPLETION.into(),
            json!({ "chat_session_id": session, "content": "", "references": 7 }),
            422,
            "not a list",
        ),
    ];
    for (path, body, expected, reason) in faults {
        assert_eq!(outcome(caller.post(&path, body).await).await, expected, "{reason}");
        assert!(caller.broken().contains(reason), "{}", caller.broken());
    }
}

#[tokio::test]
async fn an_upload_takes_three_steps_in_order_and_no_cookie() {
    let caller = Caller::strict().await;
    let session = caller.session().await;
    let text = "the real task: tape:unicode/up";
    let file = json!({ "file_category": "document", "original_filename": "a.txt",
        "content_type": "text/plain", "file_size": text.len() });
    let ticket = body(caller.post("/proxy/v0/cos/presigned-upload-url", file).await).await;
    let (url, id) = (ticket["url"].as_str().unwrap(), &ticket["file_id"]);
    assert!(url.starts_with("http://127.0.0.1:") && !url.starts_with(caller.fake.url()), "{url}");

    let put = |kind, text| caller.http.put(url).header("content-type", kind).body(text);
    let complete = || caller.post("/api/v0/cos/complete-upload", json!({ "file_id": id }));
    let refer = |reference| {
        let mut body = v1(&session, "see the attachment");
        body["references"] = json!([reference]);
        caller.post(COMPLETION, body)
    };
    assert_eq!(complete().await.status(), 422);
    assert_eq!(put("text/plain", text).header("cookie", "a=b").send().await.unwrap().status(), 403);
    assert!(caller.broken().starts_with("foreign-cookie: the cookie header"));
    assert_eq!(put("text/plain", text).header("x-nonce", "0").send().await.unwrap().status(), 403);
    assert!(caller.broken().starts_with("foreign-header: the x-nonce header"));
    assert_eq!(put("image/png", text).send().await.unwrap().status(), 422);
    assert_eq!(put("text/plain", "short").send().await.unwrap().status(), 422);
    assert_eq!(put("text/plain", text).send().await.unwrap().status(), 200);
    assert_eq!(refer(json!({ "file_id": id })).await.status(), 422);
    assert_eq!(complete().await.status(), 200);
    assert_eq!(refer(json!({ "metadata": { "file_id": "invented" } })).await.status(), 422);

    for reference in [json!({ "metadata": { "file_id": id }, "id": id }), json!({ "path": id })] {
        assert!(Stream::of(refer(reference).await).all().await.text().starts_with("你好"));
        let uploads = caller.fake.traffic("up").pop().unwrap().prompt.unwrap().uploads;
        assert_eq!(Vec::from_iter(uploads.iter().map(|upload| &upload.bytes)), [text]);
    }
    let routes: Vec<_> = caller.fake.traffic("up").iter().map(|s| s.route.to_string()).collect();
    assert_eq!(routes[..3], ["panel-session", "presign", "complete-upload"]);

    refer(json!({ "type": "dom", "content": "tape:plain/in", "metadata": { "path": "" } })).await;
    assert_eq!(caller.fake.traffic("in")[0].prompt.as_ref().unwrap().inline, ["tape:plain/in"]);
}

#[tokio::test]
async fn a_missing_version_is_refused_by_an_event_on_v1_and_by_a_status_on_v3() {
    let caller = Caller::strict().await;
    let session = caller.session().await;
    for (path, body, status) in
        [(COMPLETION.into(), v1(&session, "hi"), 200), (runs(&session), v3("hi"), 493)]
    {
        let reply =
            caller.send(Method::POST, &path, body.to_string(), |h| _ = h.remove("x-req-ctx"));
        assert_eq!(reply.await.unwrap().status(), status, "{path}");
    }
}

#[tokio::test]
async fn a_signed_timestamp_must_be_unix_time_in_milliseconds() {
    let caller = Caller::strict().await;
    for timestamp in ["1800000000", "1800000000.00"] {
        let resign = |headers: &mut HeaderMap| {
            set(headers, "x-nonce", &caller.nonce(timestamp, ""));
            set(headers, "x-timestamp", timestamp);
        };
        caller
            .send(Method::GET, "/proxy/v1/model_config/models", String::new(), resign)
            .await
            .unwrap();
        assert_eq!(caller.broken(), "signature: x-timestamp is not Unix time in milliseconds\n");
    }
}

#[tokio::test]
async fn an_observing_fake_invents_no_history_and_does_not_redirect_a_warm_up() {
    let caller = Caller::under(Strictness::Observe).await;
    assert_eq!(caller.get("/panel/invented/data").await.status(), 404);
    let warm_up = format!("/session/{}?_rsc=1", caller.session().await);
    assert_eq!(caller.get(&warm_up).await.status(), 200);
}
