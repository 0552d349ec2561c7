//! The `tabtape` binary.

fn main() -> std::process::ExitCode {
    tabtape::cli::main()
}
