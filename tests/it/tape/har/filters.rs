//! Which entries an import keeps, and how the cassette will match them.

use serde_json::json;
use tabtape::cassette::import::{Archive, Filter, ServiceDomains};
use tabtape::cassette::{Exchange, Redactor};

/// An archive of these request lines, each with its body.
fn archive(requests: &[(&str, &str)]) -> Archive {
    let entries = requests.iter().map(|(line, body)| {
        let (method, url) = line.split_once(' ').unwrap();
        let request = json!({"method": method, "url": url, "postData": {"text": body}});
        json!({"request": request, "response": {"status": 204}})
    });
    let har = json!({"log": {"entries": Vec::from_iter(entries)}});
    Archive::from_har(har.to_string().as_bytes()).unwrap()
}

fn kept(archive: Archive, filter: &Filter) -> Vec<Exchange> {
    archive.import(filter, &mut Redactor::default()).cassette.into_inner().exchanges
}

#[test]
fn a_put_to_the_services_store_or_to_a_presigned_url_is_kept_as_an_upload() {
    let traffic = archive(&[
        ("POST https://chat.example/chat", "Hi"),
        ("PUT https://store.example/stored", "a file"),
        ("PUT https://store.example/empty", ""),
        ("PUT https://other.example/signed?X-Amz-Signature=5ig", "a file"),
        ("POST https://store.example/listing", "a query"),
        ("PUT https://other.example/unsigned", "a file"),
    ]);
    let service = ServiceDomains { domains: &["chat.example"], object_stores: &["store.example"] };
    let exchanges = kept(traffic, &Filter { service: Some(service), ..Filter::default() });
    let requests = exchanges.iter().map(|it| (it.request.url.path(), it.request.has_digest_body()));
    assert_eq!(
        Vec::from_iter(requests),
        [("/chat", false), ("/stored", true), ("/empty", false), ("/signed", true)]
    );
}

#[test]
fn a_host_with_a_port_keeps_only_that_port() {
    let traffic = archive(&[("GET http://a.example:81/", ""), ("GET http://a.example:82/", "")]);
    let filter = Filter { hosts: vec!["a.example:82".into()], ..Filter::default() };
    let urls = kept(traffic, &filter).into_iter().map(|exchange| exchange.request.url);
    assert_eq!(Vec::from_iter(urls), ["http://a.example:82/"]);
}

#[test]
fn the_cassette_stores_the_matching_that_was_asked_for() {
    let mut traffic = archive(&[("GET https://a.example/", "")]);
    traffic.matching.ignore.push("query.time".into());
    let imported = traffic.import(&Filter::default(), &mut Redactor::default());
    assert_eq!(imported.cassette.matching.ignore, ["query.time"]);
}
