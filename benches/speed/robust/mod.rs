//! The measured promises of `docs/robustness.md`. Each section fails if its promise is broken.

#[path = "../../../tests/it/robust/caller.rs"]
mod caller;
#[path = "../../../tests/it/robust/crowd.rs"]
mod crowd;
pub mod growth;
mod inputs;
pub mod limits;
pub mod load;
pub mod neighbour;
mod served;
