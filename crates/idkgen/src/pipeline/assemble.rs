//! The last step: each row with its replies, from the writer or a review, and the rows grouped into dialogues.

use std::collections::BTreeMap;

use idkgen_abstain::checks::Checks;
use idkgen_client::{Provenance, Rejected};
use idkgen_data::dialogue::{self, Dialogue, Exchange, Grouping};
use idkgen_data::image;
use idkgen_data::select::Selected;
use serde::Serialize;

use super::choose::{Chosen, ReplySource};
use super::write::{Replies, Written, brief};
use crate::output::record::{RejectedExample, Rejections};

const EXAMPLES_OF_EACH_REJECTION: usize = 5;
const LONGEST_EXAMPLE: usize = 400;
/// Dialogues are assembled for this many rows at a time, so that they are never all in memory.
const ROWS_AT_A_TIME: u64 = 256;

#[derive(Default)]
pub struct Dataset<'a> {
    pub rows: Vec<Answered<'a>>,
    pub failures: Vec<Failure<'a>>,
    /// By the name of the check.
    pub rejections: BTreeMap<String, Rejections>,
    pub provenance: Provenance,
}

pub struct Answered<'a> {
    pub row: &'a Selected,
    pub replies: Replies,
}

/// A line of `failed.jsonl`.
#[derive(Serialize)]
pub struct Failure<'a> {
    question_id: &'a str,
    reason: String,
}

/// `written` is for `chosen.rows_to_write()`.
pub fn assemble<'a>(chosen: &'a Chosen, written: Written, checks: &Checks) -> Dataset<'a> {
    let Written { replies, mut failures, mut rejected, provenance } = written;
    let mut dataset = Dataset { rows: Vec::with_capacity(chosen.rows.len()), provenance, ..Dataset::default() };
    let mut written = replies.into_iter().enumerate();
    for row in &chosen.rows {
        let replies = match chosen.reply_source(row) {
            ReplySource::Unfit(reason) => Err(reason),
            ReplySource::Review => Ok(reviewed(row, checks)),
            ReplySource::Writer => {
                let (at, replies) = written.next().expect("the writer was given each of these rows");
                rejected.remove(&at).into_iter().flatten().for_each(|reply| dataset.count_rejection(row, reply));
                replies.ok_or_else(|| failures.remove(&at).unwrap_or_default())
            }
        };
        match replies {
            Ok(replies) => dataset.rows.push(Answered { row, replies }),
            Err(reason) => dataset.failures.push(Failure { question_id: &row.question.id, reason }),
        }
    }
    dataset
}

/// The reviewer has seen the image, so their words stand. But the row's stance is what a reward or a filter reads.
fn reviewed(row: &Selected, checks: &Checks) -> Replies {
    let (brief, texts) = (brief(checks, row), &row.reviewed_replies);
    if let Some(text) = texts.iter().find(|text| !brief.takes_its_stance(text)) {
        tracing::warn!(
            "question {}: the review's reply {text:?} does not read as `{}`. It is kept; give the line the `stance` that fits, or delete its `responses` to have new ones written",
            row.question.id,
            row.guidance.stance.name()
        );
    }
    Replies::filling(texts.len(), texts.iter().map(String::as_str))
}

/// A row's place among those of its image.
struct Place<'a> {
    /// First the hash of the image's name, and then the position of the image's first row.
    group: u64,
    position: u64,
    answered: &'a Answered<'a>,
}

impl Dataset<'_> {
    fn count_rejection(&mut self, row: &Selected, Rejected { reason, mut text }: Rejected) {
        let rejections = self.rejections.entry(reason.into()).or_default();
        rejections.count += 1;
        if rejections.examples.len() < EXAMPLES_OF_EACH_REJECTION {
            text.truncate(text.floor_char_boundary(LONGEST_EXAMPLE));
            rejections.examples.push(RejectedExample { question: row.question.text.to_string(), reply: text });
        }
    }

    /// Hands over one dialogue for each image, in the order in which the images first appear.
    pub fn with_dialogues<T>(&self, take: impl FnOnce(&mut dyn Iterator<Item = Dialogue>) -> T) -> T {
        // By name, so that two images with one name meet, and get different ids. A sort needs less memory than a map.
        let name_hash =
            |answered: &Answered| idkgen_data::stable_hash("", image::short_name(&answered.row.question.image));
        let place = |(position, answered)| Place { group: name_hash(answered), position, answered };
        let mut places: Vec<_> = (0..).zip(&self.rows).map(place).collect();
        places.sort_unstable_by_key(|place| (place.group, place.position));
        for same_name in places.chunk_by_mut(|a, b| a.group == b.group) {
            let first = same_name[0].position;
            same_name.iter_mut().for_each(|place| place.group = first);
        }
        places.sort_unstable_by_key(|place| (place.group, place.position));
        let chunks = places.chunk_by(|a, b| a.group / ROWS_AT_A_TIME == b.group / ROWS_AT_A_TIME);
        take(&mut chunks.flat_map(|chunk| {
            let exchanges = chunk.iter().flat_map(|Place { answered: Answered { row, replies }, .. }| {
                Exchange::each(&row.question.id, &row.question.image, &row.question.text, replies.iter())
            });
            dialogue::assemble(exchanges, Grouping::Image)
        }))
    }
}
