//! Each report, rendered from a failure whose recorded text tries to be markup.

mod causes;
mod made_up;
mod outcomes;
mod terminal;

use std::time::Duration;

use anstream::adapter::strip_str;
use tabtape::conformance::{
    self, CassetteEvidence, Failure, Hop, Results, Runner, Selection, Setup, Verdict, Wire, report,
};
use tabtape::fake::{Cassettes, FlowEvidence};

const HOSTILE: &str = "</pre><script>alert(1)</script> ]]> | ``` \x1b[2J\r\0";

fn terminal(results: &Results) -> String {
    report::terminal(results, report::Detail::Verbose)
}

fn results() -> Results {
    let setup = Setup::new("tabtape", Cassettes::builtin());
    let suite = conformance::suite("vectors", &setup).unwrap();
    let mut failure = Failure::mismatch(
        format!("text: got {HOSTILE}"),
        "same\nwanted",
        format!("same\n{HOSTILE}"),
    );
    // The secret lies across the point where a long text is cut.
    let long = format!("{}s3cret-token{}", " ".repeat(1995), " ".repeat(3000));
    failure.traffic = vec![
        Wire::new(
            Duration::ZERO,
            Hop::FromClient,
            "POST /v1/chat/completions",
            "key: s3cret-token",
        ),
        Wire::new(Duration::from_micros(1500), Hop::FromUpstream, HOSTILE, HOSTILE),
    ];
    failure.log = long;
    failure.mask(&[("token", "s3cret-token")]);
    let runner = Runner {
        suites: &[],
        targets: &[],
        selection: &Selection::default(),
        strict: false,
        command: &|_| "tabtape check".to_owned(),
    };
    let verdicts = [
        Verdict::Pass { runs: 3 },
        Verdict::Fail(Box::new(failure)),
        Verdict::Skip("<b>lacks</b> | it".into()),
    ];
    let judge =
        |(index, verdict)| runner.judge(suite.catalogue(), index, None, verdict, Duration::ZERO);
    Results {
        targets: Vec::new(),
        notes: Vec::new(),
        cassettes: [FlowEvidence::Recorded, FlowEvidence::Reconstructed, FlowEvidence::Derived]
            .map(|evidence| CassetteEvidence::new("plain", evidence))
            .into(),
        cases: verdicts.into_iter().enumerate().map(judge).collect(),
        requirements: suite.catalogue().requirements()[..1].into(),
    }
}

#[test]
fn the_terminal_shows_a_failure_in_full_and_markdown_its_cause() {
    let mut results = results();
    results.cases[1].failure.as_mut().unwrap().log = "the log".into();
    insta::assert_snapshot!("terminal", strip_str(&terminal(&results)));
    insta::assert_snapshot!("markdown", report::markdown(&results));
}

#[test]
fn recorded_text_stays_text_and_secrets_stay_out() {
    let results = results();
    for render in [terminal, report::markdown, report::json, report::junit, report::html] {
        let text = render(&results);
        assert!(text.contains("alert(1)"), "{text}");
        for unwanted in ["s3cr", "\x1b[2J", "\r", "\0"] {
            assert!(!text.contains(unwanted), "{unwanted:?} is in {text}");
        }
    }
    for page in [report::html(&results), report::junit(&results)] {
        assert!(!page.contains("<script") && !page.contains("<b>lacks"), "{page}");
    }
}

#[test]
fn junit_counts_what_fails_the_run() {
    let mut results = results();
    assert!(report::junit(&results).contains(r#"failures="1""#));
    results.cases[1].blocking = false;
    assert!(!report::junit(&results).contains("<failure"));
}
