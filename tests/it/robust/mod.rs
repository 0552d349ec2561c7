//! The promises of `docs/robustness.md`: faults upstream, limits, load, and files.

mod caller;
mod crowd;
mod cuts;
mod files;
mod load;
mod rig;
mod steps;
