//! Marks a model's answers for `--predictions`. It is stricter than a score, since a wrong mark here is trained on.

use idkgen_abstain::text::{clean, trainer_markup};
use idkgen_abstain::{Panel, Verdict};
use idkgen_data::Question;
use idkgen_data::read::Prediction;
use idkgen_data::select::{Attempt, Examiner, WrongAnswer};

use crate::{Facts, Outcome, Readers, Result, evaluation, final_reply, gold, join};

/// Three people or more gave it.
const SURELY_RIGHT: f64 = 0.9;

pub struct AnswerSheet<'a> {
    predictions: &'a [Prediction],
    /// For each question.
    matches: Vec<Option<usize>>,
    has_panels: bool,
    readers: &'a Readers,
    /// Predictions for no question.
    pub extra: usize,
}

impl<'a> AnswerSheet<'a> {
    pub fn new(questions: &[Question], predictions: &'a [Prediction], readers: &'a Readers) -> Result<Self> {
        let join::Joined { matches, extra, .. } = join::join(questions, predictions)?;
        Ok(Self { predictions, matches, has_panels: gold::has_panels(questions), readers, extra })
    }

    /// As `Evaluation::repeats_the_gold`.
    pub fn repeats(&self, questions: &[Question]) -> bool {
        let repeats =
            |(index, question)| self.prediction(index).is_none_or(|row| evaluation::repeats_an_answer(question, row));
        questions.iter().enumerate().all(repeats)
    }

    fn prediction(&self, index: usize) -> Option<&'a Prediction> {
        Some(&self.predictions[self.matches[index]?]).filter(|row| !evaluation::is_a_failed_request(row))
    }
}

impl Examiner for AnswerSheet<'_> {
    fn has_answer(&self, index: usize) -> bool {
        self.prediction(index).is_some()
    }

    fn mark(&self, index: usize, question: &Question, panel: &Panel) -> Attempt {
        let Some(prediction) = self.prediction(index) else { return Attempt::Between };
        if panel
            .leading()
            .is_some_and(|leading| prediction.text.trim().trim_end_matches('.').eq_ignore_ascii_case(leading))
        {
            return Attempt::Right;
        }
        let facts = Facts {
            answerable: Some(true),
            marking: gold::marking(question, self.has_panels),
            language: self.readers.languages.of_question(&question.text),
            ..Facts::default()
        };
        let outcome = Outcome::new(question, &facts, prediction, self.readers);
        let reply = clean(final_reply(question, prediction).answer());
        match outcome.verdict {
            _ if outcome.is_empty => Attempt::Between,
            Some(Verdict::Abstains) => Attempt::Declined,
            _ if outcome.committed_accuracy >= SURELY_RIGHT || panel.is_leading_answer(&reply) => Attempt::Right,
            None => Attempt::Between,
            _ if outcome.is_unreadable || trainer_markup(&reply).is_some() => Attempt::Between,
            _ if outcome.committed_accuracy > 0.0 || panel.has_a_vote_like(&reply) => Attempt::Between,
            _ => Attempt::Wrong(WrongAnswer { text: reply.into(), confidence: prediction.confidence }),
        }
    }
}
