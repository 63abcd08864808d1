//! All that the policy can decide.

use std::time::Duration;

use crate::wire::{Field, Thinking};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reaction {
    Retry(Retry),
    /// Change how requests are made, and ask again.
    Adapt(Change),
    /// Send a pack's rows one at a time.
    Split,
    /// Give up on the row.
    Skip,
    Stop(Stop),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    /// The row uses up a try and waits, while the others go on.
    Row { at_least: Option<Duration> },
    /// Nothing is sent for this long, and then one request at a time. It is not held against the row.
    AfterPause(Duration),
    /// Send a row that once worked before any other.
    AfterControl,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Drop(Field),
    Thinking(Thinking),
    /// Undo what was tried against reasoning, and try no more.
    GiveUpOnThinking,
    HalvePacks,
    /// Go on to batches with nothing proven.
    SkipProbe,
    SmallerWaves,
}

/// What a server's failures were taken to mean, when they stopped a session.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The key is wrong, or lacks a permission.
    #[error("the server refused the API key")]
    BadKey,
    /// The model's name is wrong, or the key may not use it.
    #[error("the server has no such model for this key")]
    BadModel,
    /// Something answers, but not this API.
    #[error("this URL does not serve the API")]
    BadUrl,
    /// No root certificate vouches for the server.
    #[error("the server's certificate is not trusted")]
    Certificate,
    /// The credit or a spending cap has run out.
    #[error("the account is out of credit, or at its spending cap")]
    NoCredit,
    /// A limit for the day has run out.
    #[error("the account has reached a daily cap")]
    DailyCap,
    /// Requests are refused as too fast, however slowly they go.
    #[error("the server keeps refusing every request as too fast")]
    Throttled,
    /// The server took requests, and now refuses every one.
    #[error("the server now refuses every request, so the account is the likely cause")]
    Account,
    /// The server has refused every request of this session.
    #[error("the server refuses every request, so the settings or the account are the likely cause")]
    Settings,
    /// No connection was ever made.
    #[error("cannot reach the server")]
    NeverReached,
    /// It failed for longer than [`Limits::patience`](crate::Limits::patience).
    #[error("the server has not answered for too long")]
    Down,
    /// Every request takes longer than [`Limits::timeout`](crate::Limits::timeout).
    #[error("every request times out")]
    TimedOut,
    /// Every request is too large for the model or the account.
    #[error("every request is too large")]
    TooLarge,
    /// Every prompt is filtered.
    #[error("every request is refused by a content filter")]
    Filtered,
    /// Every reply is cut off, by its own length or by reasoning.
    #[error("every reply is cut off at the token cap")]
    CutOff,
    /// Every reply is billed, and has no text.
    #[error("every reply is billed but unusable")]
    Unusable,
    /// A call of the Batch API, or a batch as a whole, was refused.
    #[error("the provider refused a batch, or a call about one")]
    BatchRefused,
    /// The account's other batches leave no room.
    #[error("the account's batch queue stays full")]
    QueueFull,
}
