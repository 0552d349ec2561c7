//! How the fake's model writes a tool call.

use serde_json::json;
use tabtape::fake::{Dialect, Piece};

#[test]
fn each_dialect_writes_its_own_syntax() {
    let call = Piece::Call { name: "f".into(), arguments: json!({ "k": "v", "n": [1] }) };
    let pieces = [Piece::Text("So:".into()), call];
    let prompt = "Write <<CALL_a1b2c3>> or __CALL_a1b2c3d4__ first.";
    let invoke = "<invoke name=\"f\">\n<parameter name=\"k\">v</parameter>\n\
        <parameter name=\"n\">[1]</parameter>\n</invoke>\n";
    let object = r#"{"name":"f","arguments":{"k":"v","n":[1]}}"#;
    let raw = concat!(
        r#"So:<dsh_function_call name="f"><dsh_arguments>{"n":[1]}</dsh_arguments>"#,
        r#"<dsh_string name="k"><![CDATA[v]]></dsh_string></dsh_function_call>"#,
    );
    let whole = concat!(
        r#"{"stop_reason":"tool_use","content":[{"type":"text","text":"So:"},"#,
        r#"{"type":"tool_use","id":"toolu_2","name":"f","input":{"k":"v","n":[1]}}]}"#,
    );
    for (dialect, expected) in [
        (Dialect::TriggerXml, format!("So:\n<<CALL_a1b2c3>>\n{invoke}")),
        (Dialect::UnderscoreTrigger, format!("So:\n__CALL_a1b2c3d4__\n{invoke}")),
        (Dialect::TaggedJson, format!("So:<tool_call>{object}</tool_call>")),
        (Dialect::DshJson, format!("So:<dsh_function_call>{object}</dsh_function_call>")),
        (Dialect::DshRaw, raw.into()),
        (Dialect::WholeReply, whole.into()),
    ] {
        assert_eq!(dialect.write(&pieces, prompt).concat(), expected);
    }
}

fn dialect(yaml: &str) -> Result<Dialect, String> {
    tabtape::yaml::from_slice(yaml.as_bytes()).map_err(|error| error.to_string())
}

#[test]
fn a_template_declares_a_new_dialect() {
    let call = |name: &str| Piece::Call { name: name.into(), arguments: json!({ "k": "${name}" }) };
    let pieces = [Piece::Text("So:".into()), call("f"), call("g")];
    let whole = dialect(
        r#"
        reply: '{"tool_calls":[${calls}]}'
        call: '{"id":"c${number}","name":"${name}","arguments":${arguments_string}}'
        between: ','"#,
    );
    let whole = whole.unwrap();
    let written: serde_json::Value =
        serde_json::from_str(&whole.write(&pieces, "").concat()).unwrap();
    let row = |id, name| json!({ "id": id, "name": name, "arguments": r#"{"k":"${name}"}"# });
    assert_eq!(written, json!({ "tool_calls": [row("c1", "f"), row("c2", "g")] }));
    assert_eq!(whole.write(&pieces[..1], ""), ["So:"]);
    assert!(!whole.keeps_prose() && whole.call_tags().is_none());

    let prefixed = dialect(
        "{trigger: '#[0-9]+', before: '${trigger}[', after: ']', \
         call: 'cc_${name}(${parameters})', parameter: '${key}=${value_json}'}",
    );
    let written = prefixed.unwrap().write(&pieces, "Start with #42.").concat();
    assert_eq!(written, r#"So:#42[cc_f(k="${name}")cc_g(k="${name}")]"#);

    let tagged = dialect(r#"call: '[[{"name":"${name}","arguments":${arguments}}]]'"#).unwrap();
    assert_eq!(tagged.call_tags(), Some(("[[", "]]")));
    assert_eq!(dialect("tagged-json").unwrap().call_tags(), Some(("<tool_call>", "</tool_call>")));
}

#[test]
fn the_guide_s_templates_write_what_it_says() {
    let guide = std::fs::read_to_string(crate::support::repository("docs/fake.md")).unwrap();
    let templates =
        guide.split("tool_dialect:\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let call = [Piece::Call { name: "f".into(), arguments: json!({ "k": "v" }) }];
    let write = |dialect: Dialect| dialect.write(&call, "<<CALL_a1b2c3>>").concat();
    let written = Vec::from_iter(templates.map(|template| write(dialect(template).unwrap())));
    let whole = r#"{"tool_calls":[{"name":"f","arguments":{"k":"v"}}]}"#;
    assert_eq!(written, [whole, &write(Dialect::TriggerXml).replace("\"f\"", "\"cc_f\"")]);
}

#[test]
fn a_mistake_in_a_dialect_is_named() {
    for (yaml, cause) in [
        ("dsh_json", r#"nor one of the dialects "trigger-xml""#),
        ("call: '${nmae}'", "`call` cannot hold ${nmae}"),
        ("call: '${parameters}'", "needs `parameter`"),
        ("{call: x, before: '${trigger}'}", "`before` cannot hold ${trigger}"),
        ("{call: x, trigger: '('}", "not a regular expression"),
        ("cal: x", "unknown field `cal`"),
    ] {
        let error = dialect(yaml).unwrap_err();
        assert!(error.contains(cause), "{yaml}: {error}");
    }
}

#[test]
fn a_call_has_tags_only_if_fixed_text_stands_on_both_sides() {
    let call = r#"{"name":"${name}","arguments":${arguments}}"#;
    for (open, close) in [("", "</a>"), ("<a>", ""), ("<a ${number}>", "</a>")] {
        let template = dialect(&format!("call: '{open}{call}{close}'")).unwrap();
        assert_eq!(template.call_tags(), None, "{open} {close}");
    }
}

#[test]
fn a_string_that_would_end_its_cdata_section_stays_in_the_json() {
    let call = Piece::Call { name: "f".into(), arguments: json!({ "k": "a]]>b" }) };
    let expected = concat!(
        r#"<dsh_function_call name="f"><dsh_arguments>{"k":"a]]>b"}</dsh_arguments>"#,
        "</dsh_function_call>",
    );
    assert_eq!(Dialect::DshRaw.write(&[call], ""), [expected]);
}
