//! Judges text, with no I/O: votes to a stance, a reply to what it says, and whether the two agree.
//! The language lives in `Phrases`; the logic has none of its own beyond splitting text into clauses.

mod answers;
mod asked;
pub mod checks;
mod clauses;
mod error;
mod final_text;
mod language;
mod lists;
mod meaning;
mod pattern_set;
mod phrases;
mod script;
mod stance;
pub mod text;
pub mod things;
mod verdict;
mod votes;
pub mod words;

pub use answers::Answers;
pub use asked::{Asked, Kind};
pub use error::{Error, Result};
pub use final_text::{FinalText, final_text};
pub use language::{Language, Languages, ReplyLanguage};
pub use phrases::{Pattern, PhraseFile, PhraseLists, Phrases, WordSet};
pub use stance::{Basis, Decision, Guidance, Panel, Stance, StanceReader, Uncertainty};
pub use verdict::{FeatureNames, Judge, Polarity, Reading, Verdict};
pub use votes::{Categories, Category, Evidence, Tally, Thresholds, VoteReader, Votes};
