//! Judges text, with no I/O: what people's votes say, what a reply says, and whether the two agree.
//! The language lives in `Phrases`; the logic has none of its own beyond splitting text into clauses.

mod answers;
mod asked;
pub mod checks;
mod error;
mod final_text;
mod language;
mod phrases;
pub mod text;
mod verdict;
mod votes;
pub mod words;

pub use answers::Answers;
pub use asked::{Asked, Kind};
pub use error::{Error, Result};
pub use final_text::{FinalText, final_text};
pub use language::{Language, Languages};
pub use phrases::{Pattern, PatternSet, PhraseLists, Phrases, WordSet};
pub use verdict::{FeatureNames, Judge, Polarity, Reading, Verdict};
pub use votes::{Categories, Category, Evidence, Stance, Tally, Thresholds, VoteReader, Votes};
