//! The routes that take no prompt.

use http::Method;
use serde_json::json;
use tabtape::fake::{Fake, Options, Route, token};

use super::caller::{COMPLETION, COUNT, Caller, Stream, body, v1};

#[tokio::test]
async fn every_way_of_getting_a_session_gives_a_usable_one() {
    let caller = Caller::strict().await;
    let uuid = regex::Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap();
    let mut ids = Vec::new();
    for (method, path, sent, before) in [
        (Method::POST, "/panel/session", "", "\"chat_session_id\":\""),
        (Method::POST, "/api/v3/chat/rooms", "{}", "\"room_id\":\""),
        (Method::POST, "/newtab", r#"["$undefined",{"page":1,"size":20}]"#, "\"id\":\""),
        (Method::GET, "/api/v0/chat/md5-key-sessions/user-sessions", "", "_id\":\""),
        (Method::POST, "/newtab", "[]", "1:\""),
        (Method::GET, "/session/new?_rsc=1", "", "NEXT_REDIRECT;replace;/session/"),
        (Method::GET, "/chat/new?_rsc=1", "", "/chat/"),
    ] {
        let reply = caller.send(method, path, sent.into(), |_| {}).await.unwrap();
        let text = reply.text().await.unwrap();
        let id = uuid.find(&text).unwrap().as_str().to_owned();
        assert!(text.contains(&format!("{before}{id}")) && !ids.contains(&id), "{text}");

        let data = format!("/panel/{id}/data");
        assert_eq!(body(caller.get(&data).await).await, json!({ "id": id, "messages": [] }));
        let stream = Stream::of(caller.post(COMPLETION, v1(&id, "hi")).await).all().await;
        assert_eq!(stream.text(), COUNT);
        assert_eq!(stream.values("ready", "/chat_session_id"), [&*id]);
        assert_ne!(body(caller.get(&data).await).await["messages"], json!([]));
        ids.push(id);
    }
}

#[tokio::test]
async fn redirects_lead_only_to_the_fake() {
    let caller = Caller::strict().await;
    let id = caller.session().await;
    let location = async |path: &str| {
        let reply = caller.get(path).await;
        assert_eq!(reply.status(), 307, "{path}");
        reply.headers()["location"].to_str().unwrap().to_owned()
    };
    let warm = location(&format!("/session/{id}?_rsc=1")).await;
    assert!(warm.starts_with(&format!("/session/{id}?_rsc=")));
    assert_eq!(caller.get(&warm).await.status(), 200);

    let names = ["redirect-same-origin", "redirect-other-session", "redirect-elsewhere"];
    caller.fake.queue(Route::PanelData, &names).unwrap();
    let data = format!("/panel/{id}/data");
    assert!(location(&data).await.starts_with(&format!("{data}?")));
    assert!(!location(&data).await.contains(&id));
    let elsewhere = location(&data).await;
    assert!(
        elsewhere.starts_with("http://127.0.0.1:") && !elsewhere.starts_with(caller.fake.url())
    );
    caller.http.get(elsewhere).header("cookie", "a=b").send().await.unwrap();
    assert!(caller.broken().starts_with("foreign-cookie"));
    assert_eq!(caller.get(&data).await.status(), 200);

    caller.fake.queue(Route::LegacyChatNew, &["legacy-chat-moved"]).unwrap();
    assert_eq!(location("/chat/new").await, "/session/new");
}

#[tokio::test]
async fn the_account_routes_follow_the_token_and_the_day() {
    let user = "99999999-0000-4000-8000-000000000009";
    let caller =
        Caller::with(Options { token: token(user, 4e9 as i64), ..Options::default() }).await;
    assert_eq!(body(caller.get("/api/v0/user/base-info").await).await["user_info"]["id"], user);

    let usage = "/api/commerce/quota/v1/usage";
    assert_eq!(caller.get(usage).await.status(), 422);
    caller.fake.queue(Route::Usage, &["usage-zero", "error-500"]).unwrap();
    let used = async || {
        body(caller.get(&format!("{usage}?user_id={user}")).await).await["usage_percentage"].clone()
    };
    assert_eq!(
        [used().await, used().await, used().await],
        [json!("0.00%"), json!(null), json!("12.50%")]
    );
    assert!(caller.fake.queue(Route::Usage, &["nothing"]).is_err());

    let path = "/api/commerce/activity/v1/sign-in";
    let signed = async || {
        body(caller.get(&format!("{path}/status?scene_codes=desktop_pet")).await).await["results"]
            [0]["signed_today"]
            .clone()
    };
    let claim = |key: String, scene| {
        caller.post(path, json!({ "request_no": key, "scene_codes": [scene] }))
    };
    for (key, scene) in [(0, "desktop_pet"), (65, "desktop_pet"), (36, "weekly")] {
        assert_eq!(claim("k".repeat(key), scene).await.status(), 422);
    }
    assert_eq!(signed().await, false);
    for result in ["success", "already_signed"] {
        assert_eq!(
            body(claim("k".into(), "desktop_pet").await).await["results"][0]["sign_in_result"],
            result
        );
        assert_eq!(signed().await, true);
    }
    let both = format!("{path}/status?scene_codes=daily_sign_in&scene_codes=desktop_pet");
    let rows = body(caller.get(&both).await).await["results"].take();
    assert_eq!([&rows[0]["scene_code"], &rows[1]["scene_code"]], ["daily_sign_in", "desktop_pet"]);
    assert_eq!([&rows[0]["signed_today"], &rows[1]["signed_today"]], [false, true]);
    let claimed = body(claim("k".into(), "daily_sign_in").await).await;
    assert_eq!(claimed["results"][0]["sign_in_result"], "success");
}

#[tokio::test]
async fn a_null_session_makes_one_that_can_be_used_and_renamed() {
    let caller = Caller::strict().await;
    let mut request = v1("", "hi");
    request["chat_session_id"] = json!(null);
    let stream = Stream::of(caller.post("/api/v2/chat/completion", request).await).all().await;
    assert_eq!(stream.text(), COUNT);
    let id = stream.values("ready", "/chat_session_id")[0].as_str().unwrap().to_owned();
    assert_eq!(caller.fake.all_traffic()[0].session.as_ref(), Some(&id));
    assert_eq!(caller.post(COMPLETION, v1(&id, "again")).await.status(), 200);
    for (id, status) in [(&*id, 200), ("invented", 404)] {
        let path = format!("/proxy/v0/chat/sessions/{id}");
        let reply = caller.send(Method::PUT, &path, r#"{"title":"a"}"#.into(), |_| {}).await;
        assert_eq!(reply.unwrap().status(), status);
    }
}

#[tokio::test]
async fn behind_a_proxy_it_is_both_regions_and_a_store_of_the_real_kind() {
    let mut caller = Caller::strict().await;
    let listener = tabtape::net::server::listen(([127, 0, 0, 1], 0).into()).unwrap();
    let proxy = reqwest::Proxy::all(format!("http://{}", listener.local_addr().unwrap())).unwrap();
    tokio::spawn(tabtape::net::server::serve(listener, Default::default(), caller.fake.handler()));
    caller.http = reqwest::Client::builder().proxy(proxy).build().unwrap();

    for region in ["web.tabbit.com", "web.tabbit.ai"] {
        let file =
            json!({ "file_category": "image", "original_filename": "a", "content_type": "a/b" });
        let presign =
            caller.http.post(format!("http://{region}/proxy/v0/cos/presigned-upload-url"));
        let ticket =
            body(presign.header("cookie", caller.fake.cookie()).json(&file).send().await.unwrap())
                .await;
        let mut url: reqwest::Url = ticket["url"].as_str().unwrap().parse().unwrap();
        let store = url.host_str().unwrap();
        assert!(url.scheme() == "https" && store.ends_with(".myqcloud.com"), "{url}");
        assert!(Fake::serves(region) && Fake::serves(store) && !Fake::serves("example.com"));
        // This proxy has no TLS.
        url.set_scheme("http").unwrap();
        let put = caller.http.put(url).header("content-type", "a/b").send().await.unwrap();
        assert_eq!(put.status(), 200);
    }
}

#[tokio::test]
async fn a_refusal_can_echo_the_live_token() {
    let caller = Caller::strict().await;
    caller.fake.queue(Route::User, &["error-401-echo"]).unwrap();
    let session = caller.session().await;
    let replies = [
        caller.get("/api/v0/user/base-info").await,
        caller.post(COMPLETION, v1(&session, "tape:error-401-echo")).await,
    ];
    for reply in replies {
        assert_eq!(reply.status(), 401);
        assert_eq!(reply.text().await.unwrap(), format!("invalid bearer: {}", caller.fake.token()));
    }
}

#[tokio::test]
async fn a_stop_ends_a_stalled_turn() {
    let caller = Caller::strict().await;
    let session = caller.session().await;
    let stream = Stream::of(caller.post(COMPLETION, v1(&session, "tape:stall")).await);
    assert_eq!(caller.post(COMPLETION, v1(&session, "again")).await.status(), 409);
    let stop = caller.post("/proxy/v0/chat/stop/", json!({ "room_id": session })).await;
    assert_eq!(stop.status(), 200);
    assert!(!stream.all().await.has("finish"));
    assert_eq!(caller.fake.active_turns(), 0);
}

#[tokio::test]
async fn a_fault_on_a_route_spoils_that_route_alone() {
    let faults = vec!["sign-key=status:503".parse().unwrap(), "status:502".parse().unwrap()];
    let caller = Caller::with(Options { faults, ..Options::default() }).await;
    assert_eq!(caller.get("/chat/sign-key").await.status(), 503);
    assert_eq!(caller.submit(&caller.session().await, "hi").await.status(), 502);
    assert_eq!(caller.fake.active_turns(), 0);
}
