//! Any schema and any value get a verdict, and mending drops no field but a null one.

use serde_json::Value;
use tabtape::gateway::schema::{self, Budget, Schema};

/// `input` is a JSON list of a schema and a value.
pub fn holds(input: &[u8]) {
    let Ok((root, value)) = serde_json::from_slice::<(Value, Value)>(input) else { return };
    let schema = Schema::new(root);
    let value = schema::read(&value.to_string()).unwrap();
    let mut budget = Budget::default();
    let messages = [
        schema.vet().err(),
        schema.check(&value, "$", &mut budget).err().map(|fault| fault.to_string()),
    ];
    assert!(messages.iter().flatten().all(|message| message.chars().count() < 600));

    let mut mended = value.clone();
    if schema.mend(&mut mended, &mut budget).is_ok() {
        for (key, field) in schema::fields(&value) {
            let is_null =
                field.is_null() || field.as_str().is_some_and(|text| text.trim() == "null");
            assert!(is_null || mended.get(key).is_some(), "{key} was lost");
        }
    }
}
