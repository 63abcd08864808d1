use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use idkgen_client::{Notice, Observer, Progress};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::{advice, say, signals};
use crate::output::counted;

const LINE_EVERY: Duration = Duration::from_secs(5);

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
}

impl Observer for ProgressDisplay {
    fn notice(&mut self, notice: &Notice) {
        tracing::warn!("{}", advice::on_notice(notice));
    }

    fn progress(&mut self, progress: &Progress) {
        let Progress { rows, done, cache_hits, failed, .. } = *progress;
        let rate = (done + failed - cache_hits) as f64 / self.started.elapsed().as_secs_f64();
        let mut line = format!("{done}/{rows} done, {cache_hits} cached, {failed} failed, {rate:.1}/s");
        if let Ok(left) = Duration::try_from_secs_f64((rows - done - failed) as f64 / rate) {
            line += &format!(", {:#} left", HumanDuration(left));
        }
        if let Some(cost) = progress.cost_usd {
            line += &format!(", ${cost:.4}");
        }
        if signals::is_stopping() {
            line += &format!(", waiting for {}", counted(progress.in_flight, "request"));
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
