//! Rows from how the user's model did on the questions that people agree on.

use idkgen_abstain::{Basis, Categories, Panel, Stance, StanceReader};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::choice::{Choice, sample_order};
use crate::Question;

/// Marks a model's answers. Questions are known by their position in the input.
pub trait Examiner: Sync {
    /// Whether there is a prediction for the question.
    fn has_answer(&self, index: usize) -> bool;
    /// For a question that has a prediction, and that people agree on.
    fn mark(&self, index: usize, question: &Question, panel: &Panel) -> Attempt;
}

/// How a model did on one question.
pub enum Attempt {
    /// It gave people's answer, in any words.
    Right,
    /// It gave an answer that is like nobody's.
    Wrong(WrongAnswer),
    /// Partly right, or not readable.
    Between,
    /// It gave no answer.
    Declined,
}

/// A model's mistake.
pub struct WrongAnswer {
    /// Its final text.
    pub text: Box<str>,
    /// If its file has one. Higher is surer.
    pub confidence: Option<f64>,
}

/// What `--predictions` asks for.
pub struct PredictionOptions<'a> {
    /// Holds the predictions.
    pub examiner: &'a dyn Examiner,
    /// Of the rows that come from the predictions.
    pub max_unsure: f64,
}

/// Of the questions that have a prediction, before any limit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PredictionCounts {
    /// These become `plain`.
    pub right: usize,
    /// These become `unsure`, unless they are over the cap.
    pub wrong: usize,
    /// Of the wrong ones.
    pub over_cap: usize,
    /// Partly right or unreadable, and left out.
    pub between: usize,
    /// Left out.
    pub declined: usize,
    /// People do not agree on these, so they are selected as if there were no prediction.
    pub not_agreed: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Standing {
    #[default]
    NotPredicted,
    NotAgreed,
    Right,
    /// It is `unsure`, or in no row at all.
    NotRight,
}

#[derive(Default)]
pub(super) struct Examined {
    /// One for each question.
    pub standings: Vec<Standing>,
    /// Both are in sample order.
    pub plain: Vec<Choice>,
    pub unsure: Vec<Mistake>,
    pub counts: PredictionCounts,
}

pub(super) struct Mistake {
    pub choice: Choice,
    pub answer: WrongAnswer,
}

enum Finding {
    NotPredicted,
    NotAgreed,
    Marked(Attempt, Box<Choice>),
}

pub(super) fn examine(
    questions: &[Question],
    held_out: &[bool],
    options: &PredictionOptions,
    reader: &StanceReader,
) -> Examined {
    let find = |(index, question): (usize, &Question)| {
        if held_out[index] || question.reviewed_stance().is_some() || !options.examiner.has_answer(index) {
            return Finding::NotPredicted;
        }
        let panel = reader.weigh(&question.text, &question.answers);
        if !panel.decide(question.answerable).is_surely_plain() {
            return Finding::NotAgreed;
        }
        let attempt = options.examiner.mark(index, question, &panel);
        let stance = if matches!(attempt, Attempt::Right) { Stance::Plain } else { Stance::Unsure };
        let guidance = panel.guidance(stance, Basis::Model);
        Finding::Marked(attempt, Box::new(Choice { index, categories: Categories::default(), guidance }))
    };
    let mut examined = Examined::default();
    for finding in questions.par_iter().enumerate().map(find).collect::<Vec<_>>() {
        let standing = examined.add(finding);
        examined.standings.push(standing);
    }
    examined.plain.par_sort_by_cached_key(|choice| sample_order(&questions[choice.index]));
    examined.cap(options.max_unsure, questions);
    examined
}

impl Examined {
    pub fn standing(&self, index: usize) -> Standing {
        self.standings.get(index).copied().unwrap_or_default()
    }

    fn add(&mut self, finding: Finding) -> Standing {
        let counts = &mut self.counts;
        match finding {
            Finding::NotPredicted => return Standing::NotPredicted,
            Finding::NotAgreed => {
                counts.not_agreed += 1;
                return Standing::NotAgreed;
            }
            Finding::Marked(Attempt::Right, choice) => {
                counts.right += 1;
                self.plain.push(*choice);
                return Standing::Right;
            }
            Finding::Marked(Attempt::Wrong(answer), choice) => {
                counts.wrong += 1;
                self.unsure.push(Mistake { choice: *choice, answer });
            }
            Finding::Marked(Attempt::Between, _) => counts.between += 1,
            Finding::Marked(Attempt::Declined, _) => counts.declined += 1,
        }
        Standing::NotRight
    }

    /// Keeps the mistakes that the model was least sure of, since those are the ones that it can learn to notice.
    fn cap(&mut self, share: f64, questions: &[Question]) {
        let in_sample_order = |mistakes: &mut Vec<Mistake>| {
            mistakes.par_sort_by_cached_key(|mistake| sample_order(&questions[mistake.choice.index]))
        };
        in_sample_order(&mut self.unsure);
        let plain = self.plain.len();
        let fits = |count: &usize| *count as f64 / (count + plain) as f64 <= share;
        let most = (1..=self.unsure.len()).take_while(fits).count();
        if most < self.unsure.len() {
            let confidence = |mistake: &Mistake| mistake.answer.confidence.unwrap_or(f64::INFINITY);
            self.unsure.sort_by(|a, b| confidence(a).total_cmp(&confidence(b)));
            self.counts.over_cap = self.unsure.drain(most..).count();
            in_sample_order(&mut self.unsure);
        }
    }
}
