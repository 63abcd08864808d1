//! Asks an OpenAI-compatible endpoint many prompts, as fast as the account allows, and pays for each reply once.
//!
//! A [`Session`] finds what a [`Cache`] lacks for a [`Job`], sends it, stores each reply, lets the job review it, and
//! asks again for what was rejected. A `Vec<Prompt>` is a job that takes the first reply to each.
//!
//! ```no_run
//! use idkgen_client::{Cache, Endpoint, Limits, Message, Model, Prefix, Prompt, Role, Session};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let prefix = Prefix::new(vec![Message { role: Role::System, content: "Translate into French.".into() }]);
//! let prompts = vec![Prompt::new(&prefix, "Good morning"), Prompt::new(&prefix, "Thank you")];
//! let endpoint = Endpoint::new("http://localhost:8000/v1".parse()?, None)?;
//!
//! let mut session = Session::new(prompts, Cache::open("cache")?, Model::new("my-model"), Limits::default())?;
//! session.run(&endpoint).await?;
//! for row in session.into_rows() {
//!     println!("{}", row.output?.text);
//! }
//! # Ok(()) }
//! ```
//!
//! [`Session::run`], [`Session::run_batches`] and [`Session::export_batch`] differ only in how they send. They need
//! a tokio runtime with its timers and I/O enabled.

mod cache;
mod cost;
mod endpoint;
mod engine;
mod error;
mod job;
mod observer;
mod pace;
mod policy;
mod prompt;
mod session;
mod settings;
mod transport;
mod wire;

pub use cache::{Archive, Cache, CacheError, CacheStats, Damage, Reply};
pub use cost::{Estimate, Prices, Usage};
pub use endpoint::{Auth, Endpoint};
pub use error::{BatchError, Error, JobError, Rejected, Result, RowError};
pub use job::{Job, Rejection, Review, RowResult, Standing};
pub use observer::{Notice, Observer, Progress};
pub use policy::Stop;
pub use prompt::{Image, Message, PackItem, Prefix, Prompt, Role};
pub use session::{Provenance, Sending, Session};
pub use settings::{CapField, Limits, Model, OnCutOff, Reasoning};
pub use tokio_util::sync::CancellationToken;
pub use transport::batch::{
    BatchState, BatchStatus, Imported, batch_status, cancel_batches, forget_batch, import_batch,
};
pub use wire::{ErrorReply, Failure, Flaw};
