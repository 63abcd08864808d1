//! What a session tells its caller while it runs.

use std::fmt;

use serde::Serialize;

use crate::Usage;

/// Follows a session. A session starts with `()`, which only logs notices through `tracing`.
pub trait Observer: Send {
    /// Called several times a second.
    fn progress(&mut self, _progress: &Progress) {}

    /// Called once for each thing that the user should know.
    fn notice(&mut self, notice: &Notice) {
        tracing::warn!("{notice}");
    }
}

impl Observer for () {}

/// A session's counts so far.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// All rows of the job.
    pub rows: usize,
    /// Rows that need nothing more, cached ones included.
    pub done: usize,
    /// Rows that the cache alone satisfied.
    pub cache_hits: usize,
    /// Rows that were given up on.
    pub failed: usize,
    /// Requests and batch lines sent, retries included.
    pub requests: u64,
    /// Of those, how many were refused as too fast.
    pub refused: u64,
    /// Tokens that the server counted.
    #[serde(flatten)]
    pub usage: Usage,
    /// In US dollars, if prices are known.
    pub cost_usd: Option<f64>,
    /// The part of that which is an estimate: timeouts and the like, and replies that came with no count of tokens.
    pub possibly_billed_usd: Option<f64>,
    /// Requests and batch lines that have not come back.
    #[serde(skip)]
    pub in_flight: usize,
    /// Batch lines that the provider has finished but not yet handed over.
    #[serde(skip)]
    pub finished_in_batches: u64,
}

/// A way in which a session had to differ from its settings, or a doubt about its replies.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// Requests now go without a field of the API.
    FieldRefused {
        /// Its name.
        field: &'static str,
        /// What is done in its place.
        instead: &'static str,
        /// The server's words.
        said: String,
    },
    /// The server gives one choice, whatever `n` is.
    ChoicesIgnored,
    /// Reasoning used up the token cap, so it is turned off with the field of this name.
    ReasoningTurnedOff(&'static str),
    /// Reasoning used up the token cap, so the cap is raised by this many tokens.
    CapRaised(u32),
    /// A pack was refused, so packs are now smaller.
    PacksShrunk {
        /// How many rows they hold.
        rows: usize,
        /// The server's words.
        said: String,
    },
    /// The model does not answer packs in JSON, so rows go alone.
    PacksAbandoned,
    /// The server counts far fewer tokens than were sent.
    PromptMayBeCut {
        /// By the server.
        counted: u64,
        /// By an estimate.
        sent: u64,
    },
    /// The server gives one prompt the same reply every time, so no row is asked twice.
    Greedy,
    /// Nothing shows whether the server drops images, since it gives no true count of tokens.
    ImagesUnchecked,
    /// The provider bills for writing prompts to its cache, and none is read again.
    CacheWritesUnread,
    /// The settings of a batch run could not be tried online, for this reason, so a small batch goes first.
    NoOnlineProbe(String),
    /// The cache had this one text for many prompts in a row. Those replies are set aside.
    SameReplyInCache(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FieldRefused { field, instead, said } => {
                write!(out, "the server refuses `{field}`; {instead} ({said})")
            }
            Self::ChoicesIgnored => write!(out, "the server ignores `n`; asking for one reply a request"),
            Self::ReasoningTurnedOff(field) => {
                write!(
                    out,
                    "the model's reasoning does not fit in the token cap, so requests now ask for none, with `{field}`"
                )
            }
            Self::CapRaised(room) => {
                write!(
                    out,
                    "the model's reasoning does not fit in the token cap, so the cap is raised by {room} tokens"
                )
            }
            Self::PacksShrunk { rows, said } => write!(out, "a pack was refused, so packs now hold {rows} ({said})"),
            Self::PacksAbandoned => {
                write!(out, "the model does not answer packs in the JSON that was asked for; going on without packing")
            }
            Self::PromptMayBeCut { counted, sent } => write!(
                out,
                "the server counted {counted} prompt tokens where about {sent} were sent; if it cut the prompt, the examples were lost, so raise its context size"
            ),
            Self::Greedy => {
                write!(
                    out,
                    "the server is greedy: it gives one prompt the same reply every time, so none is asked again"
                )
            }
            Self::ImagesUnchecked => {
                write!(out, "the server's token counts do not show whether the model is given the image")
            }
            Self::CacheWritesUnread => {
                write!(out, "the provider bills for caching each prompt, and none is read again")
            }
            Self::NoOnlineProbe(why) => {
                write!(out, "the settings could not be tried online ({why}), so a batch of a few lines goes first")
            }
            Self::SameReplyInCache(text) => {
                write!(out, "many prompts in a row have the same cached reply, {text:?}, so they are asked again")
            }
        }
    }
}
