//! HTTP errors.

use tabtape::conformance::{Api, Reading};

use super::{faults, json};

fn error_faults(api: Api, status: u16, body: &str) -> Vec<String> {
    let mut reading = Reading::default();
    api.read_error(status, &json(body), &mut reading);
    faults(&reading)
}

fn anthropic_faults(status: u16, kind: &str) -> Vec<String> {
    let body = format!(r#"{{"type": "error", "error": {{"type": "{kind}", "message": "No."}}}}"#);
    error_faults(Api::Messages, status, &body)
}

#[test]
fn an_anthropic_error_has_the_type_that_belongs_to_its_status() {
    for (status, kind) in [
        (400, "invalid_request_error"),
        (401, "authentication_error"),
        (404, "not_found_error"),
        (429, "rate_limit_error"),
        (500, "api_error"),
        (502, "api_error"),
        (529, "overloaded_error"),
    ] {
        assert_eq!(anthropic_faults(status, kind), [""; 0]);
        let fault = format!(r#"CC-9.1: a {status} has the type "odd", not {kind}"#);
        assert_eq!(anthropic_faults(status, "odd"), [fault]);
    }
    assert_eq!(anthropic_faults(504, "timeout_error"), [""; 0]);
    assert_eq!(anthropic_faults(418, "odd"), [""; 0]);
}

#[test]
fn an_openai_error_has_four_fields_and_any_type() {
    let whole = r#"{"error": {"message": "No.", "type": "odd", "param": null, "code": "no"}}"#;
    assert_eq!(error_faults(Api::Chat, 400, whole), [""; 0]);
    assert_eq!(
        error_faults(Api::Responses, 400, r#"{"error": {"type": "", "code": 400}}"#),
        [
            "CC-9: the error has no `error.message`",
            r#"CC-9.1: `error.type` in the error is "", not a name"#,
            "CC-9.1: the error has no `error.param`",
            "CC-9.1: `error.code` in the error is 400, not text or null",
        ]
    );
}
