//! The JUnit report. A test fails in it exactly when it fails the run.

use anstream::adapter::strip_str;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{failure, sections};
use crate::conformance::{CaseResult, Outcome, Results, VERSION};

pub fn junit(results: &Results) -> String {
    let mut report = Report::new("tabtape");
    for (name, cases) in sections(results) {
        let mut suite = TestSuite::new(name);
        suite.add_property(("tabtape", VERSION));
        suite.add_test_cases(cases.into_iter().map(|case| test_case(results, case)));
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to a string cannot fail")
}

fn test_case(results: &Results, case: &CaseResult) -> TestCase {
    let mut status = match case.outcome {
        Outcome::Pass => TestCaseStatus::success(),
        _ if case.blocking => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::skipped(),
    };
    if let Some(found) = case.failure.as_ref().filter(|_| case.is_unmet()) {
        let first_line = found.message.lines().next().unwrap_or_default();
        let message = match &case.reason {
            _ if case.blocking => first_line.to_owned(),
            Some(reason) => format!("known failure: {reason}"),
            None => format!("unmet {}: {first_line}", case.level),
        };
        status.set_type(case.level.to_string()).set_message(message);
        status.set_description(strip_str(&failure(case, &results.requirements, false)).to_string());
    } else if let Some(reason) = &case.reason {
        status.set_message(reason.as_str());
    }
    let mut test = TestCase::new(case.id.as_str(), status);
    test.set_classname(case.target.as_str()).set_time(case.duration);
    test
}
