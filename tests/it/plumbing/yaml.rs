//! The limit on what a YAML file's aliases may expand to.

use tabtape::yaml;

/// Reads a list of one text of 100 KB, and so many aliases of it.
fn read_with_aliases(aliases: usize) -> Result<usize, String> {
    let text = format!("[&long {}{}]", "a".repeat(100_000), ", *long".repeat(aliases));
    let list = yaml::from_slice::<Vec<String>>(text.as_bytes());
    list.map(|list| list.len()).map_err(|error| error.to_string())
}

#[test]
fn aliases_may_add_8_mib_to_a_file() {
    assert_eq!(read_with_aliases(80), Ok(81));
    let refusal = "its aliases expand past the limit of 8 MiB or 100000 values at line 1";
    assert_eq!(read_with_aliases(90), Err(refusal.into()));
}
