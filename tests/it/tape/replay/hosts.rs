//! Recordings from several hosts, and redirects between them.

use http::StatusCode;
use tabtape::cassette::{Request, Response};

use super::super::{cassette, reply, request};
use super::{ask, player};

fn get(url: &str) -> Request {
    request(&format!("GET {url}"), &[], "")
}

#[test]
fn hosts_stay_apart_where_the_request_names_one() {
    let tape = player(cassette([
        (get("https://a.example/data"), reply(&[], &["a"])),
        (get("https://B.example:443/data"), reply(&[], &["b"])),
        (get("/own"), reply(&[], &["own"])),
    ]));
    assert_eq!(ask(&tape, &get("https://b.example/data")), "b");
    assert_eq!(ask(&tape, &request("GET /data", &[("host", "b.example")], "")), "b");
    assert_eq!(ask(&tape, &request("GET /data", &[("host", "127.0.0.1:8789")], "")), "a");
    assert_eq!(ask(&tape, &get("https://api.example.com/own")), "own");
    for url in ["https://c.example/data", "http://a.example/data", "https://a.example/own"] {
        assert!(ask(&tape, &get(url)).contains("\n  host: recorded https://"), "{url}");
    }
}

#[test]
fn a_redirect_leads_back_to_the_replay_unless_the_client_uses_a_proxy() {
    let location = |recorded: &str, sent: &str| {
        let moved =
            Response { status: StatusCode::FOUND, ..reply(&[("location", recorded)], &[""]) };
        let tape = player(cassette([(get("/old"), moved)]));
        tape.reply(&get(sent)).unwrap().headers["location"].to_str().unwrap().to_owned()
    };
    for (recorded, replayed) in [
        ("https://API.example.com:443/new?a=1#top", "/new?a=1#top"),
        ("https://api.example.com", "/"),
        ("/new", "/new"),
        ("new", "new"),
        ("myapp://done", "myapp://done"),
        ("//cdn.example/f", "/.tabtape/https/cdn.example/f"),
        ("http://api.example.com/f", "/.tabtape/http/api.example.com/f"),
        ("https://api.example.com//b.example", "/.tabtape/https/api.example.com//b.example"),
    ] {
        assert_eq!(location(recorded, "/old"), replayed);
        assert_eq!(location(recorded, "https://api.example.com/old"), recorded);
    }
}
