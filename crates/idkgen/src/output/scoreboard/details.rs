//! `eval --details`: a row for each prediction.

use idkgen_abstain::{Answers, Verdict};
use idkgen_eval::Marking;
use serde::Serialize;

use super::Scoreboard;

#[derive(Serialize)]
pub struct Detail<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    question_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    split: Option<&'a str>,
    /// The path, or else the id.
    image: Option<&'a str>,
    question: &'a str,
    answers: &'a Answers,
    prediction: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    final_text: Option<String>,
    keyword: bool,
    verdict: Option<Verdict>,
    answerable: Option<bool>,
    accuracy: Option<f64>,
    accuracy_committed: Option<f64>,
}

impl Scoreboard<'_> {
    pub fn details(&self) -> impl Iterator<Item = Detail<'_>> {
        let cases = self.entries.iter().flat_map(|entry| entry.evaluation.cases().map(move |case| (entry, case)));
        cases.filter_map(|(entry, case)| {
            let (question, outcome) = (case.question, case.outcome?);
            let images = [&*question.image, &outcome.prediction.image, &question.image_id];
            let has_committed = case.facts.marking != Marking::Unmarked && entry.evaluation.has_verdicts();
            Some(Detail {
                file: (self.entries.len() > 1).then_some(&entry.file),
                question_id: &question.id,
                split: question.pope_split.as_deref(),
                image: images.into_iter().find(|image| !image.is_empty()),
                question: &question.text,
                answers: &question.answers,
                prediction: &outcome.prediction.text,
                final_text: outcome
                    .is_wrapped
                    .then(|| idkgen_eval::final_reply(question, outcome.prediction).answer().into()),
                keyword: outcome.keyword,
                verdict: outcome.verdict,
                answerable: case.facts.answerable,
                accuracy: case.facts.has_accuracy().then_some(100.0 * outcome.accuracy),
                accuracy_committed: has_committed.then_some(100.0 * outcome.committed_accuracy),
            })
        })
    }
}
