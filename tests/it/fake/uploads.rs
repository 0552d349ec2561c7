//! What the object store keeps of a file, and what it lets pass when it is not strict.

use serde_json::{Value, json};
use tabtape::fake::Strictness;

use super::caller::{COMPLETION, Caller, Stream, body, v1};

async fn presign(caller: &Caller) -> Value {
    let file =
        json!({ "file_category": "document", "original_filename": "a", "content_type": "a/b" });
    body(caller.post("/proxy/v0/cos/presigned-upload-url", file).await).await
}

fn put(caller: &Caller, ticket: &Value, text: &'static str) -> reqwest::RequestBuilder {
    caller.http.put(ticket["url"].as_str().unwrap()).header("content-type", "a/b").body(text)
}

async fn complete(caller: &Caller, ticket: &Value) {
    caller.post("/api/v0/cos/complete-upload", json!({ "file_id": ticket["file_id"] })).await;
}

async fn refer(caller: &Caller, ticket: &Value, prompt: &str) {
    let mut request = v1(&caller.session().await, prompt);
    request["references"] = json!([{ "file_id": ticket["file_id"] }]);
    Stream::of(caller.post(COMPLETION, request).await).all().await;
}

#[tokio::test]
async fn forgetting_a_nonce_drops_only_the_files_that_hold_it() {
    let caller = Caller::strict().await;
    for (text, kept) in [("tape:plain/old", ""), ("tape:plain/other", "tape:plain/other")] {
        let ticket = presign(&caller).await;
        put(&caller, &ticket, text).send().await.unwrap();
        complete(&caller, &ticket).await;
        refer(&caller, &ticket, "tape:plain/old").await;
        caller.fake.forget("old");

        refer(&caller, &ticket, "tape:plain/new").await;
        let prompt = caller.fake.traffic("new").pop().unwrap().prompt.unwrap();
        assert_eq!(prompt.uploads[0].bytes, kept);
    }
}

#[tokio::test]
async fn a_file_that_was_never_sent_is_not_completed_even_if_that_is_let_pass() {
    let caller = Caller::under(Strictness::Observe).await;
    let ticket = presign(&caller).await;
    complete(&caller, &ticket).await;
    refer(&caller, &ticket, "hi").await;
    assert_eq!(caller.broken(), "upload-order: an upload was referenced before it was completed\n");
}

#[tokio::test]
async fn a_lenient_store_takes_a_file_that_comes_with_tabbit_s_headers() {
    let caller = Caller::under(Strictness::Lenient).await;
    let ticket = presign(&caller).await;
    for name in ["cookie", "x-nonce"] {
        let reply = put(&caller, &ticket, "a").header(name, "a=b").send().await.unwrap();
        assert_eq!(reply.status(), 200, "{name}");
    }
}
