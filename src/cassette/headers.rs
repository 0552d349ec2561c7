//! Headers as a cassette file spells them: sorted by name, with a list for a repeated one.

use std::collections::BTreeMap;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Each header's value, or a list of its values.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Headers(BTreeMap<String, Values>);

impl From<&HeaderMap> for Headers {
    fn from(headers: &HeaderMap) -> Self {
        let values = |name| headers.get_all(name).iter().map(|value| value.as_bytes().to_vec());
        Self(
            headers.keys().map(|name| (name.to_string(), Values(values(name).collect()))).collect(),
        )
    }
}

impl TryFrom<Headers> for HeaderMap {
    type Error = String;

    fn try_from(written: Headers) -> Result<Self, String> {
        const TOO_MANY: &str = "there are too many headers";
        let mut headers = Self::try_with_capacity(written.0.len()).map_err(|_| TOO_MANY)?;
        for (name, values) in written.0 {
            let name: HeaderName = name.parse().map_err(|_| "a header's name is invalid")?;
            for value in values.0 {
                let value = HeaderValue::from_bytes(&value)
                    .map_err(|_| format!("the header {name} holds a control character"))?;
                headers.try_append(&name, value).map_err(|_| TOO_MANY)?;
            }
        }
        Ok(headers)
    }
}

#[derive(PartialEq)]
struct Values(Vec<Vec<u8>>);

#[derive(Serialize)]
#[serde(untagged)]
enum Written<'a> {
    Text(&'a str),
    Binary { base64: String },
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = self.0.iter().map(|value| match str::from_utf8(value) {
            Ok(text) => Written::Text(text),
            Err(_) => Written::Binary { base64: BASE64_STANDARD.encode(value) },
        });
        match &written.collect::<Vec<_>>()[..] {
            [only] => only.serialize(serializer),
            several => several.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValuesVisitor)
    }
}

struct ValuesVisitor;

impl<'de> Visitor<'de> for ValuesVisitor {
    type Value = Values;

    // A decimal is refused, since `1.10` has become `1.1` by the time that it gets here.
    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a header's value in quotes, or a list of them")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Values, E> {
        Ok(Values(vec![text.into()]))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Values, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Values, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Values, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Values, A::Error> {
        let mut values = Vec::new();
        while let Some(Values(item)) = list.next_element()? {
            values.extend(item);
        }
        Ok(Values(values))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Values, A::Error> {
        let bytes = match (map.next_entry::<String, String>()?, map.next_key::<String>()?) {
            (Some((key, base64)), None) if key == "base64" => super::decode_base64(&base64),
            _ => None,
        };
        let bytes = bytes.ok_or_else(|| de::Error::invalid_type(de::Unexpected::Map, &self))?;
        Ok(Values(vec![bytes]))
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Values {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "HeaderValue".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "description": "Text; a list, if the header repeats; or bytes that are not UTF-8.",
            "anyOf": [
                { "type": ["string", "integer", "boolean"] },
                { "type": "array", "items": generator.subschema_for::<Self>() },
                {
                    "type": "object",
                    "properties": { "base64": { "type": "string" } },
                    "required": ["base64"],
                    "additionalProperties": false,
                },
            ],
        })
    }
}
