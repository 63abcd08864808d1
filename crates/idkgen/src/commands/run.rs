use std::path::PathBuf;

use anyhow::Result;
use idkgen_client::{Progress, Sending};
use serde_json::json;

use super::job::Job;
use crate::output::counted;
use crate::output::dry_run;
use crate::output::record::{EndpointUsed, Spending, Writing};
use crate::output::run_folder::{RunFacts, RunFolder};
use crate::output::summary::{Done, merge};
use crate::pipeline::assemble::assemble;
use crate::pipeline::write::model::ModelWriter;
use crate::pipeline::write::{Written, template};
use crate::prompts::{Sentences, Voices, Wording};
use crate::settings::config::Writer;
use crate::settings::flags::JobFlags;
use crate::terminal::{self, advice};

/// What a dry run compares with when no pack size is given.
const SUGGESTED_PACK: usize = 16;

/// Turn VQA questions into "I don't know" dialogues. To resume, run the same command again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  idkgen run questions.json annotations.json -o out --limit 100 --dry-run")]
pub struct Args {
    /// The folder for the data, the summary and the report
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Go through the provider's Batch API, at half the price and in up to a day
    #[arg(long)]
    batch: bool,
    /// Show the photos from this folder in the report
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    #[command(flatten)]
    job: JobFlags,
}

pub fn run(args: &Args) -> Result<Done> {
    let folder = RunFolder::new(&args.output);
    folder.reserve()?;
    let job = Job::prepare(&args.job)?;
    if !args.job.endpoint.dry_run {
        folder.check_writable()?;
    }
    if args.job.selection.review.is_empty()
        && let Some(review) = folder.last_review()
    {
        tracing::warn!("the last run into this folder had --review {}, and this one will lack its changes", review);
    }
    match &job.set.wording {
        Wording::Prompts(voices) => with_model(args, &job, voices),
        Wording::Sentences(sentences) => with_templates(args, &job, sentences),
    }
}

fn with_templates(args: &Args, job: &Job, sentences: &Sentences) -> Result<Done> {
    if args.job.endpoint.dry_run {
        let selection = job.chosen.counts();
        let text = format!("{selection}\nNothing was written. The template writer needs no requests.");
        return Ok(Done::new(merge(json!(selection), json!({"dry_run": true, "requests": 0})), text));
    }
    let written = template::write(&job.chosen.rows_to_write(), sentences, &job.checks, job.replies())?;
    let notes = vec!["No model wrote these answers: they come from templates.".into()];
    finish(args, job, written, Writing { writer: Writer::Template, notes, ..Writing::default() })
}

fn with_model(args: &Args, job: &Job, voices: &Voices) -> Result<Done> {
    let mut writer = job.model_writer(voices)?;
    let sending = if args.batch { Sending::Batches } else { Sending::Online };
    if args.job.endpoint.dry_run {
        return estimate(job, &writer, sending);
    }
    let outcome = terminal::session::run(&mut writer.session, &writer.target, sending);
    let ModelWriter { session, target, .. } = &writer;
    let (progress, notes) = (session.progress(), advice::on_notices(session.notices()));
    if let Err(stop) = outcome {
        return Ok(stopped(job, &progress, &notes, stop));
    }
    let endpoint = EndpointUsed {
        base_url: target.shown_url(),
        batch: args.batch,
        sampling: json!(session.model()),
        limits: json!(session.limits()),
    };
    let writing = Writing {
        writer: Writer::Model,
        model: Some(session.model().name.clone()),
        endpoint: Some(endpoint),
        spending: Spending::from(&progress),
        notes,
    };
    finish(args, job, writer.into_written(), writing)
}

fn estimate(job: &Job, writer: &ModelWriter, sending: Sending) -> Result<Done> {
    let (session, selection) = (&writer.session, job.chosen.counts());
    let pack = session.limits().pack;
    let packs = if pack > 1 { [pack, 1] } else { [1, SUGGESTED_PACK] };
    let done = dry_run::report(session, dry_run::first_prompt(session.job())?, &packs, sending)?;
    Ok(Done::new(merge(json!(selection), done.summary), format!("{}\n{selection}", done.text)))
}

fn stopped(job: &Job, progress: &Progress, notes: &[String], stop: anyhow::Error) -> Done {
    let Progress { done, rows, requests, .. } = *progress;
    let text = format!("{done} of {rows} questions are done, and no output was changed. {}", Spending::from(progress));
    let summary = merge(merge(json!(job.chosen.counts()), json!(progress)), json!({"notes": notes}));
    Done::stopped(summary, if requests > 0 { text } else { String::new() }, stop)
}

fn finish(args: &Args, job: &Job, written: Written, writing: Writing) -> Result<Done> {
    let dataset = assemble(&job.chosen, written, &job.checks);
    let about = RunFacts {
        recipe: job.recipe()?,
        selection: job.chosen.counts(),
        writing,
        left_out_examples: job.chosen.left_out_examples(&job.set.reader.votes),
        changes: job.chosen.changes(),
    };
    let record = RunFolder::new(&args.output).write(dataset, about, &job.set, args.images.as_deref())?;

    let (spent, advice) = match record.writing.writer {
        Writer::Model => (record.writing.spending.to_string(), " The same command tries again."),
        Writer::Template => ("No model was used: the answers come from templates.".into(), ""),
    };
    let (output, folder) = (&record.output, args.output.display());
    let mut text = format!(
        "{}\n{spent}\nWrote {} in {} to {folder}; see report.html there.",
        record.selection,
        counted(output.responses, "answer"),
        counted(output.dialogues, "dialogue")
    );
    if output.failed > 0 {
        text += &format!("\n{} failed; failed.jsonl says why.{advice}", counted(output.failed, "question"));
    }
    Ok(Done { incomplete: output.failed > 0, ..Done::new(json!(record), text) })
}
