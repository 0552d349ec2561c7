//! The `*` wildcard in filters, skips and known failures.

/// Whether all of `text` matches `pattern`, in which `*` stands for any text.
pub(super) fn is_wildcard_match(pattern: &str, text: &str) -> bool {
    let Some((prefix, pattern)) = pattern.split_once('*') else { return pattern == text };
    let (middle, suffix) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let inner = text.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
    let after = |rest, piece| str::split_once(rest, piece).map(|(_, after)| after);
    inner.is_some_and(|inner| middle.split('*').try_fold(inner, after).is_some())
}
