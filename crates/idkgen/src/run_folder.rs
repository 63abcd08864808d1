//! The files of a run's output folder.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use idkgen_client::Rejected;
use idkgen_data::atomic::{self, Staged};
use idkgen_data::dialogue::{self, Exchange, Grouping};
use idkgen_data::select::{Row, Selected};
use idkgen_data::{files, image, read};
use serde_json::{Value, json};

use crate::generate::{self, Pair, Written};
use crate::pages::Report;
use crate::prepare::Prepared;
use crate::summary::merge;

const ANSWERS: &str = "answers.jsonl";
const DIALOGUES: &str = "dialogues.json";
const FAILED: &str = "failed.jsonl";
pub const REPORT: &str = "report.html";
const SUMMARY: &str = "run.json";
/// Of the folder as a whole. A later version must still read this one.
const FORMAT: u64 = 1;
const EXAMPLES_OF_EACH_REJECTION: usize = 5;

pub struct RunFolder<'a>(&'a Path);

impl<'a> RunFolder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self(path)
    }

    /// Makes sure that the job reads none of the files that it will replace.
    pub fn reserve(&self) -> Result<()> {
        Ok([ANSWERS, DIALOGUES, FAILED, REPORT, SUMMARY]
            .iter()
            .try_for_each(|name| files::will_write(&self.0.join(name)))?)
    }

    /// Writes every file beside its place, and only then replaces any. Returns the summary.
    pub fn write(&self, job: &Prepared, written: Written, record: Value, images: Option<&Path>) -> Result<Value> {
        let questions = &job.plan.selected;
        let answered =
            || questions.iter().zip(&written.responses).filter_map(|(selected, pair)| Some((selected, pair.as_ref()?)));
        let mut report = Report::default();
        let rows = answered().map(|(selected, responses)| {
            Row::new(selected, &job.plan.votes, responses.both().map(String::from).into())
        });
        let (answers, dialogues) = rayon::join(
            || Staged::write(&self.0.join(ANSWERS), |out| atomic::json_lines(out, rows.inspect(|row| report.add(row)))),
            || self.stage_dialogues(answered()),
        );
        let (answers, (dialogue_file, dialogues)) = (answers?, dialogues?);

        let failures = written.failures.iter().map(|(&row, reason)| (&*questions[row].question.id, reason));
        let failures = failures.chain(job.unfit.iter().map(|(id, reason)| (&**id, reason)));
        let failures: Vec<_> = failures.map(|(id, reason)| json!({"question_id": id, "reason": reason})).collect();
        let failed = Staged::write(&self.0.join(FAILED), |out| atomic::json_lines(out, &failures))?;

        let counts = json!({
            "format": FORMAT,
            "responses": answered().count() * generate::ANSWERS,
            "dialogues": dialogues,
            "failed": failures.len(),
            "identical_answers": answered().filter(|(_, responses)| responses.both()[0] == responses.both()[1]).count(),
            "served_models": written.provenance.models,
            "all_runs": {"prompt_tokens": written.provenance.usage.prompt_tokens, "completion_tokens": written.provenance.usage.completion_tokens},
            "rejections": rejections(job, &written),
        });
        let mut summary = merge(record, counts);
        // The session's own counts of rows; `questions` and `failed` say it for the whole job.
        summary.as_object_mut().into_iter().for_each(|keys| keys.retain(|key, _| key != "rows" && key != "done"));
        let summary_file = Staged::write(&self.0.join(SUMMARY), |out| writeln!(out, "{summary:#}"))?;
        let page = report.render(&summary, images, self.0)?;
        let page = Staged::write(&self.0.join(REPORT), |out| out.write_all(page.as_bytes()))?;
        Staged::commit_all([answers, dialogue_file, failed, page, summary_file])?;
        Ok(summary)
    }

    /// Assembles a few images at a time, so that the dialogues are never all in memory. Also returns their number.
    fn stage_dialogues<'q>(&self, answered: impl Iterator<Item = (&'q Selected, &'q Pair)>) -> Result<(Staged, usize)> {
        // By key, so that two images with one name meet, and get different ids. A sort needs less memory than a map.
        let key = |selected: &'q Selected| image::short_name(&selected.question.image);
        let mut by_image: Vec<_> = (0u32..)
            .zip(answered)
            .map(|(at, (selected, pair))| (idkgen_data::stable_hash("", key(selected)), at, selected, pair))
            .collect();
        by_image.sort_unstable_by_key(|&(hash, at, ..)| (hash, at));
        for same in by_image.chunk_by_mut(|a, b| a.0 == b.0) {
            let first = same[0].1.into();
            same.iter_mut().for_each(|row| row.0 = first);
        }
        by_image.sort_unstable_by_key(|&(first, at, ..)| (first, at));
        let mut count = 0;
        let dialogues = by_image.chunk_by(|a, b| a.0 / 256 == b.0 / 256).flat_map(|chunk| {
            let exchanges = chunk.iter().flat_map(|(.., Selected { question, .. }, responses)| {
                Exchange::each(&question.id, &question.image, &question.text, responses.both())
            });
            dialogue::assemble(exchanges, Grouping::Image)
        });
        let staged =
            Staged::write(&self.0.join(DIALOGUES), |out| atomic::json_array(out, dialogues.inspect(|_| count += 1)))?;
        Ok((staged, count))
    }

    pub fn summary(&self) -> Result<Value> {
        let path = self.0.join(SUMMARY);
        ensure!(path.exists(), "{} has no {SUMMARY}; name the folder that `idkgen run -o` wrote", self.0.display());
        let summary: Value = serde_json::from_str(&read::read_text(&path)?).with_context(|| {
            format!("{} is damaged; run the job again to rewrite it from the cache", path.display())
        })?;
        ensure!(
            summary["format"].as_u64().is_some_and(|format| format <= FORMAT),
            "{} has format {}, and this program reads up to {FORMAT}; upgrade it",
            path.display(),
            summary["format"]
        );
        Ok(summary)
    }

    pub fn rows(&self) -> Result<Vec<Row>> {
        Ok(read::read_json_rows(&self.0.join(ANSWERS))?)
    }
}

/// For each check that rejected anything: how many, and the first few.
fn rejections(job: &Prepared, written: &Written) -> Value {
    let mut by_reason = BTreeMap::<&str, (usize, Vec<Value>)>::new();
    for (&row, Rejected { reason, text: reply }) in
        written.rejected.iter().flat_map(|(row, rejected)| rejected.iter().map(move |one| (row, one)))
    {
        let (count, examples) = by_reason.entry(reason).or_default();
        *count += 1;
        if examples.len() < EXAMPLES_OF_EACH_REJECTION {
            examples.push(json!({"question": job.plan.selected[row].question.text, "reply": reply[..reply.floor_char_boundary(400)]}));
        }
    }
    by_reason
        .into_iter()
        .map(|(reason, (count, examples))| (reason.to_owned(), json!({"count": count, "examples": examples})))
        .collect::<serde_json::Map<_, _>>()
        .into()
}
