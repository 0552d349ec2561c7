#![no_main]
#[allow(dead_code)]
#[path = "../../tests/it/properties/bridge.rs"]
mod property;
libfuzzer_sys::fuzz_target!(|input: &[u8]| property::holds(input));
