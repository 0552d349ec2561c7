//! Times every feature through the interface that users call, with ratios from this one run.
//!
//! `cargo bench -- [SECTION]... [--target FILE]...` runs the named sections, or all that are quick.
//! A target file names another gateway to measure beside ours. Linux only: it reads `/proc`.

mod check;
mod explore;
mod gateway;
mod measure;
mod recording;
mod robust;
mod run;
mod sse;
#[allow(dead_code)]
#[path = "../../tests/it/support.rs"]
mod support;
mod tape;
mod webproxy;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
struct Options {
    /// The sections to run
    sections: Vec<String>,
    /// Another gateway's target file
    #[arg(long, value_name = "FILE")]
    target: Vec<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// Whether a section runs without being named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    ByDefault,
    WhenNamed,
}

type Section = (&'static str, Runs, fn(&Options) -> anyhow::Result<()>);

const SECTIONS: &[Section] = &[
    ("gateway", Runs::ByDefault, |options| measure::block_on(gateway::run(&options.target))),
    ("one-client", Runs::WhenNamed, |options| {
        measure::block_on(gateway::one_client(&options.target))
    }),
    ("first-word", Runs::WhenNamed, |options| {
        measure::block_on(gateway::first_word::run(&options.target))
    }),
    ("sse", Runs::ByDefault, |_| sse::run()),
    ("tape", Runs::ByDefault, |_| measure::block_on(tape::run())),
    ("hidden", Runs::ByDefault, |_| measure::block_on(recording::replay())),
    ("recording", Runs::WhenNamed, |_| measure::block_on(recording::record())),
    ("run", Runs::ByDefault, |_| run::overhead()),
    ("webproxy", Runs::ByDefault, |_| measure::block_on(webproxy::run())),
    ("check", Runs::ByDefault, |_| check::run()),
    ("explore", Runs::ByDefault, |_| explore::run()),
    ("growth", Runs::ByDefault, |_| measure::block_on(robust::growth::run())),
    ("load", Runs::ByDefault, |_| measure::block_on(robust::load::rush())),
    ("vcrpy", Runs::WhenNamed, |_| run::beside_vcrpy()),
    ("limits", Runs::WhenNamed, |_| measure::block_on(robust::limits::run())),
    ("neighbour", Runs::WhenNamed, |_| measure::block_on(robust::neighbour::run())),
    ("silence", Runs::WhenNamed, |_| measure::block_on(robust::load::silence())),
    ("soak", Runs::WhenNamed, |_| measure::block_on(robust::load::soak())),
];

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let names = Vec::from_iter(SECTIONS.iter().map(|(name, ..)| *name));
    for asked in &options.sections {
        anyhow::ensure!(
            names.contains(&asked.as_str()),
            "{asked} is not one of: {}",
            names.join(", ")
        );
    }
    tabtape::platform::files::raise_open_file_limit();
    for (name, runs, run) in SECTIONS {
        let by_default = options.sections.is_empty() && *runs == Runs::ByDefault;
        if options.bench && (by_default || options.sections.iter().any(|asked| asked == name)) {
            println!("\n## {name}\n");
            run(&options)?;
        }
    }
    Ok(())
}
