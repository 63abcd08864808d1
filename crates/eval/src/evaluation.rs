//! One file of predictions against the gold.

use idkgen_abstain::Verdict;
use idkgen_abstain::text::clean;
use idkgen_data::Question;
use idkgen_data::read::{Prediction, parse_list};
use rayon::prelude::*;

use crate::join::{self, Joined};
use crate::{Facts, Gold, Outcome, Readers, Result, final_reply};

/// With more replies than this in a language that has no phrases, the rest are no fair sample.
const MOST_UNJUDGED: f64 = 0.05;

/// One model's outcomes.
pub struct Evaluation<'a> {
    /// What they were marked against.
    pub gold: &'a Gold,
    /// For each gold question; `None` where its prediction is missing.
    pub outcomes: Vec<Option<Outcome<'a>>>,
    /// Rows in the file.
    pub predictions: usize,
    /// Gold questions that have an outcome.
    matched: usize,
    /// Predictions for no gold question.
    pub extra: usize,
    /// Predictions after the first for a question. They are ignored.
    pub duplicates: usize,
    /// Predictions in a language that has no phrases.
    pub unjudged: usize,
    /// What was asked besides the question, if the file says.
    pub instruction: Option<String>,
}

/// What a score sees of one question.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// From the gold.
    pub question: &'a Question,
    /// What the gold says of it.
    pub facts: &'a Facts,
    /// `None` if the prediction is missing.
    pub outcome: Option<&'a Outcome<'a>>,
    /// Of a twin: the outcome of its original.
    pub original: Option<&'a Outcome<'a>>,
}

impl Case<'_> {
    /// The value for its outcome, and 0 if the prediction is missing.
    pub fn or_zero(&self, value: impl Fn(&Outcome) -> f64) -> f64 {
        self.outcome.map_or(0.0, value)
    }

    /// `None` if the prediction is missing, or has no verdict.
    pub fn abstains(&self) -> Option<bool> {
        Some(self.outcome?.verdict? == Verdict::Abstains)
    }

    /// Whether scores that go by the verdict leave it out.
    pub fn is_unjudged(&self) -> bool {
        self.outcome.is_some_and(|outcome| outcome.verdict.is_none())
    }
}

impl<'a> Evaluation<'a> {
    /// Fails if the predictions cannot be joined to the gold beyond doubt.
    pub fn new(gold: &'a Gold, predictions: &'a [Prediction], readers: &Readers) -> Result<Self> {
        let joined = if gold.is_absent {
            Joined::in_order(predictions.len())
        } else {
            join::join(&gold.questions, predictions)?
        };
        let outcome = |(at, question): (usize, &Question)| {
            let prediction = joined.prediction(at, predictions)?;
            let outcome = Outcome::new(question, &gold.facts[at], prediction, readers);
            let denies = |thing| readers.denials.denies(final_reply(question, prediction).answer(), thing);
            Some(if gold.premise(at).is_some_and(denies) { outcome.into_abstention() } else { outcome })
        };
        let outcomes: Vec<_> = gold.questions.par_iter().enumerate().map(outcome).collect();
        let answered = gold.questions.iter().zip(&outcomes);
        let sample =
            answered.filter_map(|(question, outcome)| join::instruction(outcome.as_ref()?.prediction, question));
        let mut instructions: Vec<_> = sample.take(200).collect();
        instructions.sort();
        let commonest = instructions.chunk_by(|a, b| a == b).max_by_key(|same| same.len());
        Ok(Self {
            gold,
            predictions: predictions.len(),
            matched: outcomes.iter().flatten().count(),
            extra: joined.extra,
            duplicates: joined.duplicates,
            unjudged: outcomes.iter().flatten().filter(|outcome| outcome.verdict.is_none()).count(),
            instruction: commonest.map(|same| same[0].clone()),
            outcomes,
        })
    }

    /// Whether enough of the replies are in a known language for scores that go by the verdict.
    pub fn has_verdicts(&self) -> bool {
        self.unjudged as f64 <= MOST_UNJUDGED * self.matched as f64
    }

    /// Whether every prediction is, to the letter, one of its question's answers or their whole list.
    pub fn repeats_the_gold(&self) -> bool {
        self.cases().all(|case| case.outcome.is_none_or(|outcome| repeats_an_answer(case.question, outcome.prediction)))
    }

    /// Gold questions with no prediction.
    pub fn missing(&self) -> usize {
        self.outcomes.len() - self.matched
    }

    /// How many outcomes pass the test.
    pub fn count(&self, counts: impl Fn(&Outcome) -> bool) -> usize {
        self.outcomes.iter().flatten().filter(|outcome| counts(outcome)).count()
    }

    /// Each gold question with its outcome.
    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> + Clone {
        let all = self.gold.questions.iter().zip(&self.gold.facts).zip(&self.outcomes);
        all.map(|((question, facts), outcome)| Case {
            question,
            facts,
            outcome: outcome.as_ref(),
            original: facts.original.and_then(|at| self.outcomes[at as usize].as_ref()),
        })
    }
}

pub(crate) fn repeats_an_answer(question: &Question, prediction: &Prediction) -> bool {
    let text = clean(&prediction.text);
    question.answers.iter().any(|answer| answer.eq_ignore_ascii_case(&text))
        || parse_list(&text).is_some_and(|list| question.answers.iter().eq(&list))
}
