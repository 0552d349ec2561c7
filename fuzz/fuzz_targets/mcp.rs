#![no_main]
#[path = "../../tests/it/properties/mcp.rs"]
mod property;
libfuzzer_sys::fuzz_target!(|input: &[u8]| property::holds(input));
