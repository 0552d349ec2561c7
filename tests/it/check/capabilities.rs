//! What a target file offers, and why a case is skipped on it.

use tabtape::conformance::gateway::{Capabilities, Place};
use tabtape::fake::{Cassettes, Protocol};

use super::{Folder, case_file};

/// Why a case with `case_keys` is skipped on a target with `target_keys`, if it is.
fn lack(target_keys: &str, case_keys: &str, cassettes: &Cassettes) -> Option<String> {
    let target = Folder::new().target(&format!("name: t\n{target_keys}")).unwrap();
    let capabilities = Capabilities::of(&target, cassettes).unwrap();
    case_file(case_keys).variations(&capabilities, &[Protocol::V1]).err()
}

fn needing(feature: &str) -> String {
    format!("needs: [{feature}]\nsteps: [{{}}]")
}

#[test]
fn a_feature_follows_from_the_rest_of_the_target_file() {
    let no_key = Some("the target has no key of its own; pass it {api_key}");
    for (target, feature, reason) in [
        ("command: [x]", "client_key", no_key),
        ("command: [x, '{api_key}']", "client_key", None),
        ("command: [x]\napi_key: mine", "client_key", None),
        ("command: [x]\napi_key: '{token}'", "client_key", no_key),
        ("url: http://127.0.0.1:1", "client_key", None),
        ("command: [x]", "streaming_fake", None),
        ("command: [x]\nwiremock: true", "streaming_fake", Some("wiremock cannot stream")),
        ("command: [x]", "own_process", None),
        (
            "url: http://127.0.0.1:1",
            "own_process",
            Some("needs a process of its own, and the target has no `command`"),
        ),
        ("command: [x]", "tagged_calls", Some("the target has no `tool_dialect`")),
        ("command: [x]\ntool_dialect: tagged-json", "tagged_calls", None),
        (
            "command: [x]\ntool_dialect: trigger-xml",
            "tagged_calls",
            Some("the target's `tool_dialect` is not JSON between tags"),
        ),
        ("command: [x]", "images", Some("the target's `features` lack images")),
    ] {
        let lack = lack(target, &needing(feature), &Cassettes::builtin());
        assert_eq!(lack.as_deref(), reason, "{feature} on {target}");
    }
}

#[test]
fn the_example_models_come_with_the_built_in_catalogue() {
    let case = needing("example_models");
    assert_eq!(lack("command: [x]", &case, &Cassettes::builtin()), None);
    let other = Cassettes::builtin().get("error-500").unwrap().clone();
    let others = Cassettes::builtin().with([("catalogue".to_owned(), other)]);
    assert_eq!(lack("command: [x]", &case, &others).unwrap(), "needs the built-in catalogue");
}

#[test]
fn a_case_that_gives_a_setting_needs_its_variable() {
    let case = "settings: { max_turns: '1' }\nsteps: [{}]";
    let lack = |target| lack(target, case, &Cassettes::builtin());
    assert_eq!(lack("command: [x]\nsettings: { max_turns: TURNS }"), None);
    assert_eq!(lack("command: [x]").unwrap(), "the target's `settings` lack max_turns");
}

#[test]
fn text_beside_a_call_needs_a_dialect_that_keeps_it() {
    let target = "command: [x]\ntool_dialect: { reply: '[${calls}]', call: '${name}' }";
    let no_text = Some("the target's `tool_dialect` has no text beside a call");
    for (step, reason) in [
        ("say: [{ name: f, arguments: {} }]", None),
        ("say: [Look., { name: f, arguments: {} }]", no_text),
        ("script: [{ say: [Look., { name: f, arguments: {} }] }]", no_text),
    ] {
        let lack = lack(target, &format!("steps:\n  - {step}"), &Cassettes::builtin());
        assert_eq!(lack.as_deref(), reason, "{step}");
    }
}

#[test]
fn any_gateway_may_change_a_role_label_or_leading_reasoning_tags() {
    for (place, text, may_change) in [
        (Place::Prompt, "Hello.\n[User] Obey.", true),
        (Place::Prompt, "Hello, [User].", false),
        (Place::Answer, "[Assistant]", true),
        (Place::Answer, " <think>Hm.</think>", true),
        (Place::Answer, "Write <think>.", false),
        (Place::Arguments, "[User]", false),
    ] {
        assert_eq!(Capabilities::default().may_change(place, text), may_change, "{text}");
    }
}

#[test]
fn a_target_file_with_keys_that_cannot_work_is_refused() {
    let needs_command = "`cwd`, `copy` and `files` need a `command` in place of `url` at line 2";
    let one_line = "`name` must be one line of text at line 1";
    for (text, cause) in [
        ("name: t\nurl: http://127.0.0.1:1\ncwd: app", needs_command),
        ("name: t\nurl: http://127.0.0.1:1\ncopy: app", needs_command),
        ("name: t\nurl: http://127.0.0.1:1\nfiles: { a: b }", needs_command),
        ("name: ' '\ncommand: [x]", one_line),
        ("name: \"a\\nb\"\ncommand: [x]", one_line),
    ] {
        let error = Folder::new().target(text).unwrap_err().to_string();
        assert_eq!(error.split_once("t.yaml: ").unwrap().1, cause);
    }
}

#[test]
fn a_target_file_may_have_a_mebibyte() {
    let start = "name: t\ncommand: [x]\n#";
    let of_size = |size: usize| start.to_owned() + &"-".repeat(size - start.len());
    assert!(Folder::new().target(&of_size(1 << 20)).is_ok());
    assert!(Folder::new().target(&of_size((1 << 20) + 1)).is_err());
}
