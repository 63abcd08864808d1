//! The `idkgen` command.

fn main() -> std::process::ExitCode {
    idkgen::main()
}
