//! Other people's text, made fit for a message.

/// The start of `text`, in quotes and with control characters escaped.
pub fn quoted(text: &str) -> String {
    format!("{:?}", format!("{text:.100}"))
}
