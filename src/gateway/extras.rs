//! Tabbit's own fields, which a request on any API may carry. They are only passed on.

use super::api::Object;
use super::error::Error;

#[derive(Debug, Hash)]
pub(super) struct Extras {
    pub agent_mode: bool,
    pub task_name: Option<String>,
}

impl Extras {
    pub fn read(request: &Object) -> Result<Self, Error> {
        Ok(Self {
            agent_mode: request.optional("agent_mode")?.unwrap_or(false),
            task_name: request.get("task_name").map(|task| task.name()).transpose()?,
        })
    }
}
