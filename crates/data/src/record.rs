//! A line of `answers.jsonl`, or without `responses` of `select`'s output.

use std::collections::BTreeMap;

use compact_str::CompactString;
use idkgen_abstain::things::Distance;
use idkgen_abstain::{Answers, Basis, Category, Evidence, Stance, Tally, VoteReader};
use serde::{Deserialize, Serialize};

use crate::dialogue::Exchange;
use crate::image::Parts;
use crate::question::id_for_image;
use crate::select::Selected;

/// A selected question, as it is stored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    /// As in the input.
    pub question_id: CompactString,
    /// Its path.
    pub image: Box<str>,
    /// Its text.
    pub question: Box<str>,
    /// What people answered.
    #[serde(default)]
    pub answers: Answers,
    /// A run folder of version 0.1.0 has neither this nor the basis.
    pub stance: Option<Stance>,
    /// Where the stance came from.
    pub basis: Option<Basis>,
    /// The paper's categories that it is in.
    #[serde(default)]
    pub categories: Vec<Category>,
    /// The commonest first.
    #[serde(default)]
    pub votes: Vec<Vote>,
    /// How many of the votes voice doubt.
    #[serde(default)]
    pub doubt_votes: u32,
    /// What the votes say as they are spelled.
    pub evidence: Option<Evidence>,
    /// The answer with most support, unless it is withheld.
    pub leading_answer: Option<CompactString>,
    /// Whether the stance is `plain`.
    #[serde(default)]
    pub counter_example: bool,
    /// The data set's own label, kept so that a test set made by `select` scores as its source does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answerable: Option<bool>,
    /// The id of the same question on its own photo.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin_of: Option<CompactString>,
    /// Of a twin: how like its photo is to the original's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin_distance: Option<Distance>,
    /// What the model answered, or what a twin's original has for an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrong_answer: Option<Box<str>>,
    /// Whether the responses are a reviewer's own.
    #[serde(default, rename = "reviewed_replies", skip_serializing_if = "std::ops::Not::not")]
    pub has_reviewed_replies: bool,
    /// The other columns that the templates read.
    #[serde(flatten, skip_deserializing)]
    pub columns: BTreeMap<String, String>,
    /// The replies that go into the data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub responses: Vec<String>,
}

/// An answer with its count. A file has it as a pair.
#[derive(Debug, Deserialize)]
pub struct Vote {
    /// As it is counted.
    pub answer: CompactString,
    /// How many people gave it.
    pub count: u32,
}

impl From<Tally> for Vote {
    fn from(Tally { answer, count, .. }: Tally) -> Self {
        Self { answer, count }
    }
}

impl Serialize for Vote {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.answer, self.count).serialize(serializer)
    }
}

impl Record {
    /// A column of one of these names is not written a second time.
    const KEYS: &str = "question_id image question answers stance basis categories votes doubt_votes evidence \
                        leading_answer counter_example answerable twin_of twin_distance wrong_answer \
                        reviewed_replies responses";

    /// `column_names` are those of the question's `other_cells`.
    pub fn new(selected: &Selected, reader: &VoteReader, column_names: &[String], responses: Vec<String>) -> Self {
        let Selected { question, categories, guidance, reviewed_replies } = selected;
        let votes = reader.read(&question.text, &question.answers);
        let columns = column_names.iter().cloned().zip(question.other_cells.iter().map(String::from));
        Self {
            question_id: question.id.clone(),
            image: question.image.clone(),
            question: question.text.clone(),
            answers: question.answers.clone(),
            stance: Some(guidance.stance),
            basis: Some(guidance.basis),
            categories: categories.iter().collect(),
            doubt_votes: votes.doubt,
            evidence: Some(if question.deciding_label() == Some(false) {
                Evidence::CannotTell
            } else {
                votes.evidence
            }),
            leading_answer: Some(guidance.leading.clone()).filter(|leading| !leading.is_empty()),
            votes: votes.tally.into_iter().map(Vote::from).collect(),
            counter_example: guidance.stance == Stance::Plain,
            answerable: question.answerable,
            twin_of: question.twin_of().map(CompactString::from),
            twin_distance: question.twin.as_ref().and_then(|twin| twin.distance),
            wrong_answer: question.wrong_answer.clone(),
            has_reviewed_replies: !reviewed_replies.is_empty(),
            columns: columns.filter(|(name, _)| Self::KEYS.split(' ').all(|key| key != name)).collect(),
            responses,
        }
    }

    /// What an image template makes its path from.
    pub fn image_parts(&self) -> Parts<'_> {
        Parts { id: "", question_id: id_for_image(&self.question_id, self.twin_of.as_deref()), path: &self.image }
    }

    /// One for each response.
    pub fn exchanges(&self) -> impl Iterator<Item = Exchange<'_>> {
        Exchange::each(&self.question_id, &self.image, &self.question, self.responses.iter().map(String::as_str))
    }
}
