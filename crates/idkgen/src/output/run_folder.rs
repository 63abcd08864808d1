//! The files of a run's output folder.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use idkgen_client::Usage;
use idkgen_data::atomic::{self, Staged};
use idkgen_data::select::{Change, Omission};
use idkgen_data::{Record, files, read};
use serde::Deserialize;

use super::pages::Report;
use super::record::{LeftOutExample, OutputCounts, Recipe, RunRecord, SelectionCounts, Tokens, Writing};
use crate::pipeline::assemble::{Answered, Dataset};
use crate::prompts::PromptSet;

const ANSWERS: &str = "answers.jsonl";
const DIALOGUES: &str = "dialogues.json";
const FAILED: &str = "failed.jsonl";
pub const REPORT: &str = "report.html";
const REVIEW: &str = "review_used.jsonl";
const SUMMARY: &str = "run.json";
/// Of the folder as a whole. A later version must still read this one.
const FORMAT: u64 = 1;

pub struct RunFolder<'a>(&'a Path);

/// What the folder holds besides the rows.
pub struct RunFacts<'a> {
    pub recipe: Recipe,
    pub selection: SelectionCounts,
    pub writing: Writing,
    pub left_out_examples: BTreeMap<Omission, Vec<LeftOutExample>>,
    pub changes: &'a [Change],
}

impl<'a> RunFolder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self(path)
    }

    /// Makes sure that the job reads none of the files that it will replace.
    pub fn reserve(&self) -> Result<()> {
        Ok([ANSWERS, DIALOGUES, FAILED, REPORT, REVIEW, SUMMARY]
            .iter()
            .try_for_each(|name| files::will_write(&self.0.join(name)))?)
    }

    /// Found now, and not after a night of requests.
    pub fn check_writable(&self) -> Result<()> {
        let probe = std::fs::create_dir_all(self.0).and_then(|()| tempfile::tempfile_in(self.0));
        probe.map(drop).with_context(|| format!("cannot write in {}; choose another folder with -o", self.0.display()))
    }

    /// Writes every file beside its place, and only then replaces any.
    pub fn write(
        &self,
        dataset: Dataset,
        about: RunFacts,
        set: &PromptSet,
        images: Option<&Path>,
    ) -> Result<RunRecord> {
        let (mut report, mut dialogues) = (Report::default(), 0);
        let record = |Answered { row, replies }: &Answered| {
            Record::new(row, &set.reader.votes, &set.columns.names, replies.iter().map(String::from).collect())
        };
        let records = dataset.rows.iter().map(record).inspect(|record| report.add(record));
        let (answers_file, dialogues_file) = rayon::join(
            || Staged::write(&self.0.join(ANSWERS), |out| atomic::json_lines(out, records)),
            || {
                Staged::write(&self.0.join(DIALOGUES), |out| {
                    dataset.with_dialogues(|all| atomic::json_array(out, all.inspect(|_| dialogues += 1)))
                })
            },
        );
        let (answers_file, dialogues_file) = (answers_file?, dialogues_file?);
        let failed_file = Staged::write(&self.0.join(FAILED), |out| atomic::json_lines(out, &dataset.failures))?;

        let RunFacts { recipe, selection, writing, left_out_examples, changes } = about;
        let review_file = Staged::write(&self.0.join(REVIEW), |out| atomic::json_lines(out, changes))?;
        let record = RunRecord {
            format: FORMAT,
            recipe,
            selection,
            writing,
            output: counts(dataset, dialogues),
            left_out_examples,
        };
        let summary = serde_json::to_value(&record)?;
        let summary_file = Staged::write(&self.0.join(SUMMARY), |out| writeln!(out, "{summary:#}"))?;
        let page = report.render(&record, changes, images, self.0)?;
        let page_file = Staged::write(&self.0.join(REPORT), |out| out.write_all(page.as_bytes()))?;
        Staged::commit_all([answers_file, dialogues_file, failed_file, review_file, page_file, summary_file])?;
        Ok(record)
    }

    pub fn record(&self) -> Result<RunRecord> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let path = self.0.join(SUMMARY);
        ensure!(path.exists(), "{} has no {SUMMARY}; name the folder that `idkgen run -o` wrote", self.0.display());
        let text = read::read_text(&path)?;
        let damaged = || format!("{} is damaged; run the job again to rewrite it from the cache", path.display());
        let Versioned { format } = serde_json::from_str(&text).with_context(damaged)?;
        ensure!(
            format <= FORMAT,
            "{} has format {format}, and this program reads up to {FORMAT}; upgrade it",
            path.display()
        );
        serde_json::from_str(&text).with_context(damaged)
    }

    /// A review file that the run in this folder was given. The record is only glanced at, and is no input of this run.
    pub fn last_review(&self) -> Option<String> {
        let recipe: Recipe = serde_json::from_slice(&std::fs::read(self.0.join(SUMMARY)).ok()?).ok()?;
        recipe.reviews.into_iter().next().map(|review| review.path)
    }

    /// A folder of version 0.1.0 has no such file, and had no review.
    pub fn changes(&self) -> Result<Vec<Change>> {
        let path = self.0.join(REVIEW);
        Ok(if path.exists() { read::read_json_rows(&path)? } else { Vec::new() })
    }

    pub fn rows(&self) -> Result<Vec<Record>> {
        Ok(read::read_json_rows(&self.0.join(ANSWERS))?)
    }
}

fn counts(dataset: Dataset, dialogues: usize) -> OutputCounts {
    let Dataset { rows, failures, rejections, provenance } = dataset;
    let Usage { prompt_tokens, completion_tokens, .. } = provenance.usage;
    OutputCounts {
        responses: rows.iter().map(|answered| answered.replies.iter().count()).sum(),
        dialogues,
        failed: failures.len(),
        identical_answers: rows.iter().filter(|answered| answered.replies.has_a_repeat()).count(),
        served_models: provenance.models,
        all_runs: Tokens { prompt_tokens, completion_tokens },
        rejections,
    }
}
