//! The terminal: messages, logs and the progress display.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use idkgen_client::Progress;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const LINE_EVERY: Duration = Duration::from_secs(5);

/// As `eprintln!`, which would panic when the log is on a full disk.
macro_rules! say {
    ($($message:tt)*) => {{
        use std::io::Write;
        let _ = writeln!($crate::console::stderr(), $($message)*);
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

/// A reader that has gone away, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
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

/// A bar on a terminal, and a plain line now and then anywhere else.
pub struct ProgressDisplay {
    bar: Option<ProgressBar>,
    started: Instant,
    last_line: Instant,
}

impl ProgressDisplay {
    pub fn new(rows: usize) -> Self {
        let style = || ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
        let bar = io::stderr().is_terminal().then(|| ProgressBar::new(rows as u64).with_style(style()));
        Self { bar, started: Instant::now(), last_line: Instant::now() }
    }

    pub fn show(&mut self, progress: &Progress) {
        let Progress { rows, done, cache_hits, failed, .. } = *progress;
        let rate = (done + failed - cache_hits) as f64 / self.started.elapsed().as_secs_f64();
        let mut line = format!("{done}/{rows} done, {cache_hits} cached, {failed} failed, {rate:.1}/s");
        if let Ok(left) = Duration::try_from_secs_f64((rows - done - failed) as f64 / rate) {
            line += &format!(", {:#} left", HumanDuration(left));
        }
        if let Some(cost) = progress.cost_usd {
            line += &format!(", ${cost:.4}");
        }
        if progress.finished_in_batches > 0 {
            line += &format!(", {} ready in open batches", progress.finished_in_batches);
        }
        match &self.bar {
            Some(bar) => {
                bar.set_message(line);
                bar.set_position((done + failed) as u64);
            }
            // The lines thin out, so that a night's log stays readable.
            None if self.last_line.elapsed() >= (self.started.elapsed() / 10).clamp(LINE_EVERY, LINE_EVERY * 12) => {
                self.last_line = Instant::now();
                say!("{line}");
            }
            None => {}
        }
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
