//! What the user can do about each of the client's errors and notices. The client itself knows no flag or config key.

use std::error::Error as StdError;
use std::time::Duration;

use idkgen_client::{BatchError, CacheError, Error, Failure, Flaw, Notice, RowError, Stop};
use indicatif::HumanDuration;

const LONGEST_EXAMPLE: usize = 200;

/// The exit statuses.
#[derive(Clone, Copy)]
pub enum Status {
    Done = 0,
    Failed = 1,
    Usage = 2,
    /// The same command can go on later.
    Incomplete = 3,
    Interrupted = 130,
}

impl Status {
    pub fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref() {
            Some(Error::Interrupted) => Self::Interrupted,
            Some(
                Error::Budget { .. }
                | Error::Batch(BatchError::StillRunning(_) | BatchError::Cancelled(_))
                | Error::Server {
                    reason: Stop::NoCredit | Stop::DailyCap | Stop::Throttled | Stop::Account | Stop::QueueFull,
                    ..
                },
            ) => Self::Incomplete,
            _ => Self::Failed,
        }
    }
}

/// The error with its causes, and what to do about it.
pub fn on_error(error: &anyhow::Error) -> String {
    let advice = error.downcast_ref().and_then(for_client).or_else(|| error.downcast_ref().and_then(for_cache));
    let text = with_causes(error.as_ref());
    advice.map_or(text.clone(), |advice| format!("{text}\n{advice}"))
}

pub fn on_row(error: &RowError) -> String {
    let text = with_causes(error);
    match error {
        RowError::Failed { failure, .. } if matches!(**failure, Failure::Unusable(Flaw::CutOff | Flaw::Thinking)) => {
            text + "; raise --max-tokens"
        }
        _ => text,
    }
}

pub fn on_notice(notice: &Notice) -> String {
    let advice = match notice {
        Notice::Greedy => "turn sampling on there if you want two different replies to each question",
        Notice::CacheWritesUnread => "set `cache_breakpoint = true` for this model under [models] in the config",
        _ => return notice.to_string(),
    };
    format!("{notice}; {advice}")
}

pub fn on_notices(notices: &[Notice]) -> Vec<String> {
    notices.iter().map(on_notice).collect()
}

/// The layers under a `Failure` say only "error sending request", so of those only the last is shown.
fn with_causes(error: &(dyn StdError + 'static)) -> String {
    let shared = error.downcast_ref::<std::sync::Arc<Failure>>().map(AsRef::as_ref);
    let boxed = error.downcast_ref::<Box<Failure>>().map(AsRef::as_ref);
    match (shared.or(boxed), error.source()) {
        (Some(failure), _) => failure.summary(),
        (None, Some(source)) => format!("{error}: {}", with_causes(source)),
        (None, None) => error.to_string(),
    }
}

fn for_client(error: &Error) -> Option<String> {
    Some(match error {
        Error::Server { reason, failure } => return for_stop(*reason, failure),
        Error::Cache(error) => return for_cache(error),
        Error::Batch(error) => return for_batch(error),
        Error::Budget { .. } => "--max-cost is for one invocation.".into(),
        Error::NoPrices(model) => format!(
            "For --max-cost, add them to the config, in US dollars a million tokens:\n  [prices.{model:?}]\n  input = PRICE\n  output = PRICE"
        ),
        Error::MostlyRejected { examples, .. } => {
            let shown = examples.iter().map(|example| {
                format!("  {}: {:?}\n", example.reason, &example.text[..example.text.floor_char_boundary(LONGEST_EXAMPLE)])
            });
            shown.collect::<String>()
                + "Use a stronger model, or change the prompts or the checks. The replies are cached, and will be checked again for free."
        }
        Error::SameReply { .. } => "Those replies are kept out of the data. Check the server and the account, then run the same command again. \
            If one reply for all is what you want, put \"same_for_all\" in `off` under [checks] in the prompt set's set.toml."
            .into(),
        Error::ImageDropped { .. } => "Serve a vision model, with its projector if it has one. If the server only \
            leaves images out of its counts, give --no-image-check; to ask with no image on purpose, --no-image."
            .into(),
        Error::Image { .. } => "Put the image back, and run the same command again.".into(),
        Error::HeaderName(_) | Error::HeaderValue(_) => "Check the key, and [headers] in the config.".into(),
        Error::Https(_) => "Install the system's CA certificates, or name a file of them in SSL_CERT_FILE.".into(),
        _ => return None,
    })
}

fn for_stop(reason: Stop, failure: &Failure) -> Option<String> {
    let advice = match reason {
        Stop::BadKey => "Check the key, and that --api-key-env names its variable.",
        Stop::BadModel => "Check --model.",
        Stop::BadUrl => "Check --base-url, which usually ends in /v1.",
        Stop::Certificate => {
            "If a proxy or your own authority signs it, set SSL_CERT_FILE to a PEM file with that authority's certificate."
        }
        Stop::NoCredit => "Add credit, or raise the cap at the provider.",
        Stop::DailyCap => return Some(until_reset(failure.reply().and_then(|reply| reply.wait))),
        Stop::Throttled | Stop::Account => "Check the account's limits and credit.",
        Stop::Settings => "Check --model, --max-tokens, [body] in the config, and the account.",
        Stop::NeverReached => "Start the server, or check --base-url.",
        Stop::Down => "Run the same command again when it is back, or raise `patience` under [limits] in the config.",
        Stop::TimedOut => "Raise --timeout, or check the server.",
        Stop::TooLarge => "Lower --max-tokens or --pack, or give the server a longer context.",
        Stop::Filtered => "Check the prompts, and the provider's filter settings.",
        Stop::CutOff => {
            "Raise --max-tokens (`max_tokens` in the config), or turn the model's reasoning off under [body] in the config."
        }
        Stop::Unusable => "Check the server and --model.",
        Stop::BatchRefused => "Check --model, and that this endpoint has a Batch API.",
        Stop::QueueFull => "Wait for the account's other batches to end.",
        _ => return None,
    };
    Some(advice.into())
}

/// A daily cap that rolls names a short wait, which frees one request and not the day's.
fn until_reset(wait: Option<Duration>) -> String {
    match wait.filter(|wait| wait.as_secs() >= 15 * 60) {
        Some(wait) => format!("It resets in {} minutes, about {}.", wait.as_secs().div_ceil(60), HumanDuration(wait)),
        None => "Wait for it to reset, which can take up to a day.".into(),
    }
}

fn for_cache(error: &CacheError) -> Option<String> {
    let advice = match error {
        CacheError::Missing(_) => "Check the path; a job's cache is named with --cache.",
        CacheError::InUse(_) => "Wait for it to end, or give this one its own with --cache DIR.",
        CacheError::NoLocks(..) => "Give --cache a folder on another file system, such as the node's own disk.",
        CacheError::Newer { .. } => {
            "Upgrade idkgen, or use another folder with --cache DIR. The cache was left as it is."
        }
        CacheError::DamagedFirstFormat { .. } => {
            "Restore it from a copy, or save what can be read with `idkgen cache merge THIS --cache NEW`."
        }
        CacheError::Io(..) => "Check the free space and the permissions there, or use another folder with --cache DIR.",
        CacheError::NotAnExport(..) => "The lines before it were imported.",
        CacheError::NewerExport(_) => "Upgrade idkgen to read it.",
        _ => return None,
    };
    Some(advice.into())
}

fn for_batch(error: &BatchError) -> Option<String> {
    let forget = |id: &str| format!("`idkgen batch forget {}` with this cache gives it up.", shell_words::quote(id));
    Some(match error {
        BatchError::StillRunning(_) => "Wait for them with --batch, or stop them with `idkgen batch cancel`.".into(),
        BatchError::Elsewhere { id, .. } => {
            format!("Use that endpoint to collect or cancel it first. If that cannot be done, {}", forget(id))
        }
        BatchError::Vanished(id) => format!("Use the key that made it. If it is gone for good, {}", forget(id)),
        BatchError::PartialResults(id) | BatchError::ResultsGone(id) => {
            format!("Run the same command again. If that never helps, {}", forget(id))
        }
        BatchError::NotOpen(_) => "`idkgen batch status` lists those that it has.".into(),
        BatchError::NotResults => "Give the file of results.".into(),
        _ => return None,
    })
}
