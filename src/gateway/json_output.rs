//! Answers that must be bare JSON.

use serde_json::Value;

/// The most regular expressions in a schema, and the most memory that one may compile to.
const MAX_PATTERNS: usize = 128;
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// The JSON that a client asked for.
#[derive(Debug)]
pub struct JsonFormat {
    /// Without one, any object will do.
    schema: Option<(Value, jsonschema::Validator)>,
}

impl JsonFormat {
    pub const OBJECT: Self = Self { schema: None };

    pub fn with_schema(schema: Value) -> Result<Self, String> {
        if patterns(&schema) > MAX_PATTERNS {
            return Err(format!("it has over the limit of {MAX_PATTERNS} patterns"));
        }
        let bounded = jsonschema::PatternOptions::fancy_regex().size_limit(MAX_PATTERN_BYTES);
        let validator = jsonschema::options().with_pattern_options(bounded).build(&schema);
        let validator = validator.map_err(|error| format!("{:.200}", error.to_string()))?;
        Ok(Self { schema: Some((schema, validator)) })
    }

    pub fn schema(&self) -> Option<&Value> {
        self.schema.as_ref().map(|(schema, _)| schema)
    }

    /// The JSON in `answer`, without a fence or prose around it, or what is wrong with it.
    pub fn extract<'a>(&self, answer: &'a str) -> Result<&'a str, String> {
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
        let (json, value) = candidates
            .find_map(|json| Some((json, serde_json::from_str::<Value>(json).ok()?)))
            .ok_or("it is not valid JSON")?;
        match &self.schema {
            None if !value.is_object() => Err("it is not a JSON object".into()),
            None => Ok(json),
            Some((_, validator)) => validator.validate(&value).map(|()| json).map_err(|error| {
                let (place, fault) =
                    (error.instance_path().to_string(), error.masked().to_string());
                format!("it does not fit the schema at `{place:.100}`: {fault:.300}")
            }),
        }
    }
}

/// How many regular expressions `schema` holds.
fn patterns(schema: &Value) -> usize {
    let within: usize = match schema {
        Value::Object(fields) => fields.values().map(patterns).sum(),
        Value::Array(items) => items.iter().map(patterns).sum(),
        _ => 0,
    };
    let of_properties =
        schema["patternProperties"].as_object().map_or(0, |patterns| patterns.len());
    within + of_properties + usize::from(schema["pattern"].is_string())
}
