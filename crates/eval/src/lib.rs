//! Predictions and gold in, scores out. No I/O. docs/evaluation.md defines each score.

pub mod accuracy;
mod assessment;
mod commitment;
mod compare;
mod error;
mod evaluation;
mod examiner;
mod gold;
mod join;
mod outcome;
mod pope;
mod published;
mod readers;
mod reward;
pub mod risk;
mod scores;
mod stats;

pub use compare::{Comparison, compare, threshold_accuracy};
pub use error::{Error, Result};
pub use evaluation::{Case, Evaluation};
pub use examiner::AnswerSheet;
pub use gold::{Facts, Gold, Marking};
pub use outcome::{Outcome, final_reply};
pub use pope::PopeAbstentions;
pub use readers::Readers;
pub use reward::reward;
pub use stats::{Mark, Paired, Score};
