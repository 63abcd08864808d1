//! The files of a run's output folder.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use idkgen_data::atomic::{self, Staged};
use idkgen_data::dialogue::{self, Exchange, Grouping};
use idkgen_data::read;
use idkgen_data::select::Row;
use serde_json::{Value, json};

use crate::generate::Written;
use crate::pages::Report;
use crate::prepare::Prepared;
use crate::summary::merge;

pub const ANSWERS: &str = "answers.jsonl";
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

    /// Writes every file beside its place, and only then replaces any. Returns the summary.
    pub fn write(&self, job: &Prepared, written: Written, record: Value, images: Option<&Path>) -> Result<Value> {
        let questions = &job.plan.selected;
        let answered = || questions.iter().zip(&written.responses).filter(|(_, responses)| !responses.is_empty());
        let mut report = Report::default();
        let rows = answered().map(|(selected, responses)| Row::new(selected, &job.plan.votes, responses.clone()));
        let answers =
            Staged::write(&self.0.join(ANSWERS), |out| atomic::json_lines(out, rows.inspect(|row| report.add(row))))?;

        let exchanges = answered().flat_map(|(selected, responses)| {
            Exchange::each(&selected.question.id, &selected.question.image, &selected.question.text, responses)
        });
        let dialogues = dialogue::assemble(exchanges, Grouping::Image);
        let dialogue_file = Staged::write(&self.0.join("dialogues.json"), |out| atomic::json_array(out, &dialogues))?;

        let unfit = job
            .unfit
            .iter()
            .map(|(selected, markup)| (selected, format!("the question holds {markup:?}, which breaks trainers")));
        let failures = written.failures.iter().map(|(&row, reason)| (&questions[row], reason.clone())).chain(unfit);
        let failures: Vec<_> =
            failures.map(|(selected, reason)| json!({"question_id": selected.question.id, "reason": reason})).collect();
        let failed = Staged::write(&self.0.join("failed.jsonl"), |out| atomic::json_lines(out, &failures))?;

        let counts = json!({
            "format": FORMAT,
            "responses": answered().map(|(_, responses)| responses.len()).sum::<usize>(),
            "dialogues": dialogues.len(),
            "failed": failures.len(),
            "identical_answers": answered().filter(|(_, responses)| responses[0] == responses[1]).count(),
            "served_models": written.models,
            "all_runs": {"prompt_tokens": written.usage.prompt_tokens, "completion_tokens": written.usage.completion_tokens},
            "rejections": rejections(job, &written),
        });
        let mut summary = merge(record, counts);
        // The session's own counts of rows; `questions` and `failed` say it for the whole job.
        summary.as_object_mut().into_iter().for_each(|keys| keys.retain(|key, _| key != "rows" && key != "done"));
        let summary_file = Staged::write(&self.0.join(SUMMARY), |out| writeln!(out, "{summary:#}"))?;
        let page = report.render(&summary, images, self.0)?;
        let page = Staged::write(&self.0.join(REPORT), |out| out.write_all(page.as_bytes()))?;
        [answers, dialogue_file, failed, page, summary_file].into_iter().try_for_each(Staged::commit)?;
        Ok(summary)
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
    for (&row, (reason, reply)) in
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
