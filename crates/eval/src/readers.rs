//! All that reads text, compiled once.

use std::sync::Arc;

use idkgen_abstain::things::Denials;
use idkgen_abstain::{Languages, Phrases, Reading, StanceReader, Thresholds, Verdict};

/// Reads questions, votes and replies. It is costly to make, and can be shared between threads.
pub struct Readers {
    pub(crate) stances: Arc<StanceReader>,
    pub(crate) languages: Languages,
    pub(crate) denials: Denials,
}

impl Readers {
    /// Fails if a list of phrases cannot be compiled.
    pub fn new(phrases: &Phrases, thresholds: Thresholds) -> idkgen_abstain::Result<Self> {
        Self::sharing(StanceReader::new(phrases, thresholds)?.into(), phrases)
    }

    /// For a caller that has made a reader from these phrases already.
    pub fn sharing(stances: Arc<StanceReader>, phrases: &Phrases) -> idkgen_abstain::Result<Self> {
        Ok(Self { stances, languages: Languages::new(phrases), denials: Denials::new(phrases)? })
    }

    /// Of a reply's final text. `None` in a language that has no phrases.
    pub fn verdict(&self, question: &str, reply: &str) -> Option<Verdict> {
        self.read(question, reply).map(|reading| reading.verdict)
    }

    pub(crate) fn read(&self, question: &str, reply: &str) -> Option<Reading> {
        let is_known = self.languages.can_read(reply, self.languages.of_question(question));
        is_known.then(|| self.stances.judge.read(question, reply))
    }
}
