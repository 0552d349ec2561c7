//! What the runner makes of verdicts, on a suite of two cases whose verdicts are given.

use futures_util::future::{BoxFuture, FutureExt};
use tabtape::conformance::{
    Case, Catalogue, Error, Failure, Hop, Outcome, Results, Runner, Selection, Session, Suite,
    Target, Verdict,
};

use super::Folder;

const BASIC: &str = "toy/basic";
const BUILT: &str = "toy/built";

const REQUIREMENTS: &str = "\
- { id: T-1, level: MUST, text: The basics work. }
- { id: T-2, level: MUST, text: So does what is built on them. }
";

/// [`BUILT`] always fails, and says that [`BASIC`] blocks it.
struct Toy {
    catalogue: Catalogue,
    basic: Verdict,
}

impl Toy {
    fn new(basic: Verdict) -> Self {
        let cases = [(BASIC, "T-1"), (BUILT, "T-2")].map(|(id, rule)| Case {
            id: id.to_owned(),
            requirements: vec![rule.to_owned()],
            ..Case::default()
        });
        let requirements = tabtape::yaml::from_slice(REQUIREMENTS.as_bytes()).unwrap();
        let catalogue = Catalogue::with_requirements("toy", cases.into(), requirements).unwrap();
        Self { catalogue, basic }
    }

    async fn check(self, selection: &Selection) -> Results {
        let runner = Runner {
            suites: &[Box::new(self)],
            targets: &[],
            selection,
            strict: false,
            command: &|_| String::new(),
        };
        runner.run(&|_, _| {}).await.unwrap()
    }
}

impl Suite for Toy {
    fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    fn open<'a>(
        &'a self,
        _: Option<&'a Target>,
    ) -> BoxFuture<'a, Result<Box<dyn Session + 'a>, Error>> {
        async move { Ok(Box::new(self) as Box<dyn Session>) }.boxed()
    }
}

impl Session for &Toy {
    fn concurrency(&self) -> usize {
        1
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        let blocked = Failure { blocked_by: Some(BASIC.to_owned()), ..Failure::new("Wrong too.") };
        let verdict = if index == 0 { self.basic.clone() } else { Err(blocked).into() };
        std::future::ready(Ok(verdict)).boxed()
    }
}

fn failing() -> Verdict {
    Err(Failure::new("Wrong.")).into()
}

#[tokio::test]
async fn a_blocked_case_is_skipped_if_its_blocker_is_reported_or_left_out_on_purpose() {
    let skipping = Selection { skips: vec![BASIC.to_owned()], ..Selection::default() };
    let other_shard = Selection { shard: "2/2".parse().ok(), ..Selection::default() };
    for selection in [Selection::default(), skipping, other_shard] {
        let results = Toy::new(failing()).check(&selection).await;
        let built = results.cases.last().unwrap();
        assert_eq!(built.outcome, Outcome::Skip, "{selection:?}");
        assert_eq!(built.reason.as_deref(), Some("blocked by toy/basic"));
        assert_eq!(built.blocked_by().unwrap(), BASIC);
        assert!(!built.is_unmet() && !built.blocking);
    }
}

#[tokio::test]
async fn a_blocked_case_fails_if_nothing_else_would_show_the_fault() {
    for (basic, selection) in
        [(failing(), Selection::of(BUILT)), (Verdict::Pass { runs: 1 }, Selection::default())]
    {
        let results = Toy::new(basic).check(&selection).await;
        let built = results.cases.last().unwrap();
        assert_eq!((built.outcome, built.blocked_by()), (Outcome::Fail, None), "{selection:?}");
        assert!(built.is_unmet() && !results.passed());
    }
}

#[tokio::test]
async fn a_result_leads_to_the_requirements_that_its_case_cites() {
    let results = Toy::new(failing()).check(&Selection::default()).await;
    assert_eq!(Vec::from_iter(results.cited(&results.cases[1]).map(|rule| &rule.id)), ["T-2"]);
}

#[test]
fn a_suite_that_says_no_more_suits_any_target_shares_one_process_and_has_no_notes() {
    let toy = &Toy::new(failing());
    let target = Folder::new().target("name: t\ncommand: [x]").unwrap();
    assert_eq!(toy.unsupported(&target).unwrap(), [None, None]);
    assert!(!toy.runs_apart(0));
    assert_eq!(toy.notes(), [""; 0]);
}

#[test]
fn a_hop_has_a_direction_and_a_side() {
    let hops = [Hop::FromClient, Hop::ToUpstream, Hop::FromUpstream, Hop::ToClient];
    assert_eq!(hops.map(Hop::is_request), [true, true, false, false]);
    assert_eq!(hops.map(Hop::is_upstream), [false, true, true, false]);
}
