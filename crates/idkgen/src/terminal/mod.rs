//! The person at the terminal: messages and logs, progress, signals, and what to do about an error.

pub mod advice;
mod progress;
pub mod runtime;
pub mod session;
pub mod signals;

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// As `eprintln!`, which would panic when the log is on a full disk.
macro_rules! say {
    ($($message:tt)*) => {{
        use std::io::Write;
        let _ = writeln!($crate::terminal::stderr(), $($message)*);
    }};
}
pub(crate) use say;

/// Clears the progress bar's line first. The bar comes back with its next update.
pub fn stderr() -> io::Stderr {
    if io::stderr().is_terminal() {
        let _ = io::stderr().write_all(b"\r\x1b[2K");
    }
    io::stderr()
}

/// A reader that has gone away, such as `head`, is no error. Standard output is left to an output that was sent there.
pub fn print(text: &str) -> Result<()> {
    if idkgen_data::atomic::took_standard_output() {
        say!("{text}");
        return Ok(());
    }
    match if text.is_empty() { Ok(()) } else { writeln!(io::stdout(), "{text}") } {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot print the summary"),
    }
}

pub fn start_logging(verbose: u8) {
    let own = [Level::INFO, Level::DEBUG, Level::TRACE][usize::from(verbose.min(2))];
    let from_env =
        std::env::var("RUST_LOG").ok().filter(|text| !text.is_empty()).and_then(|text| text.parse::<Targets>().ok());
    let filter = from_env.unwrap_or_else(|| Targets::new().with_target("idkgen", own));
    let layer = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false).log_internal_errors(false);
    tracing_subscriber::registry().with(layer.with_filter(filter)).init();
}

/// Libraries panic on some damaged files, and the readers catch that. So a panic is reported only if it gets this far.
pub fn without_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static LAST: Mutex<String> = Mutex::new(String::new());
    std::panic::set_hook(Box::new(|panic| drop(LAST.lock().map(|mut last| *last = panic.to_string()))));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(anyhow!(
            "a fault in idkgen; please report it: {}",
            LAST.lock().map(|last| last.clone()).unwrap_or_default()
        ))
    })
}
