//! The `idkgen` command.

// Reading and checking make millions of small strings, and the system's allocator takes a tenth of the time on them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    idkgen::main(std::env::args_os().collect()).into()
}
