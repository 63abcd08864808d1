//! `report.html`: what a run's data teaches, and its rows to review.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;
use idkgen_abstain::text::TRAINER_MARKUP;
use idkgen_abstain::things::Distance;
use idkgen_abstain::{Basis, Category, Stance};
use idkgen_data::select::Change;
use idkgen_data::{Record, Vote};
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::value::RawValue;

use super::page::{Page, link_to_images};
use crate::output::record::{LeftOutExample, RunRecord, describe_omission};

const PAGE: Page =
    Page { template: include_str!("report.html"), scripts: &[include_str!("review.js"), include_str!("report.js")] };
/// A browser stays quick with this many.
const MAX_LISTED: usize = 20_000;
const OPENING_WORDS: usize = 3;
const OPENINGS_SHOWN: usize = 10;

/// Takes rows one at a time, so that a run need not hold them all.
#[derive(Default)]
pub struct Report {
    rows: usize,
    by_stance: BTreeMap<Stance, BTreeMap<Basis, usize>>,
    openings: HashMap<String, usize>,
    listed: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
struct ListedRow<'a> {
    id: &'a str,
    image: &'a str,
    question: &'a str,
    votes: &'a [Vote],
    categories: &'a [Category],
    stance: Option<Stance>,
    basis: Option<Basis>,
    replies: &'a [String],
    /// Whether the writer could answer it, if a review said so.
    has_leader: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    twin_of: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distance: Option<Distance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wrong_answer: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_reviewed_replies: bool,
}

#[derive(Serialize)]
struct ScriptData<'a> {
    rows: &'a [Box<RawValue>],
    images: Option<&'a str>,
    /// The review that this run had.
    changes: &'a [Change],
    /// Tells the browser when what it has stored is of other input.
    input_hash: String,
    trainer_markup: &'a [&'a str],
    stances: &'a [StanceInWords],
    bases: BTreeMap<Basis, &'static str>,
}

#[derive(Serialize)]
struct StanceInWords {
    name: &'static str,
    means: &'static str,
}

#[derive(Serialize)]
struct Count {
    label: String,
    rows: usize,
}

#[derive(Serialize)]
struct LeftOut<'a> {
    label: String,
    rows: usize,
    examples: &'a [LeftOutExample],
}

impl Report {
    pub fn add(&mut self, row: &Record) {
        self.rows += 1;
        if let Some((stance, basis)) = row.stance.zip(row.basis) {
            *self.by_stance.entry(stance).or_default().entry(basis).or_default() += 1;
        }
        for reply in &row.responses {
            let end = reply.match_indices(' ').nth(OPENING_WORDS - 1).map_or(reply.len(), |(at, _)| at);
            let opening = reply[..end].trim_end_matches([',', '.']);
            match self.openings.get_mut(opening) {
                Some(count) => *count += 1,
                None => drop(self.openings.insert(opening.into(), 1)),
            }
        }
        if self.rows <= MAX_LISTED {
            self.listed.push(serde_json::value::to_raw_value(&listed(row)).expect("a row always encodes"));
        }
    }

    pub fn render(self, run: &RunRecord, changes: &[Change], images: Option<&Path>, folder: &Path) -> Result<String> {
        let images = images.map(|images| link_to_images(images, folder)).transpose()?;
        let stances = Stance::ALL.map(|stance| StanceInWords { name: stance.name(), means: lesson(stance) });
        let lessons = self.by_stance.iter().map(|(&stance, by_basis)| {
            let sources = by_basis.iter().map(|(&basis, &rows)| context! { basis => Serde(basis), means => source(basis), rows });
            context! { stance => stance.name(), means => lesson(stance), rows => by_basis.values().sum::<usize>(), sources => Vec::from_iter(sources) }
        });
        let mut openings: Vec<_> = self.openings.into_iter().map(|(label, rows)| Count { label, rows }).collect();
        openings.sort_unstable_by(|a, b| b.rows.cmp(&a.rows).then_with(|| a.label.cmp(&b.label)));
        openings.truncate(OPENINGS_SHOWN);
        let values = context! {
            run => Serde(run),
            total => self.rows,
            listed => self.listed.len(),
            lessons => Vec::from_iter(lessons),
            left_out => Serde(left_out(run)),
            openings => Serde(openings),
            rejected => run.output.rejections.values().map(|rejections| rejections.count).sum::<usize>(),
            stances => Serde(&stances),
            has_images => images.is_some(),
        };
        let data = ScriptData {
            rows: &self.listed,
            images: images.as_deref(),
            changes,
            input_hash: input_hash(run),
            trainer_markup: &TRAINER_MARKUP,
            stances: &stances,
            bases: self.by_stance.values().flat_map(BTreeMap::keys).map(|&basis| (basis, source(basis))).collect(),
        };
        PAGE.render(values, &data)
    }
}

fn input_hash(run: &RunRecord) -> String {
    let hashes: String = run.recipe.inputs.iter().filter_map(|input| input.blake3.as_deref()).collect();
    format!("{:08x}", idkgen_data::stable_hash("report", &hashes) >> 32)
}

/// The votes are not pooled again for the page. However they pool, an answer that most of those who answered gave leads.
/// With under a third of all the votes, it is not taught unseen.
fn surely_has_a_leader(row: &Record) -> bool {
    let total: u32 = row.votes.iter().map(|vote| vote.count).sum();
    let leading = match row.stance {
        // Its leading answer is withheld.
        Some(Stance::Unsure) => row.votes.first().filter(|vote| vote.count > row.doubt_votes),
        _ => row.votes.iter().find(|vote| Some(&vote.answer) == row.leading_answer.as_ref()),
    };
    leading.is_some_and(|vote| vote.count * 2 > total.saturating_sub(row.doubt_votes) && vote.count * 3 > total)
}

fn listed(row: &Record) -> ListedRow<'_> {
    ListedRow {
        id: &row.question_id,
        image: &row.image,
        question: &row.question,
        votes: &row.votes,
        categories: &row.categories,
        stance: row.stance.or(row.counter_example.then_some(Stance::Plain)),
        basis: row.basis,
        replies: &row.responses,
        has_leader: surely_has_a_leader(row),
        twin_of: row.twin_of.as_deref(),
        distance: row.twin_distance,
        wrong_answer: row.wrong_answer.as_deref(),
        has_reviewed_replies: row.has_reviewed_replies,
    }
}

fn lesson(stance: Stance) -> &'static str {
    match stance {
        Stance::Plain => "answer plainly",
        Stance::Likely => "answer with doubt",
        Stance::Absent => "say that the thing is not there",
        Stance::Unknowable => "say that no photo could show it",
        Stance::Scattered => "say that it cannot tell from this photo",
        Stance::Unsure => "say that it is not sure",
    }
}

fn source(basis: Basis) -> &'static str {
    match basis {
        Basis::Votes => "by people's votes",
        Basis::Label => "by the data set's label",
        Basis::Twin => "as a twin",
        Basis::Model => "by the model's own answer",
        Basis::Review => "by review",
    }
}

fn left_out(run: &RunRecord) -> Vec<LeftOut<'_>> {
    let selection = &run.selection;
    let count = |rows, label: &str| LeftOut { rows, label: label.into(), examples: &[] };
    let doubted = selection.left_out.iter().map(|(why, &rows)| LeftOut {
        examples: run.left_out_examples.get(why).map_or(&[], Vec::as_slice),
        ..count(rows, &format!("doubted, {}", describe_omission(*why)))
    });
    let mut counts: Vec<_> = doubted.collect();
    if let Some(predictions) = &selection.predictions {
        counts.extend([
            count(predictions.between, "where the model is partly right, or unreadable"),
            count(predictions.declined, "that the model declined"),
            count(predictions.over_cap, "mistakes over --max-unsure"),
        ]);
    }
    counts.extend([
        count(selection.held_out, "doubted, on a held-out photo"),
        count(selection.excluded, "excluded"),
        count(selection.dropped_in_review, "dropped in review"),
    ]);
    let read_and_kept = selection.questions - selection.new_twins();
    let rest =
        selection.questions_read.saturating_sub(read_and_kept + counts.iter().map(|count| count.rows).sum::<usize>());
    let is_a_part = run.recipe.selection.limit.is_some() || run.recipe.shard.is_some();
    counts.push(count(
        rest,
        if is_a_part { "not needed, or beyond the limit or shard" } else { "not doubted, and not needed" },
    ));
    counts.push(count(run.output.failed, "got no good reply; see failed.jsonl"));
    counts.retain(|count| count.rows > 0);
    counts
}
