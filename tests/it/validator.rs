//! A general JSON Schema validator, which shares nothing with the gateway's own checker.

use serde_json::Value;

pub struct Validator {
    schemas: boon::Schemas,
    root: boon::SchemaIndex,
}

impl Validator {
    pub fn new(schema: Value) -> Self {
        let address = "urn:schema";
        let mut schemas = boon::Schemas::new();
        let mut compiler = boon::Compiler::new();
        compiler.add_resource(address, schema).unwrap();
        let root = compiler.compile(address, &mut schemas).unwrap();
        Self { schemas, root }
    }

    pub fn validate(&self, value: &Value) -> Result<(), String> {
        self.schemas.validate(value, self.root).map_err(|error| format!("{error:#}"))
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        self.validate(value).is_ok()
    }
}
