//! Which of a request's tools are offered to the model, and in what form each is called.

use tabtape::gateway::Error;
use tabtape::gateway::api::{self, Decoded, Object};

type Decode = fn(&Object) -> Result<Decoded, Error>;

fn responses(request: &Object) -> Result<Decoded, Error> {
    api::responses::decode(request, &Default::default())
}

/// The name and form of each tool that `tool` adds to the offer, or the refusal.
fn offered(decode: Decode, tool: &str) -> String {
    let body = format!(
        r#"{{"model": "m", "max_tokens": 9, "input": "Hi", "tools": [{tool}],
            "messages": [{{"role": "user", "content": "Hi"}}]}}"#
    );
    match api::read(body.as_bytes(), decode) {
        Ok(decoded) => {
            let tools = decoded.conversation.tools.offered.into_iter();
            tools.map(|tool| format!("{} as {:?}", tool.name.qualified(), tool.form)).collect()
        }
        Err(refusal) => refusal.message,
    }
}

#[test]
fn a_custom_tool_is_a_function_to_anthropic_and_takes_raw_text_to_openai() {
    let bare = r#"{"type": "custom", "name": "f"}"#;
    assert_eq!(offered(api::messages::decode, bare), "f as Function");
    assert_eq!(offered(responses, bare), "f as Freeform");
    assert_eq!(offered(api::chat::decode, bare), "f as FreeformAsFunction");
    let with_schema = r#"{"type": "custom", "name": "f", "input_schema": {}}"#;
    assert_eq!(offered(api::chat::decode, with_schema), "f as Function");
}

#[test]
fn a_search_or_a_shell_is_offered_only_if_the_client_runs_it() {
    for (tool, expected) in [
        (r#"{"type": "tool_search", "execution": "client"}"#, "tool_search as Search"),
        (r#"{"type": "tool_search", "execution": "server"}"#, ""),
        (r#"{"type": "tool_search"}"#, ""),
        (r#"{"type": "shell"}"#, "shell as Shell"),
        (r#"{"type": "shell", "environment": {"type": "local"}}"#, "shell as Shell"),
        (r#"{"type": "shell", "environment": {"type": "container_auto"}}"#, ""),
    ] {
        assert_eq!(offered(responses, tool), expected, "{tool}");
    }
}

#[test]
fn a_namespace_holds_tools_and_no_further_namespace() {
    let within = |tool: &str| format!(r#"{{"type": "namespace", "name": "n", "tools": [{tool}]}}"#);
    let once = within(r#"{"type": "function", "name": "f"}"#);
    assert_eq!(offered(responses, &once), "n.f as Function");
    assert_eq!(
        offered(responses, &within(&once)),
        r#"`tools[0].tools[0]`: a tool of type "namespace" is not supported"#
    );
}

#[test]
fn a_tool_s_schema_may_have_one_mib() {
    let tool = |bytes: usize| {
        let padding = " ".repeat(bytes - "{}".len());
        format!(r#"{{"name": "f", "input_schema": {{{padding}}}}}"#)
    };
    assert_eq!(offered(api::messages::decode, &tool(1 << 20)), "f as Function");
    assert_eq!(
        offered(api::messages::decode, &tool((1 << 20) + 1)),
        "`tools[0].input_schema`: it is over the limit of 1048576 bytes"
    );
}
