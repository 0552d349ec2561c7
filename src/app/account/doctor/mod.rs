//! `doctor`: what is wrong with the set-up, and how to mend it. It writes and starts nothing.

mod account;
mod brain;
mod login;
mod online;
mod options;
mod report;

pub use self::options::Options;
pub use self::report::Report;

pub async fn run(options: &Options) -> Report {
    let mut report = Report::default();
    account::check(options, &mut report).await;
    brain::check(options, &mut report).await;
    report
}
