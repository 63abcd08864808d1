//! Asks an OpenAI-compatible endpoint many prompts, as fast as the account allows, and pays for each reply once.
//!
//! Describe the work as a [`Job`], open a [`Cache`], and start a [`Session`]. The session finds what the cache
//! lacks, sends it, stores each reply, lets the job review it, and goes round again for what was rejected.
//! [`Session::run`], [`Session::run_batches`] and [`Session::export_batch`] differ only in how they send.
//! `examples/translate.rs` is a whole program.
#![warn(missing_docs)]

mod batch;
mod cache;
mod cost;
mod endpoint;
mod error;
mod job;
mod ledger;
mod online;
mod pace;
mod prompt;
mod retry;
mod session;
mod settings;
mod wire;

pub use batch::{BatchStatus, Imported, batch_status, cancel_batches, import_batch};
pub use cache::{Cache, CacheStats, Reply};
pub use cost::{Estimate, Prices, Usage};
pub use endpoint::{Auth, Endpoint};
pub use error::{Error, Result};
pub use job::{Job, Review};
pub use ledger::Progress;
pub use prompt::{Image, Message, Prefix, Prompt};
pub use session::{Session, Watch};
pub use settings::{Limits, Model};
pub use tokio_util::sync::CancellationToken;
