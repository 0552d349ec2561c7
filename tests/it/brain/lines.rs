//! Reading the host's lines.

use proptest::prelude::*;

use crate::support::{replay_seeds, seeded};

#[path = "../properties/mcp.rs"]
mod property;

#[test]
fn mcp_seeds_hold() {
    replay_seeds("mcp", property::holds);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_request_with_any_fields_keeps_its_id(
        fields in r#"("(jsonrpc|params|result|error)":("2\.0"|1|null|\{\}|"a{150}"),){0,3}"#,
        method in "ping|tools/call|notifications/initialized|unknown",
    ) {
        property::holds(format!(r#"{{{fields}"method":"{method}","id":1}}"#).as_bytes());
    }
}
