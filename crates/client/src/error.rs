use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{CacheError, Failure, Stop};

/// Any error of a job's own. It comes back as [`Error::Job`](crate::Error::Job).
pub type JobError = Box<dyn std::error::Error + Send + Sync>;

/// A reply that a job rejected.
#[derive(Clone, Debug)]
pub struct Rejected {
    /// The job's reason.
    pub reason: &'static str,
    /// The reply.
    pub text: String,
}

/// Why a session stopped before it had tried every row. What it paid for until then is in the cache.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server fails in a way that no row can get past.
    #[error("{reason}")]
    Server {
        /// What the failure was taken to mean.
        reason: Stop,
        /// The last one.
        #[source]
        failure: Box<Failure>,
    },
    /// The next request could pass [`Limits::max_cost`](crate::Limits::max_cost).
    #[error("what is left to send could pass the limit of ${limit}, of which at worst ${spent:.4} is spent")]
    Budget {
        /// US dollars, with the most that requests of unknown cost can have cost.
        spent: f64,
        /// US dollars.
        limit: f64,
    },
    /// There is a limit on the cost, but no prices for the model of this name.
    #[error("a limit on the cost needs prices for the model {0:?}")]
    NoPrices(String),
    /// The job rejects nearly every reply.
    #[error("{rejected} of {replies} replies were rejected, so the run stopped before spending more")]
    MostlyRejected {
        /// The size of the sample.
        replies: usize,
        /// How many of them were rejected.
        rejected: usize,
        /// A few of those.
        examples: Vec<Rejected>,
    },
    /// Different prompts keep getting one reply. Those replies are set aside, and their rows will be asked again.
    #[error("the server gave {prompts} of {of} different prompts the same reply, {text:?}")]
    SameReply {
        /// The reply.
        text: String,
        /// How many prompts got it.
        prompts: usize,
        /// Of at most this many in a row.
        of: usize,
    },
    /// The server counts no tokens for an image. The reply is set aside.
    #[error(
        "the server drops the image: it counted {with_image} prompt tokens with it, and {without} for a longer text alone"
    )]
    ImageDropped {
        /// Prompt tokens of a row.
        with_image: u64,
        /// Prompt tokens of that row's text with a few more words, and no image.
        without: u64,
    },
    /// The job could not make a prompt, or refused a reply.
    #[error(transparent)]
    Job(JobError),
    /// An image could be hashed, but not read when it was to be sent.
    #[error("cannot read {}", path.display())]
    Image {
        /// Its file.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
    /// See [`CacheError`].
    #[error(transparent)]
    Cache(#[from] CacheError),
    /// See [`BatchError`].
    #[error(transparent)]
    Batch(#[from] BatchError),
    /// This is no name for a header.
    #[error("{0:?} is not a valid name for a header")]
    HeaderName(String),
    /// The value for the header of this name cannot be sent.
    #[error("the value for the {0} header holds a line break or a control character")]
    HeaderValue(String),
    /// The HTTP client could not be set up, most likely for want of root certificates.
    #[error("cannot set up HTTPS")]
    Https(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The session was stopped through its [`stopper`](crate::Session::stopper).
    #[error("interrupted")]
    Interrupted,
}

/// What stands in the way of a job's batches.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BatchError {
    /// This many lines of the job are in running batches, so sending them online would buy them twice.
    #[error("{0} requests of this job are in batches that are still running, and would be bought twice")]
    StillRunning(usize),
    /// Lines of the job are in a batch at another endpoint.
    #[error("requests of this job are in the batch {id} at {origin}")]
    Elsewhere {
        /// What [`forget_batch`](crate::forget_batch) takes.
        id: String,
        /// Its scheme, host and port.
        origin: String,
    },
    /// The provider does not know the batch with this id. It is gone, or belongs to another key.
    #[error("the provider does not know the batch {0}")]
    Vanished(String),
    /// The provider says that it has no file of results for the batch with this id.
    #[error("the provider no longer has the results of {0}")]
    ResultsGone(String),
    /// A part of the results of the batch with this id is missing. Nothing was deleted at the provider.
    #[error("the results of {0} did not download whole, so they were left at the provider")]
    PartialResults(String),
    /// Someone cancelled the batch with this id while the session waited for it.
    #[error("{0} was cancelled, so nothing more is submitted")]
    Cancelled(String),
    /// The cache has no open batch with this id.
    #[error("this cache has no open batch {0:?}")]
    NotOpen(String),
    /// A file of requests was given in place of one of results.
    #[error("this is the file of requests")]
    NotResults,
    /// A file of requests or results cannot be written or read.
    #[error(transparent)]
    File(io::Error),
}

/// Why a row has no output.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RowError {
    /// Its requests failed.
    #[error("{}", if *tries > 1 { format!("failed {tries} times") } else { "failed".into() })]
    Failed {
        /// How many of them.
        tries: u32,
        /// The last failure.
        #[source]
        failure: Arc<Failure>,
    },
    /// The job rejected too many of its replies.
    #[error("too few good replies in {attempts} paid attempts{}", last.map_or(String::new(), |reason| format!("; the last was rejected as {reason}")))]
    Rejected {
        /// Requests that were answered in this session.
        attempts: u8,
        /// The job's reason for the last rejection.
        last: Option<&'static str>,
    },
    /// The session stopped before it was settled.
    #[error("the run stopped before it was answered")]
    Unfinished,
}

/// This crate's result.
pub type Result<T> = std::result::Result<T, Error>;
