//! The counts of a selection.

use std::collections::BTreeMap;

use super::{Omission, PredictionCounts, TwinCounts};
use crate::Question;

const EXAMPLES_OF_EACH_OMISSION: usize = 5;

/// Where the questions that were read went.
#[derive(Clone, Debug, Default)]
pub struct Funnel {
    /// From all the input files.
    pub questions_read: usize,
    /// Those that the rule is about, whether or not they were kept.
    pub matched: usize,
    /// Of the matched ones, those on a benchmark's image.
    pub held_out: usize,
    /// Of the matched ones, those whose stance is not sure or cannot be written.
    pub left_out: BTreeMap<Omission, usize>,
    /// The first few for each reason.
    pub left_out_examples: BTreeMap<Omission, Vec<Question>>,
    /// How many `plain` rows the input lacks.
    pub shortfall: usize,
    /// If twins were asked for.
    pub twins: Option<TwinCounts>,
    /// If predictions were given.
    pub predictions: Option<PredictionCounts>,
}

impl Funnel {
    pub(super) fn leave_out(&mut self, question: &Question, why: Omission) {
        *self.left_out.entry(why).or_default() += 1;
        let examples = self.left_out_examples.entry(why).or_default();
        if examples.len() < EXAMPLES_OF_EACH_OMISSION {
            examples.push(question.clone());
        }
    }
}
