//! Predictions and gold in, scores out. No I/O. docs/evaluation.md defines each score.

pub mod accuracy;
mod assessment;
mod commitment;
mod compare;
mod evaluation;
mod examiner;
mod gold;
mod join;
mod outcome;
mod pope;
mod published;
mod reward;
pub mod risk;
mod scores;
mod stats;

pub use compare::{Comparison, compare, threshold_accuracy};
pub use evaluation::{Case, Evaluation};
pub use examiner::AnswerSheet;
pub use gold::{Facts, Gold, Marking};
use idkgen_abstain::things::Denials;
use idkgen_abstain::{Judge, Languages, Phrases, Reading, Thresholds, Verdict, VoteReader};
pub use outcome::{Outcome, final_reply};
pub use pope::PopeAbstentions;
pub use reward::reward;
pub use stats::{Mark, Paired, Score};

/// Why these predictions cannot be scored against this gold, worded for the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// With this crate's error.
pub type Result<T> = std::result::Result<T, Error>;

/// All that reads text.
pub struct Readers {
    judge: Judge,
    votes: VoteReader,
    languages: Languages,
    denials: Denials,
}

impl Readers {
    /// Fails if a list of phrases cannot be compiled.
    pub fn new(phrases: &Phrases, thresholds: Thresholds) -> idkgen_abstain::Result<Self> {
        let judge = Judge::new(phrases)?;
        Ok(Self {
            votes: VoteReader::new(phrases, thresholds, &judge)?,
            judge,
            languages: Languages::new(phrases),
            denials: Denials::new(phrases)?,
        })
    }

    /// Of a reply's final text. `None` in a language that has no phrases.
    pub fn verdict(&self, question: &str, reply: &str) -> Option<Verdict> {
        self.read(question, reply).map(|reading| reading.verdict)
    }

    fn read(&self, question: &str, reply: &str) -> Option<Reading> {
        let is_known = self.languages.can_read(reply, self.languages.of_question(question));
        is_known.then(|| self.judge.read(question, reply))
    }
}
