//! `run.json`, part by part. A key that a folder of an earlier version lacks reads as its default.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use idkgen_abstain::{Category, Stance, Thresholds, Uncertainty};
use idkgen_client::{Progress, Usage};
use idkgen_data::select::{Omission, PredictionCounts, Rule, TwinCounts};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::output::counted;
use crate::settings::config::Writer;

#[derive(Serialize, Deserialize)]
pub struct RunRecord {
    pub format: u64,
    #[serde(flatten)]
    pub recipe: Recipe,
    #[serde(flatten)]
    pub selection: SelectionCounts,
    #[serde(flatten)]
    pub writing: Writing,
    #[serde(flatten)]
    pub output: OutputCounts,
    #[serde(default)]
    pub left_out_examples: BTreeMap<Omission, Vec<LeftOutExample>>,
}

#[derive(Serialize, Deserialize)]
pub struct LeftOutExample {
    pub question: String,
    pub votes: String,
}

/// What it would take to make the data again.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub version: String,
    pub config: String,
    pub inputs: Vec<Fingerprint>,
    pub reviews: Vec<Fingerprint>,
    pub predictions_file: Option<Fingerprint>,
    pub prompts: PromptsUsed,
    pub selection: SelectionSettings,
    pub replies: Option<usize>,
    pub shard: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Fingerprint {
    pub path: String,
    pub blake3: Option<String>,
}

impl Fingerprint {
    pub fn of(path: &Path) -> Self {
        // A pipe cannot be read twice.
        let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
        let blake3 = file.and_then(|file| Some(blake3::Hasher::new().update_reader(file).ok()?.finalize().to_string()));
        Self { path: path.to_string_lossy().into(), blake3 }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct PromptsUsed {
    pub name: String,
    pub blake3: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SelectionSettings {
    pub rule: Rule,
    pub answerable: f64,
    pub limit: Option<usize>,
    pub max_answer_words: Option<usize>,
    pub votes: Thresholds,
    pub twins: Option<usize>,
    pub max_unsure: Option<f64>,
}

/// Also the summary of `select`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SelectionCounts {
    pub questions_read: usize,
    pub matched: usize,
    pub left_out: BTreeMap<Omission, usize>,
    pub held_out: usize,
    pub excluded: usize,
    pub dropped_in_review: usize,
    pub stances_reviewed: usize,
    pub replies_reviewed: usize,
    pub questions: usize,
    pub counter_examples: usize,
    pub counter_examples_lacking: usize,
    pub images: usize,
    pub stances: BTreeMap<Stance, usize>,
    pub categories: BTreeMap<Category, usize>,
    pub twins: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twinning: Option<TwinCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predictions: Option<PredictionCounts>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Writing {
    pub writer: Writer,
    pub model: Option<String>,
    #[serde(flatten)]
    pub endpoint: Option<EndpointUsed>,
    #[serde(flatten)]
    pub spending: Spending,
    pub notes: Vec<String>,
}

/// The client's settings are recorded as it gives them, and never read back.
#[derive(Serialize, Deserialize)]
pub struct EndpointUsed {
    pub base_url: String,
    pub batch: bool,
    pub sampling: Value,
    pub limits: Value,
}

/// Of one invocation.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub requests: u64,
    pub refused: u64,
    pub cache_hits: usize,
    #[serde(flatten)]
    pub usage: Usage,
    pub cost_usd: Option<f64>,
    pub possibly_billed_usd: Option<f64>,
}

impl From<&Progress> for Spending {
    fn from(progress: &Progress) -> Self {
        let &Progress { requests, refused, cache_hits, usage, cost_usd, possibly_billed_usd, .. } = progress;
        Self { requests, refused, cache_hits, usage, cost_usd, possibly_billed_usd }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OutputCounts {
    pub responses: usize,
    pub dialogues: usize,
    pub failed: usize,
    /// Rows in which a reply recurs.
    pub identical_answers: usize,
    pub served_models: BTreeSet<String>,
    pub all_runs: Tokens,
    pub rejections: BTreeMap<String, Rejections>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tokens {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rejections {
    pub count: usize,
    pub examples: Vec<RejectedExample>,
}

#[derive(Serialize, Deserialize)]
pub struct RejectedExample {
    pub question: String,
    pub reply: String,
}

impl SelectionCounts {
    /// The selected rows that were not read, but made.
    pub fn new_twins(&self) -> usize {
        self.twinning.as_ref().map_or(0, |twinning| twinning.made.min(self.twins))
    }
}

impl fmt::Display for SelectionCounts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let stances = listed(self.stances.iter().map(|(stance, &count)| (count, stance.name())));
        let new_twins = self.new_twins();
        write!(out, "Selected {} of {}", self.questions - new_twins, counted(self.questions_read, "question"))?;
        if new_twins > 0 {
            write!(out, " and {new_twins} of the twins")?;
        }
        write!(out, ", on {}: {stances}.", counted(self.images, "image"))?;
        if !self.left_out.is_empty() {
            let count: usize = self.left_out.values().sum();
            write!(out, "\nLeft out {}: {}.", counted(count, "doubted question"), describe_omissions(&self.left_out))?;
        }
        for line in self.twinning.iter().map(describe_twins).chain(self.predictions.iter().map(describe_predictions)) {
            write!(out, "\n{line}")?;
        }
        let by_request = listed([
            (self.held_out, "held out"),
            (self.excluded, "excluded"),
            (self.dropped_in_review, "dropped in review"),
            (self.stances_reviewed, "given another stance"),
            (self.replies_reviewed, "given other replies"),
        ]);
        if by_request.is_empty() { Ok(()) } else { write!(out, "\nAs asked: {by_request}.") }
    }
}

impl fmt::Display for Spending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { requests, cache_hits, usage: Usage { prompt_tokens, completion_tokens, .. }, .. } = self;
        write!(out, "{}, {} from the cache, ", counted(*requests, "request"), counted(*cache_hits, "question"))?;
        write!(out, "{prompt_tokens} prompt and {completion_tokens} completion tokens")?;
        if let Some(cost) = self.cost_usd {
            write!(out, ", ${cost:.4}")?;
        }
        if let Some(unsure) = self.possibly_billed_usd.filter(|&unsure| unsure > 0.0) {
            write!(out, ", of which ${unsure:.4} is an estimate for requests that gave no count of tokens")?;
        }
        out.write_str(".")
    }
}

pub fn describe_omission(why: Omission) -> &'static str {
    match why {
        Omission::Uncertain(Uncertainty::MixedVotes) => "with mixed votes",
        Omission::Uncertain(Uncertainty::MaybeAbsent) => "where the thing may or may not be there",
        Omission::Uncertain(Uncertainty::MaybeUnknowable) => "where people may all be guessing",
        Omission::Uncertain(Uncertainty::AnswerableWithoutAnswer) => "labelled answerable but with no agreed answer",
        Omission::NotInPrompts => "whose stance the prompt set cannot write",
    }
}

pub fn describe_omissions(left_out: &BTreeMap<Omission, usize>) -> String {
    listed(left_out.iter().map(|(&why, &count)| (count, describe_omission(why))))
}

pub fn describe_twins(counts: &TwinCounts) -> String {
    let &TwinCounts { wanted, in_input, made, near, qualifying, agreed, photos } = counts;
    let mut text = format!("Made {}, {near} of them near.", counted(made, "twin"));
    if in_input > 0 {
        text += &format!(" The input had {in_input} already.");
    }
    if in_input + made < wanted {
        text += &format!(
            " There are too few for {wanted}: {qualifying} questions are about a listed thing, {agreed} of those have an agreed answer, and {photos} photos have a known scene. docs/twins.md says how to list your own things."
        );
    }
    text
}

pub fn describe_predictions(counts: &PredictionCounts) -> String {
    let &PredictionCounts { right, wrong, over_cap, between, declined, not_agreed } = counts;
    let left_out = listed([
        (over_cap, "mistakes over --max-unsure"),
        (between, "partly right or unreadable"),
        (declined, "that it declined"),
        (not_agreed, "that people do not agree on"),
    ]);
    let marked = format!("The model is right on {} and wrong on {wrong}.", counted(right, "question"));
    if left_out.is_empty() { marked } else { format!("{marked} Its answers give no row for: {left_out}.") }
}

fn listed(counts: impl IntoIterator<Item = (usize, &'static str)>) -> String {
    let some = counts.into_iter().filter(|(count, _)| *count > 0);
    some.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
}
