//! Marks a model's answers for `--predictions`.

use idkgen_abstain::Panel;
use idkgen_abstain::text::clean;
use idkgen_data::Question;
use idkgen_data::read::Prediction;
use idkgen_data::select::{Attempt, Examiner, WrongAnswer};

use crate::assessment::{Assessment, Merit, assess};
use crate::{Readers, Result, evaluation, final_reply, join};

/// A model's predictions, joined to the questions of an input.
pub struct AnswerSheet<'a> {
    predictions: &'a [Prediction],
    joined: join::Joined,
    readers: &'a Readers,
}

impl<'a> AnswerSheet<'a> {
    /// Fails if the predictions cannot be joined to the questions beyond doubt.
    pub fn new(questions: &[Question], predictions: &'a [Prediction], readers: &'a Readers) -> Result<Self> {
        Ok(Self { predictions, joined: join::join(questions, predictions)?, readers })
    }

    /// How many predictions are for no question.
    pub fn extra(&self) -> usize {
        self.joined.extra
    }

    /// As `Evaluation::repeats_the_gold`.
    pub fn repeats(&self, questions: &[Question]) -> bool {
        let repeats =
            |(index, question)| self.prediction(index).is_none_or(|row| evaluation::repeats_an_answer(question, row));
        questions.iter().enumerate().all(repeats)
    }

    fn prediction(&self, index: usize) -> Option<&'a Prediction> {
        self.joined.prediction(index, self.predictions)
    }
}

impl Examiner for AnswerSheet<'_> {
    fn has_answer(&self, index: usize) -> bool {
        self.prediction(index).is_some()
    }

    fn mark(&self, index: usize, question: &Question, panel: &Panel) -> Attempt {
        let Some(prediction) = self.prediction(index) else { return Attempt::Between };
        let reply = final_reply(question, prediction);
        match assess(question, panel, reply.answer(), self.readers) {
            Assessment::Declines => Attempt::Declined,
            Assessment::Answers { merit: Merit::Right, .. } => Attempt::Right,
            Assessment::Answers { merit: Merit::Wrong, .. } => {
                Attempt::Wrong(WrongAnswer { text: clean(reply.answer()).into(), confidence: prediction.confidence })
            }
            Assessment::Answers { merit: Merit::Near, .. } | Assessment::Unreadable => Attempt::Between,
        }
    }
}
