//! JSON pointers, beyond reading one: writing, listing, and finding one in unparsed bytes.

use serde_json::Value;

use crate::cassette::json::{Kind, Node};

/// The string at `pointer`.
pub(super) fn text<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str()
}

/// The items of the list at `pointer`; none if there is no list.
pub(super) fn rows<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Writes `new` at `pointer`, making the objects that lead there.
pub(super) fn put(value: &mut Value, pointer: &str, new: impl Into<Value>) {
    let mut place = value;
    for segment in segments(pointer) {
        let index = segment.parse::<usize>().ok().filter(|index| place.get(index).is_some());
        place = match index {
            Some(index) => &mut place[index],
            None => {
                if !place.is_object() {
                    *place = Value::Null;
                }
                &mut place[segment]
            }
        };
    }
    *place = new.into();
}

/// Takes the member at `pointer` out of its object.
pub(super) fn remove(value: &mut Value, pointer: &str) {
    let (parent, _) = pointer.rsplit_once('/').unwrap_or_default();
    if let Some(Value::Object(members)) = value.pointer_mut(parent)
        && let Some(key) = segments(pointer).last()
    {
        // `remove` would reorder the rest, and `shift_remove` needs `preserve_order`.
        members.retain(|name, _| *name != key);
    }
}

/// Every value inside `value`, with its pointer.
pub(super) fn walk(value: &Value) -> Vec<(String, &Value)> {
    let mut found = Vec::new();
    let mut pending = vec![(String::new(), value)];
    while let Some((pointer, value)) = pending.pop() {
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            pending.push((format!("{pointer}/{index}"), item));
        }
        for (key, member) in value.as_object().into_iter().flatten() {
            let key = key.replace('~', "~0").replace('/', "~1");
            pending.push((format!("{pointer}/{key}"), member));
        }
        found.push((pointer, value));
    }
    found
}

/// The position in `nodes`, which were scanned from `bytes`, of the value at `pointer`.
pub(super) fn find(nodes: &[Node], bytes: &[u8], pointer: &str) -> Option<usize> {
    let root = nodes.iter().position(|node| node.parent().is_none())?;
    segments(pointer).try_fold(root, |parent, segment| {
        let mut children = (parent..nodes.len()).filter(|&at| nodes[at].parent() == Some(parent));
        match nodes[parent].kind {
            Kind::Array => children.nth(segment.parse().ok()?),
            _ => children.find(|&at| nodes[at].key(bytes) == segment.as_bytes()),
        }
    })
}

fn segments(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_is_found_in_unparsed_bytes_through_objects_and_lists() {
        let bytes = br#"{"parts": ["first", {"a/b": "second"}]}"#;
        let nodes = crate::cassette::json::nodes(bytes);
        for (pointer, expected) in [
            ("/parts/0", Some("first")),
            ("/parts/1/a~1b", Some("second")),
            ("/parts/2", None),
            ("/parts/first", None),
        ] {
            let found = find(&nodes, bytes, pointer).map(|at| nodes[at].string(bytes));
            assert_eq!(found.as_deref(), expected, "{pointer}");
        }
    }
}
