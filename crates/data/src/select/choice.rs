//! A question that is kept, before it becomes a row.

use idkgen_abstain::{Categories, Guidance, Stance, StanceReader};

use crate::{Question, stable_hash};

/// A question that is kept, by its position in the input.
#[derive(Clone)]
pub(super) struct Choice {
    pub index: usize,
    pub categories: Categories,
    pub guidance: Guidance,
}

impl Choice {
    pub fn if_surely_plain(questions: &[Question], index: usize, reader: &StanceReader) -> Option<Self> {
        let question = &questions[index];
        let panel = reader.weigh(&question.text, &question.answers);
        let decision = panel.decide(question.answerable);
        decision.is_surely_plain().then(|| Self {
            index,
            categories: Categories::default(),
            guidance: panel.guidance(decision.stance, decision.basis),
        })
    }

    pub fn is_plain(&self) -> bool {
        self.guidance.stance == Stance::Plain
    }
}

/// `--limit` keeps the questions that come first by this, so a larger limit includes a smaller one.
pub fn sample_order(question: &Question) -> u64 {
    stable_hash("sample", &question.id)
}
