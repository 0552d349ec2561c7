//! The shape of JSON: which types each position has held, without the values.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::cassette::without_bom;

/// The types that one JSON position has held, and what was inside it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Tree {
    types: u8,
    /// By a field's name, or by one of the three marks below.
    pub children: BTreeMap<String, Tree>,
}

/// The child that holds an array's items.
pub(super) const ITEMS: &str = "[]";
/// The child that holds the entries of an object whose keys are data.
const ENTRIES: &str = "{id}";
/// Starts a child that is a value which acts as a name.
pub(super) const VALUE: &str = "= ";

const TYPE_NAMES: [&str; 7] = ["null", "boolean", "number", "string", "array", "object", "text"];
const NULL: u8 = 1;
const BOOLEAN: u8 = 1 << 1;
const NUMBER: u8 = 1 << 2;
const STRING: u8 = 1 << 3;
const ARRAY: u8 = 1 << 4;
const OBJECT: u8 = 1 << 5;
/// Not JSON at all.
const TEXT: u8 = 1 << 6;

/// Whether a child's key is the name of a field.
pub(super) fn is_field(key: &str) -> bool {
    key != ITEMS && key != ENTRIES && !key.starts_with(VALUE)
}

/// What reading one cassette needs besides its bytes.
pub(super) struct Context<'a> {
    /// The fields whose values act as names.
    pub naming_fields: &'a BTreeSet<String>,
    /// The values that the traffic has called ids so far.
    pub ids: HashSet<String>,
}

impl Tree {
    /// Merges in the shape of `json`, which may be any text.
    pub fn add(&mut self, json: &[u8], context: &mut Context) {
        let json = without_bom(json).trim_ascii();
        // A bare number or word is wording, even when it happens to be JSON.
        if matches!(json.first(), Some(b'{' | b'['))
            && serde_json::from_slice::<IgnoredAny>(json).is_ok()
        {
            let reader = Reader { tree: self, context, key: "" };
            let _ = reader.deserialize(&mut serde_json::Deserializer::from_slice(json));
        } else if !json.is_empty() {
            self.types |= TEXT;
        }
    }

    /// The types that say something: a null is what any field may be.
    pub fn types(&self) -> u8 {
        self.types & !NULL
    }

    /// Whether its children are all that it can hold: an object's fields, or the values seen.
    pub fn lists_members(&self) -> bool {
        self.types & OBJECT != 0 || self.children.keys().any(|key| key.starts_with(VALUE))
    }

    pub fn is_nullable(&self) -> bool {
        self.types & NULL != 0
    }

    pub fn type_names(&self) -> String {
        let held = (0..).zip(TYPE_NAMES).filter(|(bit, _)| self.types & 1 << bit != 0);
        let names: Vec<_> = held.map(|(_, name)| name).collect();
        if names.is_empty() { "empty".into() } else { names.join(" or ") }
    }

    pub fn child(&mut self, key: &str) -> &mut Self {
        if !self.children.contains_key(key) {
            self.children.insert(key.into(), Self::default());
        }
        self.children.get_mut(key).expect("it was just inserted")
    }
}

/// Merges a JSON text into a tree as it is parsed, with no value in between.
struct Reader<'a, 'hints> {
    tree: &'a mut Tree,
    context: &'a mut Context<'hints>,
    /// The member whose value comes next.
    key: &'a str,
}

impl<'de> DeserializeSeed<'de> for Reader<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Reader<'_, '_> {
    fn is_name(&self) -> bool {
        self.context.naming_fields.contains(self.key)
    }

    fn saw<E>(self, kind: u8) -> Result<(), E> {
        self.tree.types |= kind;
        Ok(())
    }
}

impl<'de> Visitor<'de> for Reader<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.saw(NULL)
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        self.saw(BOOLEAN)
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        self.saw(NUMBER)
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        if self.is_name() {
            self.tree.child(&format!("{VALUE}{number}"));
        }
        self.saw(NUMBER)
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        self.saw(NUMBER)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if self.is_name() && !looks_like_id(text) {
            self.tree.child(&format!("{VALUE}{text}"));
        }
        let is_id = self.key == "id" || self.key.ends_with("_id") || self.key.ends_with("Id");
        if is_id && !text.is_empty() && !looks_like_id(text) && !self.context.ids.contains(text) {
            self.context.ids.insert(text.into());
        }
        self.saw(STRING)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let tree = self.tree.child(ITEMS);
        while items.next_element_seed(Reader { tree, context: self.context, key: "" })?.is_some() {}
        self.saw(ARRAY)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        #[derive(serde::Deserialize)]
        struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

        while let Some(Key(key)) = members.next_key()? {
            // An object may be a table, whose keys are data.
            let digits = key.bytes().filter(u8::is_ascii_digit).count();
            let is_number = digits > 0 && digits == key.len();
            let is_data = is_number || digits > 3;
            let tree = self.tree.child(if is_data { ENTRIES } else { &key });
            members.next_value_seed(Reader { tree, context: self.context, key: &key })?;
        }
        self.saw(OBJECT)
    }
}

/// `17`, `r-1` and `a3f9c2` do; `v3`, `v1beta2` and `oauth2` do not.
pub(super) fn looks_like_id(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let digits = text.matches(is_digit).count();
    let is_version = text.len() <= 10
        && digits <= 3
        && text.strip_prefix('v').is_some_and(|rest| rest.starts_with(is_digit));
    let stem = text.trim_end_matches(is_digit);
    let is_word =
        digits <= 2 && !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_lowercase());
    text.starts_with("xxxx") || digits > 0 && !is_version && !is_word
}
