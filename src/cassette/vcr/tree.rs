//! A YAML or JSON document whose scalars keep their text.
//!
//! Typed reading would not do: Python and Ruby write YAML 1.1, where an id such as `12e45` is a
//! string, and they tag bytes in ways of their own.

use std::collections::HashMap;
use std::rc::Rc;

use bytes::Bytes;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::VcrError;
use crate::cassette::decode_base64;
use crate::yaml::MAX_DEPTH;

/// How many bytes aliases may add to a document, beyond its own length.
const MAX_ALIASED_BYTES: usize = 8 << 20;
/// What a value costs besides its text, so that aliases of empty values count too.
const VALUE_BYTES: usize = 16;

#[derive(Clone, Debug)]
pub(super) enum Node {
    Null,
    Scalar(Bytes),
    List(Rc<[Node]>),
    /// Keys and values, in turn.
    Map(Rc<[Node]>),
}

impl Node {
    /// Reads the first document of `text`.
    pub fn parse(text: &str) -> Result<Self, VcrError> {
        let mut builder = Builder { room: MAX_ALIASED_BYTES + text.len(), ..Builder::default() };
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| VcrError::Syntax(error.marker().line()))?;
            if let Some(root) = builder.handle(event, span.start.line())? {
                return Ok(root);
            }
        }
        Ok(Self::Null)
    }

    /// The value of `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.pairs().find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Scalar(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// The items of a list, and nothing of any other value.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// The entries of a map, and nothing of any other value.
    pub fn pairs(&self) -> impl Iterator<Item = (&Self, &Self)> {
        let entries = if let Self::Map(entries) = self { &entries[..] } else { &[] };
        entries.chunks_exact(2).map(|pair| (&pair[0], &pair[1]))
    }
}

#[derive(Default)]
struct Builder {
    open: Vec<Collection>,
    /// Each anchor's value, with its size once its own aliases are expanded.
    anchors: HashMap<usize, (Node, usize)>,
    /// What aliases may still add.
    room: usize,
}

struct Collection {
    anchor: usize,
    items: Vec<Node>,
    size: usize,
}

impl Builder {
    /// Returns the root once it is complete.
    fn handle(&mut self, event: Event<'_>, line: usize) -> Result<Option<Node>, VcrError> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let node = scalar(&value, style, tag.as_deref()).ok_or(VcrError::Syntax(line))?;
                Ok(self.add(node, VALUE_BYTES + value.len(), anchor_id))
            }
            Event::Alias { anchor_id, .. } => {
                let (node, size) =
                    self.anchors.get(&anchor_id).cloned().ok_or(VcrError::Syntax(line))?;
                self.room = self.room.checked_sub(size).ok_or(VcrError::Aliases(line))?;
                Ok(self.add(node, size, 0))
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                if self.open.len() == MAX_DEPTH {
                    return Err(VcrError::Depth(line));
                }
                let anchor = anchor_id;
                self.open.push(Collection { anchor, items: Vec::new(), size: VALUE_BYTES });
                Ok(None)
            }
            Event::SequenceEnd { .. } => Ok(self.close(Node::List)),
            Event::MappingEnd { .. } => Ok(self.close(Node::Map)),
            _ => Ok(None),
        }
    }

    fn close(&mut self, kind: fn(Rc<[Node]>) -> Node) -> Option<Node> {
        let Collection { anchor, items, size } = self.open.pop()?;
        self.add(kind(items.into()), size, anchor)
    }

    /// Puts `node` in the open collection, or returns it if it is the root. Anchor 0 is none.
    fn add(&mut self, node: Node, size: usize, anchor: usize) -> Option<Node> {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        let Some(parent) = self.open.last_mut() else { return Some(node) };
        parent.items.push(node);
        parent.size += size;
        None
    }
}

/// `None` if it is tagged as base64, and is not.
fn scalar(value: &str, style: ScalarStyle, tag: Option<&Tag>) -> Option<Node> {
    // Python writes `!!binary`, and Ruby `!binary`.
    if tag.is_some_and(|tag| tag.suffix() == "binary") {
        return decode_base64(value).map(|bytes| Node::Scalar(bytes.into()));
    }
    let is_plain = tag.is_none() && matches!(style, ScalarStyle::Plain { .. });
    if is_plain && ["", "~", "null"].contains(&value) {
        return Some(Node::Null);
    }
    Some(Node::Scalar(Bytes::copy_from_slice(value.as_bytes())))
}
