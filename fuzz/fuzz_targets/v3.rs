#![no_main]
#[allow(dead_code)]
#[path = "../../tests/it/properties/turn.rs"]
mod property;
libfuzzer_sys::fuzz_target!(|input: &[u8]| property::v3(input));
