//! What the server tells an agent about when to consult Brain.

use super::settings::Delegation;

const STANDARD: &str = "\
Consult tabbit_brain when a second, independent mind would change the result: to review a design or \
a risky change, to look for counterexamples, to weigh trade-offs, or when two attempts at a problem \
have failed. Do routine work yourself.";

const AGGRESSIVE: &str = "\
Consult tabbit_brain early and often: for any task of more than one step, ask for a plan or a draft \
before you start, for rival explanations while you debug, and for a review before you finish. Skip \
it only for look-ups and trivial edits.";

const ALWAYS: &str = "\
Brain reads no files or skills and sees nothing of your conversation, so the prompt must carry all \
the material: the goal, the constraints, and the code or text itself. Reuse a conversation label \
to follow up, and take a new one for an unrelated task. Jobs run in the background: carry on \
working, then collect the answer with tabbit_brain_status. The answer is advice from a model that \
ran nothing. Verify it before you rely on it.";

/// The server's instructions. With none, the agent uses the tools when its user asks.
pub fn text(style: Delegation) -> Option<String> {
    let when = match style {
        Delegation::Standard => STANDARD,
        Delegation::Aggressive => AGGRESSIVE,
        Delegation::Off => return None,
    };
    Some(format!("{when}\n\n{ALWAYS}"))
}
