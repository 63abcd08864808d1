//! What every question must have for the job at hand.

use super::file::Whose;
use super::join::{Joined, Source};
use crate::error::fail;
use crate::read::sink::FileFacts;
use crate::{Error, Question, Result};

/// What the questions are read for, which says what they must have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    /// Text, answers or a label, and an image path.
    Generating,
    /// Text and an image path.
    Predicting,
    /// Only text.
    PredictingBlind,
    /// A label, or answers in the form that the data set scores against.
    Scoring,
    /// Only which image it is about.
    Holdout,
}

const MISMATCH: &str =
    "the questions and annotations do not match, or the row is incomplete; give the two files of one split";

impl Needs {
    pub(super) fn check(self, joined: &Joined, files: &[FileFacts]) -> Result<()> {
        let questions = &joined.questions;
        let seen = || FileFacts::describe_first_few(files);
        let all_have = |has: &dyn Fn(&Question, &Source) -> bool, problem: &str| {
            let mut lacking = questions.iter().zip(&joined.sources).filter(|(question, source)| !has(question, source));
            let Some((question, source)) = lacking.next() else { return Ok(()) };
            let count = lacking.count() + 1;
            Err(source.locate(Error::new(format!(
                "question {} ({count} of {} like it) {problem}",
                question.id,
                questions.len()
            ))))
        };
        let any_text = questions.iter().any(|question| !question.text.is_empty());
        if !any_text && !matches!(self, Self::Scoring | Self::Holdout) {
            fail!(
                "there are answers but no questions; add the questions file, or name their column with `--column question=NAME`. {}",
                seen()
            );
        }
        if matches!(self, Self::Generating | Self::Scoring) {
            if questions.iter().all(|question| question.answers.is_empty() && question.answerable.is_none()) {
                fail!(
                    "no question has answers. A test split has none, so use train or val. Otherwise add the annotations \
                     file, or name the column with `--column answers=NAME` or `--column answerable=NAME`. {}",
                    seen()
                );
            }
            all_have(&|_, source| source.origin.answers != Whose::Nobodys, &format!("has no answers: {MISMATCH}"))?;
        }
        if any_text && self != Self::Holdout {
            all_have(&|question, _| !question.text.is_empty(), &format!("has no text: {MISMATCH}"))?;
        }
        if matches!(self, Self::Generating | Self::Predicting | Self::Holdout) {
            all_have(
                &|question, _| !question.image.is_empty() || !question.image_id.is_empty(),
                "names no image (the bytes of one are no name); name its column with `--column image=NAME` or under \
                 [columns] in the config, or build the path with --image-template '{question_id}.jpg'",
            )?;
        }
        if matches!(self, Self::Generating | Self::Predicting) {
            all_have(
                &|question, _| !question.image.is_empty(),
                "has only an image id, and the file has no header to give its path; add, for example, --image-template \
                 'train2014/COCO_train2014_{id12}.jpg' ({id} is the id as it is, {id12} padded to 12 digits)",
            )?;
        }
        Ok(())
    }
}
