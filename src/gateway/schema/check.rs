//! Whether a value fits a schema.
//!
//! Only a `$ref` can lead to one subschema twice, so its verdict on each list and object is
//! remembered. The cost is then at most the schema's size times the value's, where trying every
//! branch of a recursive `anyOf` would be exponential.

use std::collections::{HashMap, HashSet};
use std::ptr;

use serde_json::{Map, Value};

use super::Schema;
use super::budget::{Budget, Fault, text_weight, weight};
use super::patterns::Patterns;
use super::values::{fields, has_type, list, types};

/// How deeply subschemas may apply within each other. It ends a `$ref` that leads to itself.
const MAX_NESTING: usize = 200;
/// What a remembered verdict costs, which bounds their memory.
const STEPS_TO_REMEMBER: usize = 100;

impl Schema {
    /// `value` comes from [`read`](super::read). A misfit's place starts with `name`.
    pub fn check(&self, value: &Value, name: &str, budget: &mut Budget) -> Result<(), Fault> {
        let mut checker = Checker {
            schema: self,
            budget,
            patterns: Patterns::default(),
            verdicts: HashMap::new(),
            nesting: 0,
        };
        match checker.check(&self.root, value) {
            Ok(()) => Ok(()),
            Err(Stop::Fault(fault)) => Err(*fault),
            Err(Stop::Misfit(misfit)) => {
                let path = path_to(misfit.value, value).unwrap_or_default();
                Err(Fault::Misfit { place: format!("{name}{path}"), why: misfit.why() })
            }
        }
    }
}

struct Checker<'a> {
    schema: &'a Schema,
    budget: &'a mut Budget,
    patterns: Patterns<'a>,
    /// By the addresses of a reference's target and of the value.
    verdicts: HashMap<(*const Value, *const Value), Option<Misfit<'a>>>,
    nesting: usize,
}

/// It is put into words only at the end, since most are from a branch that is then discarded.
#[derive(Clone, Copy)]
struct Misfit<'a> {
    value: *const Value,
    keyword: &'a str,
    rule: &'a Value,
    /// How far the value is below the one being checked.
    depth: usize,
}

enum Stop<'a> {
    Misfit(Misfit<'a>),
    Fault(Box<Fault>),
}

type Checked<'a, T = ()> = Result<T, Stop<'a>>;

impl From<Fault> for Stop<'_> {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl<'a> Checker<'a> {
    fn check(&mut self, schema: &'a Value, value: &Value) -> Checked<'a> {
        self.enter(schema)?;
        let checked = self.keywords(schema, value);
        self.nesting -= 1;
        checked
    }

    fn enter(&mut self, schema: &Value) -> Result<(), Fault> {
        self.budget.spend(1 + schema.as_object().map_or(0, Map::len))?;
        self.nesting += 1;
        if self.nesting > MAX_NESTING { Err(Fault::TooCostly) } else { Ok(()) }
    }

    /// Checks one of a list's items or an object's fields.
    fn member(&mut self, schema: &'a Value, member: &Value) -> Checked<'a> {
        let misfit = self.attempt(schema, member)?;
        misfit.map_or(Ok(()), |misfit| {
            Err(Stop::Misfit(Misfit { depth: misfit.depth + 1, ..misfit }))
        })
    }

    /// Checks a value that need not fit.
    fn attempt(&mut self, schema: &'a Value, value: &Value) -> Checked<'a, Option<Misfit<'a>>> {
        match self.check(schema, value) {
            Ok(()) => Ok(None),
            Err(Stop::Misfit(misfit)) => Ok(Some(misfit)),
            Err(fault) => Err(fault),
        }
    }

    fn fits(&mut self, schema: &'a Value, value: &Value) -> Checked<'a, bool> {
        Ok(self.attempt(schema, value)?.is_none())
    }

    fn keywords(&mut self, schema: &'a Value, value: &Value) -> Checked<'a> {
        require(*schema != false, value, "", schema)?;
        // OpenAPI's way to allow null.
        if value.is_null() && schema["nullable"] == true {
            return Ok(());
        }
        for (keyword, rule) in fields(schema) {
            let fits = match value {
                Value::Number(number) => number_fits(keyword, rule, schema, number),
                Value::String(text) => self.text_fits(keyword, rule, text)?,
                Value::Array(items) => self.list_fits(keyword, rule, schema, items)?,
                Value::Object(object) => self.object_fits(keyword, rule, schema, value, object)?,
                Value::Null | Value::Bool(_) => true,
            };
            require(fits && self.any_fits(keyword, rule, schema, value)?, value, keyword, rule)?;
        }
        self.unevaluated(schema, value)
    }

    /// The keywords that apply to a value of any type.
    fn any_fits(
        &mut self,
        keyword: &str,
        rule: &'a Value,
        schema: &'a Value,
        value: &Value,
    ) -> Checked<'a, bool> {
        match keyword {
            "type" => {
                let is_unknown = types(rule).next().is_none();
                return Ok(is_unknown || types(rule).any(|name| has_type(value, name)));
            }
            "const" | "enum" => {
                self.budget.spend(weight(rule))?;
                let is_const = keyword == "const";
                return Ok(if is_const { rule == value } else { list(rule).contains(value) });
            }
            "not" => return Ok(!self.fits(rule, value)?),
            "anyOf" => return Ok(self.fitting_branches(list(rule), value, 1)? == 1),
            "oneOf" => return Ok(self.fitting_branches(list(rule), value, 2)? == 1),
            "allOf" => list(rule).iter().try_for_each(|part| self.check(part, value))?,
            "$ref" => self.reference(rule, value)?,
            "if" => {
                let branch = if self.fits(rule, value)? { "then" } else { "else" };
                self.check(&schema[branch], value)?;
            }
            _ => {}
        }
        Ok(true)
    }

    fn target(&mut self, reference: &Value) -> Result<Option<&'a Value>, Fault> {
        let Some(reference) = reference.as_str() else { return Ok(None) };
        self.budget.spend(4 + reference.len() / 4)?;
        Ok(self.schema.resolve(reference))
    }

    fn reference(&mut self, reference: &Value, value: &Value) -> Checked<'a> {
        let Some(target) = self.target(reference)? else { return Ok(()) };
        if !value.is_array() && !value.is_object() {
            return self.check(target, value);
        }
        let key = (ptr::from_ref(target), ptr::from_ref(value));
        if !self.verdicts.contains_key(&key) {
            self.budget.spend(STEPS_TO_REMEMBER)?;
            let verdict = self.attempt(target, value)?;
            self.verdicts.insert(key, verdict);
        }
        self.verdicts[&key].map_or(Ok(()), |misfit| Err(Stop::Misfit(misfit)))
    }

    /// How many branches fit, counting to `enough`. If none does, the deepest misfit is reported,
    /// since its branch is likeliest to be the one that was meant.
    fn fitting_branches(
        &mut self,
        branches: &'a [Value],
        value: &Value,
        enough: usize,
    ) -> Checked<'a, usize> {
        let rank = |misfit: &Misfit| (misfit.depth, !matches!(misfit.keyword, "type" | "const"));
        let mut furthest: Option<Misfit> = None;
        let mut fitting = 0;
        for branch in branches {
            match self.attempt(branch, value)? {
                Some(misfit) => furthest = [misfit].into_iter().chain(furthest).max_by_key(rank),
                None => fitting += 1,
            }
            if fitting == enough {
                break;
            }
        }
        match furthest {
            Some(misfit) if fitting == 0 && rank(&misfit) > (0, false) => Err(Stop::Misfit(misfit)),
            _ => Ok(fitting),
        }
    }

    fn text_fits(&mut self, keyword: &str, rule: &'a Value, text: &str) -> Checked<'a, bool> {
        Ok(match (keyword, rule) {
            ("minLength" | "maxLength", _) => {
                self.budget.spend(text_weight(text))?;
                count_fits(keyword, rule, text.chars().count())
            }
            ("pattern", Value::String(pattern)) => {
                self.patterns.is_match(pattern, text, self.budget)?
            }
            _ => true,
        })
    }

    fn list_fits(
        &mut self,
        keyword: &str,
        rule: &'a Value,
        schema: &'a Value,
        items: &[Value],
    ) -> Checked<'a, bool> {
        match keyword {
            "minItems" | "maxItems" => return Ok(count_fits(keyword, rule, items.len())),
            "uniqueItems" if *rule == true => {
                self.budget.spend(4 * items.iter().map(weight).sum::<usize>())?;
                return Ok(HashSet::<&Value>::from_iter(items).len() == items.len());
            }
            "contains" => {
                let mut count = 0;
                for item in items {
                    count += usize::from(self.fits(rule, item)?);
                }
                let least = schema["minContains"].as_u64().unwrap_or(1);
                return Ok(
                    count as u64 >= least && count_fits("max", &schema["maxContains"], count)
                );
            }
            "prefixItems" | "items" if rule.is_array() => {
                for (rule, item) in list(rule).iter().zip(items) {
                    self.member(rule, item)?;
                }
            }
            "items" => self.items_after(&schema["prefixItems"], rule, items)?,
            "additionalItems" if schema["items"].is_array() => {
                self.items_after(&schema["items"], rule, items)?;
            }
            _ => {}
        }
        Ok(true)
    }

    fn items_after(&mut self, prefix: &Value, rule: &'a Value, items: &[Value]) -> Checked<'a> {
        items.iter().skip(list(prefix).len()).try_for_each(|item| self.member(rule, item))
    }

    fn object_fits(
        &mut self,
        keyword: &str,
        rule: &'a Value,
        schema: &'a Value,
        value: &Value,
        object: &Map<String, Value>,
    ) -> Checked<'a, bool> {
        match keyword {
            "minProperties" | "maxProperties" => {
                return Ok(count_fits(keyword, rule, object.len()));
            }
            "required" => self.required(rule, value)?,
            "properties" => {
                for (key, field) in object {
                    self.budget.spend(1 + text_weight(key))?;
                    rule.get(key).map_or(Ok(()), |rule| self.member(rule, field))?;
                }
            }
            "patternProperties" => {
                for (pattern, rule) in fields(rule) {
                    self.budget.spend(1)?;
                    for (key, field) in object {
                        if self.patterns.is_match(pattern, key, self.budget)? {
                            self.member(rule, field)?;
                        }
                    }
                }
            }
            "additionalProperties" => {
                for (key, field) in object {
                    if !self.declares(schema, key)? {
                        self.member(rule, field)?;
                    }
                }
            }
            "propertyNames" => {
                for key in object.keys() {
                    self.budget.spend(text_weight(key))?;
                    if !self.fits(rule, &Value::from(key.as_str()))? {
                        return Ok(false);
                    }
                }
            }
            "dependencies" | "dependentRequired" | "dependentSchemas" => {
                for (key, rule) in fields(rule) {
                    self.budget.spend(1 + text_weight(key))?;
                    if object.contains_key(key) {
                        self.required(rule, value)?;
                        self.check(rule, value)?;
                    }
                }
            }
            _ => {}
        }
        Ok(true)
    }

    fn required(&mut self, keys: &'a Value, object: &Value) -> Checked<'a> {
        for key in list(keys) {
            self.budget.spend(weight(key))?;
            let is_present = key.as_str().is_none_or(|key| object.get(key).is_some());
            require(is_present, object, "required", key)?;
        }
        Ok(())
    }

    /// Whether `properties` or `patternProperties` covers `key`.
    fn declares(&mut self, schema: &'a Value, key: &str) -> Result<bool, Fault> {
        self.budget.spend(1 + text_weight(key))?;
        for (pattern, _) in fields(&schema["patternProperties"]) {
            if self.patterns.is_match(pattern, key, self.budget)? {
                return Ok(true);
            }
        }
        Ok(schema["properties"].get(key).is_some())
    }

    /// `unevaluatedProperties` and `unevaluatedItems`.
    fn unevaluated(&mut self, schema: &'a Value, value: &Value) -> Checked<'a> {
        let Some(rule) = schema.get(unevaluated_keyword(value)) else { return Ok(()) };
        let mut applied = Vec::new();
        self.collect_applied(schema, value, &mut applied)?;
        if applied[1..].iter().any(|inner| inner.get(unevaluated_keyword(value)).is_some()) {
            return Ok(());
        }
        for (key, field) in fields(value) {
            let mut is_evaluated = false;
            for schema in &applied {
                is_evaluated |= self.declares(schema, key)?;
                is_evaluated |= schema.get("additionalProperties").is_some();
            }
            if !is_evaluated {
                self.member(rule, field)?;
            }
        }
        for (index, item) in list(value).iter().enumerate() {
            let mut is_evaluated = false;
            for schema in &applied {
                is_evaluated |= self.evaluates_item(schema, index, item)?;
            }
            if !is_evaluated {
                self.member(rule, item)?;
            }
        }
        Ok(())
    }

    fn evaluates_item(
        &mut self,
        schema: &'a Value,
        index: usize,
        item: &Value,
    ) -> Checked<'a, bool> {
        self.budget.spend(1)?;
        let by_items = match schema.get("items") {
            Some(Value::Array(prefix)) => {
                index < prefix.len() || schema.get("additionalItems").is_some()
            }
            Some(_) => true,
            None => index < list(&schema["prefixItems"]).len(),
        };
        match schema.get("contains") {
            Some(rule) if !by_items => self.fits(rule, item),
            _ => Ok(by_items),
        }
    }

    /// Collects `schema`, and each subschema of it that applies to `value` itself and fits.
    fn collect_applied(
        &mut self,
        schema: &'a Value,
        value: &Value,
        applied: &mut Vec<&'a Value>,
    ) -> Checked<'a> {
        self.enter(schema)?;
        applied.push(schema);
        let mut inner = Vec::from_iter(self.target(&schema["$ref"])?);
        inner.extend(["allOf", "anyOf", "oneOf"].iter().flat_map(|key| list(&schema[key])));
        for (key, dependent) in fields(&schema["dependentSchemas"]) {
            self.budget.spend(1 + text_weight(key))?;
            inner.extend(value.get(key).and(Some(dependent)));
        }
        if let Some(condition) = schema.get("if") {
            let branch = if self.fits(condition, value)? { "then" } else { "else" };
            inner.extend([condition, &schema[branch]]);
        }
        for inner in inner {
            if self.fits(inner, value)? {
                self.collect_applied(inner, value, applied)?;
            }
        }
        self.nesting -= 1;
        Ok(())
    }
}

fn unevaluated_keyword(value: &Value) -> &'static str {
    if value.is_array() { "unevaluatedItems" } else { "unevaluatedProperties" }
}

fn require<'a>(fits: bool, value: &Value, keyword: &'a str, rule: &'a Value) -> Checked<'a> {
    if fits { Ok(()) } else { Err(Stop::Misfit(Misfit { value, keyword, rule, depth: 0 })) }
}

/// A keyword that begins with `min` or `max`.
fn count_fits(keyword: &str, rule: &Value, count: usize) -> bool {
    let Some(limit) = rule.as_u64() else { return true };
    if keyword.starts_with("min") { count as u64 >= limit } else { count as u64 <= limit }
}

fn number_fits(keyword: &str, rule: &Value, schema: &Value, number: &serde_json::Number) -> bool {
    let Value::Number(limit) = rule else { return true };
    let float = |number: &serde_json::Number| number.as_f64().unwrap_or_default();
    let integers = number.as_i128().zip(limit.as_i128());
    let order = match integers {
        Some((number, limit)) => number.cmp(&limit),
        None => float(number).total_cmp(&float(limit)),
    };
    match keyword {
        // In draft 4, a flag beside the limit makes it exclusive.
        "minimum" if schema["exclusiveMinimum"] != true => order.is_ge(),
        "maximum" if schema["exclusiveMaximum"] != true => order.is_le(),
        "minimum" | "exclusiveMinimum" => order.is_gt(),
        "maximum" | "exclusiveMaximum" => order.is_lt(),
        "multipleOf" => match integers {
            Some((number, divisor)) => number.checked_rem(divisor).is_none_or(|rest| rest == 0),
            None => {
                // 0.3 is a multiple of 0.1, though neither is exact in binary.
                let quotient = float(number) / float(limit);
                (quotient - quotient.round()).abs() <= quotient.abs() * 4.0 * f64::EPSILON
            }
        },
        _ => true,
    }
}

impl Misfit<'_> {
    /// It quotes the schema, and never the value.
    fn why(&self) -> String {
        let Self { keyword, rule, .. } = self;
        match *keyword {
            "" => "is not allowed".into(),
            "required" => format!("needs the field {rule}"),
            "type" => format!("must be of type {rule}"),
            "const" => format!("must be {rule}"),
            "enum" => format!("must be one of {rule}"),
            _ => format!("must satisfy \"{keyword}\": {rule}"),
        }
    }
}

/// The way from `outer` to the value at `address`, such as `.edits[0].path`.
fn path_to(address: *const Value, outer: &Value) -> Option<String> {
    if ptr::eq(address, outer) {
        return Some(String::new());
    }
    let in_field = |(key, field)| path_to(address, field).map(|rest| format!(".{key:.60}{rest}"));
    let in_item = |(index, item)| path_to(address, item).map(|rest| format!("[{index}]{rest}"));
    fields(outer).find_map(in_field).or_else(|| list(outer).iter().enumerate().find_map(in_item))
}
