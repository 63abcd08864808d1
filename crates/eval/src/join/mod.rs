//! Which prediction belongs to which question. A file is joined in one way throughout, never by position, and then
//! all else that both sides say of a question must agree.

mod agreement;
mod finder;
mod pope_blocks;

pub use agreement::instruction;
use agreement::{asks, could_show};
use finder::{Finder, Way};
use idkgen_data::Question;
use idkgen_data::prompt::{likeliest_question, question_key};
use idkgen_data::read::Prediction;

use crate::{Error, Result};

const EXAMPLES: usize = 2;
/// What VLMEvalKit writes in place of a reply. It is a missing prediction, and no abstention.
const FAILED_REQUEST: &str = "Failed to obtain answer via API";

pub struct Joined {
    /// For each gold question, the first prediction for it.
    matches: Vec<Option<usize>>,
    pub extra: usize,
    pub duplicates: usize,
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    prediction: &'a Prediction,
    question: &'a Question,
}

impl Joined {
    pub fn prediction<'a>(&self, question: usize, predictions: &'a [Prediction]) -> Option<&'a Prediction> {
        Some(&predictions[self.matches[question]?]).filter(|row| !row.text.starts_with(FAILED_REQUEST))
    }

    pub fn in_order(count: usize) -> Self {
        Self { matches: (0..count).map(Some).collect(), extra: 0, duplicates: 0 }
    }
}

pub fn join(questions: &[Question], predictions: &[Prediction]) -> Result<Joined> {
    let images = finder::Images::default();
    let finder = Finder::new(questions, predictions, &images);
    let mut matches = vec![None; questions.len()];
    let (mut pairs, mut extra, mut repeats) = (Vec::with_capacity(predictions.len()), Vec::new(), Vec::new());
    for (index, prediction) in predictions.iter().enumerate() {
        let found = finder.find(prediction)?;
        match found.first().map(|&at| matches[at]) {
            None => extra.push(prediction),
            Some(Some(first)) => repeats.push([&predictions[first], prediction]),
            Some(None) => {}
        }
        for at in found {
            matches[at].get_or_insert(index);
            pairs.push(Pair { prediction, question: &questions[at] });
        }
    }
    require_agreement(&pairs)?;
    let missing: Vec<_> =
        questions.iter().zip(&matches).filter(|(_, found)| found.is_none()).map(|(question, _)| question).collect();
    if extra.len() * 2 > predictions.len() && missing.len() * 2 > questions.len() {
        return Err(Error(format!(
            "{} of {} predictions belong to no gold question ({}), and {} of {} gold questions have no prediction ({}). Use the gold files, in the version and split, that the predictions were made for, and check that both have the same ids or image paths",
            extra.len(),
            predictions.len(),
            examples(extra.iter().map(|row| describe(&row.id, &row.image, likeliest_question(row.asked())))),
            missing.len(),
            questions.len(),
            examples(missing.iter().map(|row| describe(&row.id, &row.image, &row.text))),
        )));
    }
    // The same words are asked of many images, so words alone must leave no doubt that these are the gold's.
    if finder.way == Way::Text && (!repeats.is_empty() || !extra.is_empty() && !missing.is_empty()) {
        return Err(Error(
            "its rows have neither an id nor an image, and their questions do not match the gold's one to one, so a prediction could be for another image; give each row its question_id or, for lmms-eval, give the whole data set that it ran on as the gold".into(),
        ));
    }
    let differ = |[a, b]: &&[&Prediction; 2]| {
        !a.image.is_empty() && !b.image.is_empty() && a.image_name().likeness(&b.image_name()).is_none()
    };
    if let Some([a, b]) = repeats.iter().find(differ) {
        return Err(Error(format!(
            "predictions for two images, {} and {}, fit one gold question; give the gold the same paths",
            a.image_name(),
            b.image_name()
        )));
    }
    Ok(Joined { matches, extra: extra.len(), duplicates: repeats.len() })
}

fn require_agreement(pairs: &[Pair]) -> Result<()> {
    let failing = |holds: fn(&Prediction, &Question) -> bool| -> Vec<_> {
        pairs.iter().filter(|pair| !holds(pair.prediction, pair.question)).collect()
    };
    const ADVICE: &str = "Use the gold files, in the version and split, that the predictions were made for";
    let other_questions = failing(asks);
    if !other_questions.is_empty() {
        let shown = other_questions.iter().map(|Pair { prediction, question }| {
            format!(
                "id {} asks {:?} here and {:?} in the gold",
                prediction.id,
                likeliest_question(prediction.asked()),
                question.text
            )
        });
        return Err(Error(format!(
            "{} predictions answer another question than the gold's: {}. {ADVICE}",
            other_questions.len(),
            examples(shown)
        )));
    }
    let other_images = failing(could_show);
    if !other_images.is_empty() {
        let shown = other_images.iter().map(|Pair { prediction, question }| {
            format!(
                "id {} is on {} here and {} in the gold",
                question.id,
                prediction.image_name(),
                question.image_name()
            )
        });
        return Err(Error(format!(
            "{} predictions are about another image than the gold's: {}. {ADVICE}; if the files were only renamed, `--column image=` ignores their names",
            other_images.len(),
            examples(shown)
        )));
    }
    let is_no_echo = |prediction: &Prediction, question: &Question| {
        prediction.text.len() != question.text.len()
            || question.text.is_empty()
            || question_key(&prediction.text) != question_key(&question.text)
    };
    if failing(is_no_echo).len() * 2 > pairs.len() {
        return Err(Error(
            "the column that was read holds the questions; name the predictions' with `--column prediction=NAME`"
                .into(),
        ));
    }
    Ok(())
}

fn examples(all: impl Iterator<Item = String>) -> String {
    all.take(EXAMPLES).collect::<Vec<_>>().join("; ")
}

fn describe(id: &str, image: &str, question: &str) -> String {
    let parts = [("id", id), ("image", image), ("question", &question[..question.floor_char_boundary(60)])];
    let given: Vec<_> =
        parts.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name} {value:?}")).collect();
    if given.is_empty() { "a row with no id, image or question".into() } else { given.join(", ") }
}
