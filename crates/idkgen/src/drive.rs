//! Runs a session for a person at a terminal: the runtime, Ctrl-C, progress, and the dry run.

use anyhow::{Context, Result};
use idkgen_client::{Cache, CancellationToken, Estimate, Job, Model, Session, Watch};
use indicatif::HumanDuration;
use serde_json::{Value, json};

use crate::connect::Target;
use crate::console::{ProgressDisplay, say};

/// One thread does it all: the work is waiting, and handing replies between threads costs more than it saves.
pub fn block_on<F: Future>(future: F) -> Result<F::Output> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start the async runtime")?;
    let output = runtime.block_on(future);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    Ok(output)
}

pub fn drive(session: &mut Session<impl Job>, target: &Target, model: &Model, batch: bool) -> Result<()> {
    if session.is_finished() {
        return Ok(());
    }
    let endpoint = target.endpoint()?;
    let progress = session.progress();
    let cancel = cancel_on_signal()?;
    say!(
        "Asking {} at {} about {} questions ({} more are cached).",
        model.name,
        target.shown_url(),
        progress.rows - progress.done,
        progress.done
    );
    let mut display = ProgressDisplay::new(progress.rows);
    let mut watch = Watch { cancel, progress: &mut |progress| display.show(progress) };
    Ok(block_on(async {
        if batch { session.run_batches(&endpoint, &mut watch).await } else { session.run(&endpoint, &mut watch).await }
    })??)
}

/// On its own thread, so that a second Ctrl-C works whatever the main one is doing.
fn cancel_on_signal() -> Result<CancellationToken> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut signals = runtime.block_on(async { Signals::new() }).context("cannot listen for Ctrl-C")?;
    let token = CancellationToken::new();
    let cancel = token.clone();
    std::thread::spawn(move || {
        runtime.block_on(signals.next());
        say!("Stopping once the requests in flight are in. Press Ctrl-C again to stop at once.");
        cancel.cancel();
        runtime.block_on(signals.next());
        say!("Stopped. Run the same command again to go on.");
        std::process::exit(crate::INTERRUPTED.into());
    });
    Ok(token)
}

/// Ctrl-C, and the signal with which a scheduler ends a job.
#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}

/// A dry run leaves no cache behind, so where there is none it looks at an empty one in a scratch folder.
pub fn open_cache(folder: &std::path::Path, dry_run: bool) -> Result<(Option<tempfile::TempDir>, Cache)> {
    let scratch = (dry_run && !Cache::exists(folder)).then(tempfile::tempdir).transpose()?;
    let cache = Cache::open(scratch.as_ref().map_or(folder, |scratch| scratch.path()))?;
    Ok((scratch, cache))
}

/// The summary and the text of a dry run. `packs` are the pack sizes to compare, the one in force first.
pub fn dry_run(
    session: &Session<impl Job>,
    example: Option<idkgen_client::Prompt>,
    packs: &[usize],
    batch: bool,
) -> Result<(Value, String)> {
    let mut text = String::new();
    if let Some(prompt) = example {
        text.extend(
            prompt.prefix.messages().iter().map(|message| format!("[{}]\n{}\n\n", message.role, message.content)),
        );
        text += &format!("[user]\n{}{}\n\n", if prompt.image.is_some() { "(the image)\n" } else { "" }, prompt.text);
    }
    let progress = session.progress();
    text += &format!(
        "Nothing was sent. Of {} questions, {} are cached. The rest would take, if no reply is rejected:",
        progress.rows, progress.cache_hits
    );
    let estimates = packs.iter().map(|&pack| session.estimate(pack, batch)).collect::<Result<Vec<_>, _>>()?;
    text.extend(estimates.iter().map(|estimate| describe(estimate, batch)));
    let named = |packed: bool| estimates.iter().find(|estimate| (estimate.pack > 1) == packed);
    let summary = json!({"dry_run": true, "requests": 0, "cache_hits": progress.cache_hits, "estimate": {"unpacked": named(false), "packed": named(true)}});
    Ok((summary, text))
}

fn describe(estimate: &Estimate, batch: bool) -> String {
    let Estimate { pack, requests, prompt_tokens, max_completion_tokens, .. } = estimate;
    let name = if *pack > 1 { format!("packed (--pack {pack})") } else { "unpacked".into() };
    let cost = estimate
        .max_cost_usd
        .map_or(String::new(), |cost| format!(", up to ${cost:.4}{}", if batch { " at batch prices" } else { "" }));
    let time = match estimate.seconds.and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok()) {
        Some(time) => HumanDuration(time).to_string(),
        None if batch => "up to 24 hours a wave".into(),
        None => format!(
            "{:.1} minutes at a million tokens a minute (give --tpm or --rpm for your own)",
            estimate.quota_tokens as f64 / 1e6
        ),
    };
    format!(
        "\n  {name}: {requests} requests, about {prompt_tokens} prompt and up to {max_completion_tokens} completion tokens{cost}; {time}"
    )
}
