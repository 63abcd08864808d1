//! Runs a session with a progress display, until it ends or a signal stops it.

use anyhow::Result;
use idkgen_client::{Job, Sending, Session};

use super::progress::ProgressDisplay;
use super::{say, signals};
use crate::output::counted;
use crate::settings::endpoint::Target;
use crate::terminal::runtime::block_on;

/// Each request in flight holds a socket, and many systems allow only 256 or 1,024 files at first.
const OPEN_FILES: u64 = 2048 + 256;

pub fn run(session: &mut Session<impl Job>, target: &Target, sending: Sending) -> Result<()> {
    if session.is_finished() {
        return Ok(());
    }
    let (endpoint, progress) = (target.endpoint()?, session.progress());
    let _ = rlimit::increase_nofile_limit(OPEN_FILES);
    let _polite = signals::stop_politely(session.stopper());
    say!(
        "Asking {} at {} about {} ({} more cached).",
        session.model().name,
        target.shown_url(),
        counted(progress.rows - progress.done, "question"),
        progress.done
    );
    session.observe(ProgressDisplay::new(progress.rows));
    let outcome = match sending {
        Sending::Online => block_on(session.run(&endpoint)),
        Sending::Batches => block_on(session.run_batches(&endpoint)),
    };
    // This drops the display, which clears its line.
    session.observe(());
    Ok(outcome??)
}
