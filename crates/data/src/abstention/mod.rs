//! Judges people's votes and models' replies. The language lives in `Phrases`; the logic here has none of its own
//! beyond splitting text into clauses.

mod asked;
mod phrases;
mod verdict;
mod votes;
pub mod words;

pub use asked::{Asked, Kind};
pub use phrases::{Pattern, PatternSet, PhraseLists, Phrases, WordSet};
pub use verdict::{Judge, Reading, Verdict};
pub use votes::{Categories, Category, Evidence, Stance, Tally, Thresholds, VoteReader, Votes};
