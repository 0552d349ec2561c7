//! `account check-in` claims both scenes, and believes only the status.

use serde_json::{Value, json};
use wiremock::matchers::{method, query_param};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{LATER, User, at_mock, cookie, tabbit};
use crate::mock::Options;

const DAILY: &str = "daily_sign_in";
const PET: &str = "desktop_pet";

fn check_in(user: &User) -> Value {
    serde_json::from_str(&user.run("account check-in --json").ok()).unwrap()
}

fn status(scene: &str, is_open: bool, is_signed: bool) -> ResponseTemplate {
    let row = json!({ "scene_code": scene, "activity_open": is_open, "signed_today": is_signed });
    ResponseTemplate::new(200).set_body_json(json!({ "results": [row] }))
}

fn unsupported() -> ResponseTemplate {
    ResponseTemplate::new(400).set_body_json(json!({ "errorCode": "SIGN_IN_SCENE_UNSUPPORTED" }))
}

/// A user at a Tabbit whose statuses never change, and which answers every claim with `claim`.
async fn at_fixed(
    daily: ResponseTemplate,
    pet: ResponseTemplate,
    claim: ResponseTemplate,
) -> (User, MockServer) {
    let tabbit = tabbit().await;
    Mock::given(query_param("scene_codes", DAILY)).respond_with(daily).mount(&tabbit).await;
    Mock::given(query_param("scene_codes", PET)).respond_with(pet).mount(&tabbit).await;
    Mock::given(method("POST")).respond_with(claim).mount(&tabbit).await;
    let user = User::new();
    user.login(&tabbit.uri(), &cookie("ann", LATER)).ok();
    (user, tabbit)
}

#[tokio::test(flavor = "multi_thread")]
async fn each_scene_is_claimed_once() {
    let (user, tabbit) = at_mock(Options::default()).await;
    let scene = |scene| json!({ "scene": scene, "outcome": "checked-in", "total_days": 12, "refusal": null });
    let done = json!({
        "outcome": "checked-in",
        "date": "2026-12-24",
        "total_days": 12,
        "scenes": [scene(DAILY), scene(PET)],
    });
    assert_eq!(check_in(&user), done);
    let table = "\
SCENE          DATE        TOTAL DAYS  RESULT
daily_sign_in  2026-12-24  12          already checked in
desktop_pet    2026-12-24  12          already checked in
";
    assert_eq!(user.run("account check-in").ok(), table);
    assert_eq!(tabbit.received().iter().filter(|request| request.method == "POST").count(), 2);
}

#[tokio::test]
async fn a_refused_daily_scene_is_named_and_leaves_the_other() {
    for daily in [unsupported(), status(DAILY, true, false)] {
        let (user, _tabbit) = at_fixed(daily, status(PET, true, true), unsupported()).await;
        let result = check_in(&user);
        assert_eq!(result["outcome"], "already-checked-in");
        assert_eq!(result["scenes"][0]["outcome"], "not-offered");
        assert!(user.run("account check-in").ok().contains("SIGN_IN_SCENE_UNSUPPORTED"));
    }
}

#[tokio::test]
async fn a_closed_scene_is_not_claimed() {
    let closed = |scene| status(scene, false, false);
    let (user, tabbit) = at_fixed(closed(DAILY), closed(PET), unsupported()).await;
    assert_eq!(check_in(&user)["outcome"], "closed");
    let requests = tabbit.received_requests().await.unwrap();
    assert!(requests.iter().all(|request| request.method == "GET"));
}

#[tokio::test]
async fn a_claim_that_did_not_count_is_no_success() {
    for (claim, error) in [(422, "422"), (200, "its status does not show it")] {
        let claim = ResponseTemplate::new(claim);
        let (user, _tabbit) = at_fixed(unsupported(), status(PET, true, false), claim).await;
        user.run("account check-in").refused(error);
    }
}
