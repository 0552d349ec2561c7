//! The author's own cases, requirements and cassettes.

use tabtape::cassette::{Cassette, Provenance, Redactor};

use super::Folder;
use super::targets::gateway;

const ECHO: &str = "\
title: What the model says arrives
stream: false
apis: [chat]
steps:
  - say: ['$${kept}']
    expect: { text: '$${kept}' }
";

#[test]
fn only_a_recording_of_tabbit_itself_lifts_the_warning() {
    let report_with = |origin: &str| {
        let folder = Folder::new();
        folder.write("mine/cassettes/own.yaml", include_str!("../../../cassettes/v1-plain.yaml"));
        let path = folder.0.path().join("mine/cassettes/own.yaml");
        let provenance = Provenance::recorded_today(origin);
        let cassette = Cassette { provenance, ..Cassette::load(&path).unwrap() };
        Redactor::default().cassette(cassette).save(&path).unwrap();
        folder.write("mine/echo.yaml", ECHO);
        folder.check("--cases mine --filter local/").output
    };
    let warning = "a pass does not prove that the live service agrees";
    assert!(!report_with("https://web.tabbit.ai").contains(warning));
    for origin in ["http://127.0.0.1:9000", "https://web.tabbit.ai.example"] {
        assert!(report_with(origin).contains(warning), "{origin}");
    }
}

#[test]
fn a_folder_adds_cases_requirements_and_cassettes() {
    let folder = Folder::new();
    // As Notepad saves it.
    folder.write("mine/Echo.YML", &format!("\u{feff}{ECHO}\n\n").replace('\n', "\r\n"));
    folder.write("mine/.draft.yaml", "not a case");
    folder.write("mine/requirements.yaml", "- { id: MY-1, level: SHOULD, text: It is Friday. }");
    folder.write(
        "mine/bugs/friday.yaml",
        "title: Friday\nrequirements: [MY-1]\nprotocols: [v1]\n\
         steps: [{ tape: friday, expect: { text: Friday } }]",
    );
    folder.write("mine/cassettes/friday.yaml", include_str!("../../../cassettes/v1-plain.yaml"));
    let expected = ["gateway/local/Echo pass", "gateway/local/bugs/friday fail"];

    folder.write("t.yaml", &gateway("t", "", ""));
    let run = "--target t.yaml --cases mine --filter local/";
    assert_eq!(folder.outcomes(run), (0, expected.map(String::from).into()));
    let rerun =
        "rerun: tabtape check --cases mine --target t.yaml --filter gateway/local/bugs/friday";
    folder.check(run).assert(0, &["FAIL SHOULD MY-1 It is Friday.", rerun]);

    folder.write("mine/t.yaml", &gateway("t", "", "cases: ."));
    assert_eq!(folder.outcomes("--target mine/t.yaml --filter local/").1, expected);
}

#[test]
fn a_case_can_spell_a_call_with_the_targets_own_tags() {
    let folder = Folder::new();
    folder.write("t.yaml", &gateway("t", "", "tool_dialect: dsh-json"));
    let case = r#"
title: A call in the gateway's tags is a call
steps:
  - ask: { tools: [read_file] }
    say: ['${open}{"name":"read_file","arguments":{"path":"a"}}${close} Done.']
    expect: { calls: [{ name: read_file }], text: { $trimmed: Done. } }
"#;
    folder.write("tags.yaml", case);
    let outcomes = folder.outcomes("--target t.yaml --cases tags.yaml --filter local/");
    assert_eq!(outcomes, (0, vec!["gateway/local/tags pass".to_owned()]));
}

#[test]
fn a_case_that_cites_nothing_fails_the_run() {
    let folder = Folder::new();
    folder.write("t.yaml", &gateway("t", "", ""));
    folder.write("one.yaml", "title: One\nsteps: [{ say: [a], expect: { text: b } }]");
    let outcomes = folder.outcomes("--target t.yaml --cases one.yaml --filter local/");
    assert_eq!(outcomes, (1, vec!["gateway/local/one fail".to_owned()]));
}

#[test]
fn a_mistake_gets_its_file_line_and_cause() {
    let folder = Folder::new();
    for (step, cause) in [
        ("expekt: {}", "expekt"),
        ("expect: { txet: a }", "no field `txet`"),
        ("until: { $any: [{ text: a }, { txet: a }] }", "no field `txet`"),
        ("expect: { text: { $contain: a } }", "$contain is not an operator"),
        ("expect: { text: { $lacks: [] } }", "$lacks is not an operator"),
        ("tape: gone", "no cassette gone"),
        ("script: [{ tape: risky }]", "has no v3 turn"),
        ("ask: { tools: [gone] }", "no tool gone"),
        ("ask: { route: /v1/models }", "like GET /v1/models"),
        ("ask: { user: '${tapes}' }", "${tapes} is not a hole"),
        ("ask: { user: '${later.text}' }", "${later.text} is not a hole"),
        ("say: ['${repeat 99999999999 a}']", "up to 16 MiB"),
        ("release: gone", "no earlier step is called gone"),
        ("tolerate: [XX-1]", "no requirement XX-1"),
        ("copies: 100000", "the limit is 255"),
    ] {
        folder.write(
            "mine/a.yaml",
            &format!("title: A\nsteps:\n  - {{}}\n  - name: b\n    {step}\n"),
        );
        folder.check("--cases mine --list").assert(2, &["a.yaml: ", cause, "line 5"]);
    }
    folder.write("mine/a.yaml", "title: A\nsteps: [{}]\nrequirements:\n  - CC-1\n  - XX-1");
    folder
        .check("--cases mine --list")
        .assert(2, &["a.yaml: there is no requirement XX-1 at line 5"]);
    folder.write("mine/requirements.yaml", "\n- { id: CC-1, level: MUST, text: Again. }");
    let taken = "requirements.yaml: there already is a requirement CC-1 at line 2";
    folder.check("--cases mine --list").assert(2, &[taken]);
}

#[test]
fn a_folder_with_no_case_is_an_error() {
    let folder = Folder::new();
    folder.write("mine/notes.txt", "");
    folder.check("--cases mine").assert(2, &["mine: there is no case file"]);
    folder.check("--cases gone").assert(2, &["gone"]);
    folder.write("mine/a.yaml", ECHO);
    folder.check("--cases mine --suite vectors").assert(2, &["adds to the gateway suite"]);
    folder.check("--cases mine --json mine/a.yaml").assert(2, &["is read by this run"]);
}
