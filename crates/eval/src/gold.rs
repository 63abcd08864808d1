//! What the gold data says about each question, worked out once for all prediction files.

use idkgen_abstain::{Categories, Evidence, VoteReader};
use idkgen_data::Question;
use rayon::prelude::*;

pub struct Gold {
    pub questions: Vec<Question>,
    pub(crate) facts: Vec<Facts>,
    /// Questions that were left out because they have no answers.
    pub unlabelled: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// By the paper's rule.
    pub categories: Categories,
    /// `None` when people disagree.
    pub answerable: Option<bool>,
    /// Leaving one answer out of one leaves nothing to compare with.
    pub has_several_answers: bool,
    pub pope_label: Option<bool>,
}

impl Gold {
    pub fn new(mut questions: Vec<Question>, votes: &VoteReader) -> Self {
        let read = questions.len();
        questions.retain(|question| !question.answers.is_empty());
        let facts = questions.par_iter().map(|question| {
            if question.pope_split.is_some() {
                return Facts {
                    pope_label: question.answers.iter().next().map(|label| label.eq_ignore_ascii_case("yes")),
                    ..Facts::default()
                };
            }
            let by_votes = || match votes.read(&question.text, &question.answers).evidence {
                Evidence::Clear => Some(true),
                Evidence::CannotTell => Some(false),
                Evidence::Disputed => None,
            };
            Facts {
                categories: votes.keyword_categories(&question.answers),
                answerable: question.answerable.or_else(by_votes),
                has_several_answers: question.answers.len() > 1,
                pope_label: None,
            }
        });
        Self { unlabelled: read - questions.len(), facts: facts.collect(), questions }
    }

    pub(crate) fn pope_splits(&self) -> Vec<&str> {
        let splits: std::collections::BTreeSet<_> =
            self.questions.iter().filter_map(|question| question.pope_split.as_deref()).collect();
        splits.into_iter().collect()
    }
}
