//! `account models` and `usage`, against the fake.

use serde_json::{Value, json};
use tabtape::fake::{Fake, Options, Route};

use super::User;

async fn logged_in() -> (User, Fake) {
    let (user, fake) = (User::new(), Fake::start(Options::default()).await.unwrap());
    user.login(fake.url(), &fake.cookie()).ok();
    (user, fake)
}

fn json(user: &User, command: &str) -> Value {
    serde_json::from_str(&user.run(&format!("account {command} --json")).ok()).unwrap()
}

/// The check-in calls so far.
fn calls(fake: &Fake) -> Vec<Route> {
    let routes = fake.all_traffic().into_iter().map(|seen| seen.route);
    routes.filter(|route| matches!(route, Route::CheckIn | Route::CheckInStatus)).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn models_show_their_multipliers_and_hidden_ones_stay_hidden() {
    let (user, _fake) = logged_in().await;
    let table = "\
ACCESS          MULTIPLIER  IMAGES  THINKING  MODEL
free_unlimited  0x          yes     no        Default
free_unlimited  0x          no      yes       DeepSeek-V4.1-Flash
premium_only    1.5x        yes     yes       Example-2.5 Pro
free_metered    0.5x        yes     no        Example Lite
free_metered    0.2x        yes     no        示例/极速
";
    assert_eq!(user.run("account models").ok(), table);
    let pro = json!({
        "name": "Example-2.5 Pro",
        "access": "premium_only",
        "multiplier": 1.5,
        "images": true,
        "thinking": true,
    });
    assert_eq!(json(&user, "models")["models"][2], pro);
}

#[tokio::test(flavor = "multi_thread")]
async fn usage_shows_used_and_remaining_and_zero_is_a_value() {
    let (user, fake) = logged_in().await;
    let table = "\
PLAN      USED    REMAINING  RESETS ON   RESETS IN
standard  12.50%  87.50%     2026.10.08  28.5 h
";
    assert_eq!(user.run("account usage").ok(), table);

    fake.queue(Route::Usage, &["usage-zero", "usage-zero", "usage-spent", "user"]).unwrap();
    assert!(user.run("account usage").ok().contains("  0.00%  100.00%  "));
    for (used, remaining) in [(0.0, 100.0), (100.0, 0.0)] {
        let usage = json(&user, "usage");
        assert_eq!([&usage["used_percent"], &usage["remaining_percent"]], [used, remaining]);
    }
    user.run("account usage").refused("no readable `usage_percentage`");
    assert_eq!(calls(&fake), [], "nothing checks in unasked");
}
