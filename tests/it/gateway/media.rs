//! Images and documents by URL. Only a loopback server of the test's own is ever named.

use std::time::Duration;

use serde_json::{Value, json};
use tabtape::fake::Route;
use tabtape::gateway::media::{Fetcher, MAX_FILE_BYTES, is_public};
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::rig::{Rig, chat, seen};

const LOOPBACK_ONLY: Fetcher =
    Fetcher { allows: |address| address.is_loopback(), timeout: Duration::from_secs(60) };

async fn site() -> MockServer {
    let server = MockServer::builder().start().await;
    let moved = |to: &str| ResponseTemplate::new(302).insert_header("location", to);
    for (route, reply) in [
        ("/a.png", ResponseTemplate::new(200).set_body_raw("PIXELS", "Image/PNG; x=y")),
        ("/page", ResponseTemplate::new(200).set_body_string("words")),
        ("/moved", moved("/a.png")),
        ("/loop", moved("/loop")),
        ("/slow", ResponseTemplate::new(200).set_delay(Duration::from_secs(3600))),
    ] {
        Mock::given(path(route)).respond_with(reply).mount(&server).await;
    }
    server
}

fn image(url: &str) -> Value {
    chat(json!([{"type": "image_url", "image_url": {"url": url}}]), json!({}))
}

#[test]
fn only_global_addresses_are_public() {
    let public = "1.1.1.1 100.63.0.1 100.128.0.1 172.32.0.1 198.20.0.1 223.1.1.1 2606:4700::1 2001:200::1 ::ffff:1.1.1.1";
    let other = "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.2 169.254.0.1 172.16.0.1 192.0.0.1 192.0.2.1 192.168.0.1 198.18.0.1 224.0.0.1 \
                 255.255.255.255 :: ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2001::1 2001:db8::1 2002:7f00:1:: fc00::1 fe80::1 ff02::1";
    for (addresses, expected) in [(public, true), (other, false)] {
        for address in addresses.split(' ') {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }
}

#[tokio::test]
async fn by_default_loopback_is_never_contacted_however_it_is_spelled() {
    let (rig, site) = (Rig::start(|_| {}).await, site().await);
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let (status, body) = rig
            .post(
                "chat/completions",
                &image(&format!("http://{host}:{}/a.png", site.address().port())),
            )
            .await;
        assert_eq!(status, 400);
        assert!(
            body["error"]["message"].as_str().unwrap().contains("not a public address"),
            "{body}"
        );
    }
    assert!(site.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_redirect_is_checked_like_the_first_url() {
    let (site, elsewhere) = (site().await, MockServer::builder().start().await);
    let unlisted = format!("http://[::ffff:127.0.0.1]:{}/", elsewhere.address().port());
    Mock::given(path("/away"))
        .respond_with(ResponseTemplate::new(302).insert_header("location", unlisted))
        .mount(&site)
        .await;
    let fetcher =
        Fetcher { allows: |address| address.is_ipv4() && address.is_loopback(), ..LOOPBACK_ONLY };
    assert!(
        fetcher
            .get(&format!("{}/away", site.uri()).parse().unwrap())
            .await
            .unwrap_err()
            .contains("not a public")
    );
    assert!(elsewhere.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn an_allowed_image_is_fetched_without_the_cookie_and_uploaded() {
    let (rig, site) = (Rig::start(|config| config.fetcher = LOOPBACK_ONLY).await, site().await);
    assert_eq!(rig.post("chat/completions", &image(&format!("{}/moved", site.uri()))).await.0, 200);
    let uploads = seen(&rig.fake, Route::Submit).remove(0).prompt.unwrap().uploads;
    assert_eq!(
        (&uploads[0].bytes[..], uploads[0].content_type.as_str()),
        (&b"PIXELS"[..], "image/png")
    );
    let requests = site.received_requests().await.unwrap();
    assert_eq!(
        Vec::from_iter(requests.iter().map(|request| request.headers.contains_key("cookie"))),
        [false; 2]
    );
}

#[tokio::test]
async fn what_cannot_be_attached_is_refused_with_the_reason() {
    let (rig, site) = (Rig::start(|config| config.fetcher = LOOPBACK_ONLY).await, site().await);
    let huge = ResponseTemplate::new(200).set_body_raw(vec![0; MAX_FILE_BYTES + 1], "image/png");
    Mock::given(path("/huge")).respond_with(huge).mount(&site).await;
    let at = |route| format!("{}/{route}", site.uri());
    for (url, why) in [
        (at("page"), "not an image"),
        (at("missing"), "404"),
        (at("loop"), "more than 3"),
        (at("huge"), "20971520 bytes"),
        (at("a.png").replace("http", "ftp"), "only http"),
        ("data:image/png,".into(), "empty"),
    ] {
        let (status, body) = rig.post("chat/completions", &image(&url)).await;
        assert!(
            status == 400 && body["error"]["message"].as_str().unwrap().contains(why),
            "{body}"
        );
    }
    let hasty = Fetcher { timeout: Duration::from_millis(1), ..LOOPBACK_ONLY };
    assert!(hasty.get(&at("slow").parse().unwrap()).await.unwrap_err().contains("limit of 1ms"));
    let many =
        chat(vec![json!({"type": "image_url", "image_url": "data:image/png,a"}); 257], json!({}));
    assert_eq!(
        rig.post("chat/completions", &many).await.1["error"]["code"],
        "context_length_exceeded"
    );
    assert!(
        seen(&rig.fake, Route::Presign).is_empty() && seen(&rig.fake, Route::Submit).is_empty()
    );
}

#[tokio::test]
async fn file_names_are_unique_and_harmless() {
    let (rig, site) = (Rig::start(|config| config.fetcher = LOOPBACK_ONLY).await, site().await);
    let file = |name: &str, data: &str| {
        json!({
            "type": "file",
            "file": {"filename": name, "file_data": data},
        })
    };
    let linked = |url: &str| json!({"type": "image_url", "image_url": url});
    let parts = json!([
        file("../报告 a.pdf", "QQ\n=="),
        file("notes", "data:,a%20b"),
        linked("data:image/jpeg;base64,QQ"),
        linked(&format!("{}/a.png?x", site.uri()))
    ]);
    assert_eq!(rig.post("chat/completions", &chat(parts, json!({}))).await.0, 200);
    let uploads = seen(&rig.fake, Route::Submit).remove(0).prompt.unwrap().uploads;
    let described = uploads
        .iter()
        .map(|upload| format!("{} {} {:?}", upload.filename, upload.content_type, upload.bytes));
    let expected = [
        r#"1-.._报告_a.pdf application/pdf b"A""#,
        r#"2-notes.txt text/plain b"a b""#,
        r#"image-3.jpg image/jpeg b"A""#,
        r#"4-a.png image/png b"PIXELS""#,
    ];
    assert_eq!(Vec::from_iter(described), expected);
}
