//! How the JSON of a call's arguments is read, mended and unwrapped.

use serde_json::json;

use super::property::offering;
use super::{check, check_arguments, check_in};

#[test]
fn lists_and_literals_are_read_as_json_or_as_python() {
    check_arguments(
        "list",
        &[
            (r#"{"x":[1, "b", [],]}"#, r#"{"x":[1,"b",[]]}"#),
            (r#"{"x":[true,false,null]}"#, r#"{"x":[true,false,null]}"#),
            (r#"{"x":[True,False,None]}"#, r#"{"x":[true,false,null]}"#),
            (r#"{"x":[1 2]}"#, ""),
        ],
    );
}

#[test]
fn escapes_count_in_every_string_but_one_between_quote_tokens() {
    check_arguments(
        "run_shell",
        &[
            (r#"{"command":"a\bc\fd"}"#, r#"{"command":"a\bc\fd"}"#),
            (r#"{"command":"""a\n"b" c"""}"#, r#"{"command":"a\n\"b\" c"}"#),
            (r#"{"command":<|"|>a\nb<|"|>}"#, r#"{"command":"a\\nb"}"#),
        ],
    );
}

#[test]
fn a_quote_and_a_bracket_end_only_the_last_keyword_argument() {
    check(&[
        (r#"run_shell(command="f("a")")"#, r#"⟦run_shell {"command":"f(\"a\")"}⟧"#),
        (
            r#"«{"name":"run_shell","arguments":{"command":"f("a") + 1"}}»"#,
            r#"⟦run_shell {"command":"f(\"a\") + 1"}⟧"#,
        ),
    ]);
}

#[test]
fn a_path_argument_keeps_its_backslashes_if_it_has_a_drive_or_an_extension() {
    check_arguments(
        "read",
        &[
            (r#"{"path":"src\new.rs"}"#, r#"{"path":"src\\new.rs"}"#),
            (r#"{"path":"a.b\nc"}"#, r#"{"path":"a.b\nc"}"#),
            (r#"{"path":"a\nb.longer"}"#, r#"{"path":"a\nb.longer"}"#),
        ],
    );
}

#[test]
fn another_argument_keeps_them_only_if_all_of_it_is_a_file_s_windows_path() {
    check_arguments(
        "run_shell",
        &[
            (r#"{"command":"C:\tools\run.exe"}"#, r#"{"command":"C:\\tools\\run.exe"}"#),
            (r#"{"command":"C:\tools\run notes.txt"}"#, ""),
            (r#"{"command":"C:\tools"}"#, ""),
            (r#"{"command":"x=C:\tools\run.exe"}"#, ""),
            (r#"{"command":"a:\nb.txt"}"#, r#"{"command":"a:\nb.txt"}"#),
            (r#"{"command":"one\ntwo.txt"}"#, r#"{"command":"one\ntwo.txt"}"#),
        ],
    );
}

#[test]
fn a_wrapper_is_removed_only_if_no_argument_goes_with_it() {
    let kept = [
        r#"{"filter":{"path":"a"}}"#,
        r#"{"path":"list","arguments":{"order":"size"}}"#,
        r#"{"name":"other","arguments":{"order":"size"}}"#,
    ];
    check_arguments("list", &kept.map(|written| (written, written)));
    check_arguments("list", &[(r#"{"params":{"path":"a"}}"#, r#"{"path":"a"}"#)]);
}

#[test]
fn what_may_be_one_of_the_tool_s_own_arguments_is_no_wrapper() {
    let declared = json!({"properties": {"name": {}, "input": {}}});
    let tools = json!([
        {"function": {"name": "job", "parameters": declared}},
        {"function": {"name": "any"}},
    ]);
    check_in(
        &offering(&tools),
        &[
            (r#"«job{"input":{"a":1}}»"#, r#"⟦job {"input":{"a":1}}⟧"#),
            (r#"«job{"name":"job","args":{}}»"#, r#"⟦job {"name":"job","args":{}}⟧"#),
            (r#"«any{"params":{"a":1}}»"#, r#"⟦any {"params":{"a":1}}⟧"#),
            (r#"«any{"arguments":{"a":1}}»"#, r#"⟦any {"a":1}⟧"#),
        ],
    );
}

#[test]
fn an_argument_beside_a_call_s_wrapper_is_moved_in() {
    check(&[(
        r#"«{"type":"function","function":§,"limit":2}»"#,
        r#"⟦read {"path":"a","limit":2}⟧"#,
    )]);
}

#[test]
fn a_parameter_that_says_it_is_no_string_is_json_if_all_of_it_is() {
    for (is_string, written, value) in
        [(false, " [1, 2] ", "[1,2]"), (false, "2 or 3", r#""2 or 3""#), (true, "2", r#""2""#)]
    {
        let parameter =
            format!(r#"<parameter name="x" string="{is_string}">{written}</parameter>"#);
        let call = format!(r#"<invoke name="list">{parameter}</invoke>"#);
        check(&[(&call, &format!(r#"⟦list {{"x":{value}}}⟧"#))]);
    }
}

#[test]
fn an_attribute_or_an_element_is_an_argument_of_its_own_name() {
    check(&[
        (r#"<invoke name="read" path="a"/>"#, "¶"),
        (r#"<list name="a"/>"#, r#"⟦list {"name":"a"}⟧"#),
        ("<function=list><name>a</name></function>", r#"⟦list {"name":"a"}⟧"#),
        ("<function=list><arg>a</arg></function>", r#"⟦list {"arg":"a"}⟧"#),
    ]);
}
