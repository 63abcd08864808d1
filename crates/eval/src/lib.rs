//! Predictions and gold in, scores out. No I/O. docs/evaluation.md defines each score.

pub mod accuracy;
mod commitment;
mod compare;
mod gold;
mod join;
mod outcome;
mod pope;
pub mod risk;
mod scores;
mod stats;

pub use compare::{Comparison, compare};
pub use gold::{Facts, Gold};
pub use outcome::{Case, Evaluation, Outcome};
pub use stats::Score;

/// Why these predictions cannot be scored against this gold, worded for the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;
