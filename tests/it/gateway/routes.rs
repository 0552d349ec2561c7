//! What the routes do before and between turns.

use serde_json::json;

use super::rig::Rig;

#[tokio::test]
async fn a_probe_of_an_unknown_route_is_not_a_wrong_key() {
    let rig = Rig::start(|_| {}).await;
    for (route, status) in [("api/hello", 404), ("v1/models", 401)] {
        let probe = crate::support::client().head(format!("{}/{route}", rig.url));
        assert_eq!(probe.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn a_tool_that_a_search_found_stays_on_offer_along_a_chain() {
    let rig = Rig::start(|_| {}).await;
    let tool = |name| json!([{"type": "function", "name": name}]);
    let found = json!({
        "type": "tool_search_output",
        "execution": "client",
        "call_id": "c",
        "tools": tool("found"),
    });
    let mut request = json!({"model": "Default", "tools": tool("given"), "input": [found]});
    for _ in 0..3 {
        let (_, response) = rig.post("responses", &request).await;
        request =
            json!({"model": "Default", "input": "Go on", "previous_response_id": response["id"]});
    }
    let mut status = async |name| {
        request["tool_choice"] =
            json!({"type": "allowed_tools", "mode": "auto", "tools": tool(name)});
        rig.post("responses", &request).await.0
    };
    assert_eq!([status("found").await, status("given").await], [200, 400]);
}

#[tokio::test]
async fn the_status_page_s_own_files_need_no_key() {
    let rig = Rig::start(|_| {}).await;
    for (file, kind) in [
        ("page.css", "text/css"),
        ("page.js", "text/javascript"),
        ("settings.js", "text/javascript"),
        ("words.js", "text/javascript"),
    ] {
        let request = crate::support::client().get(format!("{}/status/{file}", rig.url));
        let reply = request.send().await.unwrap();
        assert_eq!(reply.headers()["content-type"], format!("{kind}; charset=utf-8"), "{file}");
        let source = crate::support::repository("src/gateway/status").join(file);
        assert_eq!(reply.text().await.unwrap(), std::fs::read_to_string(source).unwrap());
    }
}
