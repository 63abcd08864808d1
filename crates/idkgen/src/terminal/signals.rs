//! Ctrl-C, SIGTERM and SIGHUP. While requests are out, the first one waits for them; at any other time it ends the process.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use idkgen_client::CancellationToken;

use super::advice::Status;
use super::say;

/// A closing terminal, `timeout` and schedulers send a signal to the process and again to its group.
const ECHO: Duration = Duration::from_millis(250);

static SESSION: Mutex<Option<CancellationToken>> = Mutex::new(None);
static FIRST_SIGNAL: OnceLock<Instant> = OnceLock::new();

pub fn listen() -> Result<()> {
    let hangups_were_ignored = ignore_hangups();
    ctrlc::set_handler(on_signal).context("cannot listen for Ctrl-C")?;
    // A run under `nohup` is meant to outlive its terminal.
    if hangups_were_ignored {
        ignore_hangups();
    }
    Ok(())
}

pub fn is_stopping() -> bool {
    FIRST_SIGNAL.get().is_some()
}

/// While this lives, a signal stops the session and not the process.
pub struct Polite;

pub fn stop_politely(stopper: CancellationToken) -> Polite {
    set_session(Some(stopper));
    Polite
}

impl Drop for Polite {
    fn drop(&mut self) {
        set_session(None);
    }
}

fn set_session(stopper: Option<CancellationToken>) {
    *SESSION.lock().unwrap_or_else(PoisonError::into_inner) = stopper;
}

fn on_signal() {
    let session = SESSION.lock().unwrap_or_else(PoisonError::into_inner).clone();
    match (FIRST_SIGNAL.get(), session) {
        (Some(first), _) if first.elapsed() < ECHO => return,
        (None, Some(stopper)) => {
            FIRST_SIGNAL.get_or_init(Instant::now);
            say!("Stopping once every request in flight is back or has timed out. Press Ctrl-C again to stop at once.");
            return stopper.cancel();
        }
        (Some(_), Some(_)) => say!("Stopped. The requests in flight are lost; run the same command again to go on."),
        (_, None) => say!("Stopped."),
    }
    idkgen_data::atomic::exit(Status::Interrupted as i32)
}

/// Returns whether they were ignored before.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe call reads how a signal is handled")]
fn ignore_hangups() -> bool {
    // SAFETY: it installs no handler, and touches no memory of ours.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

#[cfg(not(unix))]
fn ignore_hangups() -> bool {
    false
}
