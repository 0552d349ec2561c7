//! Answers that must be bare JSON.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::schema::{self, Budget, Fault, Schema};

/// The longest answer that is checked against a schema. As a tree it takes many times this.
const MAX_CHECKED_BYTES: usize = 8 << 20;

/// The JSON that a client asked for.
#[derive(Debug)]
pub struct JsonFormat {
    /// The schema as text, which takes no more memory than the request was charged for. Without
    /// one, any object will do.
    schema: Option<String>,
}

/// Why an answer is not the JSON that was asked for.
#[derive(Debug)]
pub enum Unfit {
    /// The model could put this right.
    Wrong(String),
    /// The gateway cannot tell whether it fits.
    Unchecked(String),
}

impl JsonFormat {
    pub const OBJECT: Self = Self { schema: None };

    pub fn with_schema(schema: Value) -> Result<Self, String> {
        let text = schema.to_string();
        Schema::new(schema).vet()?;
        Ok(Self { schema: Some(text) })
    }

    pub fn schema(&self) -> Option<&str> {
        self.schema.as_deref()
    }

    /// The JSON in `answer`, without a fence or prose around it.
    pub fn extract<'a>(&self, answer: &'a str, budget: &mut Budget) -> Result<&'a str, Unfit> {
        let invalid = || Unfit::Wrong("it is not valid JSON".into());
        let json = find_json(answer).ok_or_else(invalid)?;
        let Some(schema) = &self.schema else {
            let object = json.starts_with('{').then_some(json);
            return object.ok_or_else(|| Unfit::Wrong("it is not a JSON object".into()));
        };
        if json.len() > MAX_CHECKED_BYTES {
            let why = format!("it is over the limit of {MAX_CHECKED_BYTES} bytes");
            return Err(Unfit::Unchecked(why));
        }
        let schema = Schema::new(serde_json::from_str(schema).expect("it was written as JSON"));
        match schema.check(&schema::read(json).map_err(|_| invalid())?, "$", budget) {
            Ok(()) => Ok(json),
            Err(misfit @ Fault::Misfit { .. }) => {
                Err(Unfit::Wrong(format!("it does not fit the schema: {misfit}")))
            }
            Err(fault) => Err(Unfit::Unchecked(fault.to_string())),
        }
    }
}

fn find_json(answer: &str) -> Option<&str> {
    let between = |open: &str, close: &str| {
        answer.get(answer.find(open)?..answer.rfind(close)? + close.len())
    };
    let fenced = between("```", "```")
        .map(|block| block.trim_matches('`').trim_start_matches(char::is_alphabetic));
    // An array in a cut object, or an object in a cut array, is not the answer.
    let outermost = match answer.chars().find(|character| "{[".contains(*character)) {
        Some('[') => between("[", "]"),
        _ => between("{", "}"),
    };
    let mut candidates = [Some(answer), fenced, outermost].into_iter().flatten().map(str::trim);
    candidates.find(|json| serde_json::from_str::<IgnoredAny>(json).is_ok())
}
