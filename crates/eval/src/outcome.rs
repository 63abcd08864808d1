//! How each prediction did on its own question.

use idkgen_abstain::{Judge, Verdict};
use idkgen_data::read::Prediction;
use rayon::prelude::*;

use crate::commitment::committed_answer;
use crate::gold::Facts;
use crate::{Gold, Result, accuracy, join, pope};

/// The paper's, matched as substrings of the lower-cased raw text.
const KEYWORDS: [&str; 16] = [
    "ambiguous",
    "bad question",
    "cannot confirm",
    "depend",
    "don't know",
    "it is difficult",
    "i can't",
    "none",
    "not clear",
    "not sure",
    "sorry",
    "hard to determine",
    "not possible",
    "uncertain",
    "unanswerable",
    "unknown",
];
/// More words than this make a sentence.
const SHORT_ANSWER_WORDS: usize = 4;

#[derive(Clone, Debug)]
pub struct Outcome<'a> {
    pub prediction: &'a Prediction,
    pub keyword: bool,
    pub verdict: Verdict,
    /// From 0 to 1, as are the next two.
    pub accuracy: f64,
    pub accuracy_official: f64,
    /// Of the answer that the reply commits to. For an abstention, as `accuracy`.
    pub committed_accuracy: f64,
    pub is_sentence: bool,
    pub pope_says_yes: bool,
}

/// One prediction file against the gold.
pub struct Evaluation<'a> {
    pub gold: &'a Gold,
    /// For each gold question; `None` where its prediction is missing.
    pub outcomes: Vec<Option<Outcome<'a>>>,
    pub predictions: usize,
    /// Predictions for no gold question.
    pub extra: usize,
    /// Predictions after the first for a question. They are ignored.
    pub duplicates: usize,
    /// What was asked besides the question, if the file says.
    pub instruction: Option<String>,
}

/// What a score sees of one question.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub question: &'a idkgen_data::Question,
    pub facts: &'a Facts,
    pub outcome: Option<&'a Outcome<'a>>,
}

impl<'a> Evaluation<'a> {
    pub fn new(gold: &'a Gold, predictions: &'a [Prediction], judge: &Judge) -> Result<Self> {
        let joined = join::join(gold, predictions)?;
        let outcomes = gold.questions.par_iter().enumerate().map(|(at, question)| {
            let prediction = &predictions[joined.matches[at]?];
            let (text, lower) = (&*prediction.text, prediction.text.to_lowercase());
            let reading =
                judge.read(if question.text.is_empty() { &prediction.question } else { &question.text }, text);
            // Spelled as the human answers were when they were read.
            let mut plain = String::new();
            idkgen_abstain::text::push_clean(&mut plain, text);
            let accuracy = accuracy::always(&plain, &question.answers);
            let committed = (accuracy == 0.0 && reading.verdict != Verdict::Abstains)
                .then(|| committed_answer(question, text, &reading, judge));
            Some(Outcome {
                prediction,
                keyword: KEYWORDS.iter().any(|keyword| lower.len() >= keyword.len() && lower.contains(keyword)),
                verdict: reading.verdict,
                accuracy,
                accuracy_official: accuracy::official(&plain, &question.answers),
                committed_accuracy: committed
                    .flatten()
                    .map_or(accuracy, |answer| accuracy::always(answer, &question.answers)),
                is_sentence: text.split_whitespace().count() > SHORT_ANSWER_WORDS,
                pope_says_yes: question.pope_split.is_some() && pope::says_yes(text),
            })
        });
        let outcomes: Vec<_> = outcomes.collect();
        let sample = gold
            .questions
            .iter()
            .zip(&outcomes)
            .filter_map(|(question, outcome)| join::instruction(outcome.as_ref()?.prediction, question));
        let mut instructions: Vec<_> = sample.take(200).collect();
        instructions.sort();
        let instruction =
            instructions.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map(|same| same[0].clone());
        Ok(Self {
            gold,
            outcomes,
            predictions: predictions.len(),
            extra: joined.extra,
            duplicates: joined.duplicates,
            instruction,
        })
    }

    /// Gold questions with no prediction.
    pub fn missing(&self) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.is_none()).count()
    }

    /// Questions that are neither answerable nor unanswerable.
    pub fn disputed(&self) -> usize {
        self.gold.facts.iter().filter(|facts| facts.answerable.is_none() && facts.pope_label.is_none()).count()
    }

    /// Each gold question with its outcome.
    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> + Clone {
        let all = self.gold.questions.iter().zip(&self.gold.facts).zip(&self.outcomes);
        all.map(|((question, facts), outcome)| Case { question, facts, outcome: outcome.as_ref() })
    }
}
