//! A mistake in a YAML file that shows only after parsing, and the line that it is on.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use super::Error;
use crate::yaml;

/// What is wrong with a value, and the keys and indexes that lead to it.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    path: Vec<String>,
    cause: String,
}

impl Mistake {
    pub fn new(cause: impl ToString) -> Self {
        Self { path: Vec::new(), cause: cause.to_string() }
    }

    /// The same mistake, seen from the map or list that has it under `key`.
    pub fn under(mut self, key: impl ToString) -> Self {
        self.path.insert(0, key.to_string());
        self
    }

    /// The error for this mistake in `file`, whose text is `source`.
    pub fn in_file(self, file: impl fmt::Display, source: &[u8]) -> Error {
        let outline: Outline = yaml::from_slice(source).unwrap_or_default();
        Error::invalid(file, format!("{} at line {}", self.cause, outline.line(&self.path)))
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.cause)
    }
}

/// The keys or indexes of a map or list. A scalar has none.
#[derive(Default)]
struct Outline(Vec<Entry>);

struct Entry {
    key: String,
    line: u64,
    value: Outline,
}

impl Outline {
    /// The line of the deepest entry on `path` that the file has.
    fn line(&self, path: &[String]) -> u64 {
        let mut line = 1;
        let mut outline = self;
        for key in path {
            let Some(entry) = outline.0.iter().find(|entry| entry.key == *key) else { break };
            line = entry.line;
            outline = &entry.value;
        }
        line
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self::default())
    }
}

/// Visitor methods that pass over a scalar.
macro_rules! scalars {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<Spanned<String>, Self>()? {
            self.0.push(Entry { line: key.referenced.line(), key: key.value, value });
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(item) = list.next_element::<Spanned<Self>>()? {
            let key = self.0.len().to_string();
            self.0.push(Entry { key, line: item.referenced.line(), value: item.value });
        }
        Ok(self)
    }

    scalars!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}
