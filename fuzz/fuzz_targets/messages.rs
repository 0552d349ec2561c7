#![no_main]
#[allow(dead_code)]
#[path = "../../tests/it/properties/request.rs"]
mod property;
libfuzzer_sys::fuzz_target!(|input: &[u8]| property::messages(input));
