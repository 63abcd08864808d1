use std::path::PathBuf;

use anyhow::{Context, Result};
use idkgen_client::{Job, Progress};
use serde_json::{Value, json};

use crate::config::Writer;
use crate::drive::{self, drive};
use crate::flags::JobFlags;
use crate::generate::Written;
use crate::prepare::Prepared;
use crate::run_folder::{self, RunFolder};
use crate::summary::{Done, merge, refuse_overwriting, spend};
use crate::{offline, plan};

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
    /// Show thumbnails from this folder in the report
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    #[command(flatten)]
    job: JobFlags,
}

pub fn run(args: &Args) -> Result<Done> {
    refuse_overwriting(&args.output.join(run_folder::ANSWERS), &args.job.input.inputs)?;
    let job = Prepared::new(&args.job)?;
    let dry_run = args.job.endpoint.dry_run;
    if !dry_run {
        // Found now, and not after a night of requests.
        let writable = std::fs::create_dir_all(&args.output).and_then(|()| tempfile::tempfile_in(&args.output));
        writable
            .with_context(|| format!("cannot write in {}; choose another folder with -o", args.output.display()))?;
    }
    let selected = plan::describe(&job.summary);
    let (written, progress, about) = match job.config.writer {
        Writer::Template if dry_run => {
            let text = format!("{selected}\nNothing was written. The template writer needs no requests.");
            return Ok(Done::new(merge(job.summary.clone(), json!({"dry_run": true, "requests": 0})), text));
        }
        Writer::Template => {
            let written = offline::write(&job.plan.selected, &job.source, &job.plan.votes, &job.checks()?)?;
            (
                written,
                Progress::default(),
                json!({"writer": "template", "model": null, "notes": ["No model wrote these answers: they come from templates."]}),
            )
        }
        Writer::Model => match ask(args, &job, &selected)? {
            Ok(answered) => answered,
            Err(done) => return Ok(done),
        },
    };
    let spent = if job.config.writer == Writer::Model {
        spend(&progress)
    } else {
        "No model was used: the answers come from templates.".into()
    };
    let record = merge(merge(job.record(&args.job)?, json!(progress)), about);
    let summary = RunFolder::new(&args.output).write(&job, written, record, args.images.as_deref())?;
    let failed = match summary["failed"].as_u64() {
        Some(0) | None => String::new(),
        Some(count) if job.config.writer == Writer::Template => {
            format!("\n{count} questions failed; failed.jsonl says why.")
        }
        Some(count) => format!("\n{count} questions failed; failed.jsonl says why. The same command tries them again."),
    };
    let text = format!(
        "{selected}\n{spent}\nWrote {} answers in {} dialogues to {}; see report.html there.{failed}",
        summary["responses"],
        summary["dialogues"],
        args.output.display()
    );
    Ok(Done { incomplete: !failed.is_empty(), ..Done::new(summary, text) })
}

/// The answers with the session's counts and settings, or the summary of a run that writes nothing.
fn ask(args: &Args, job: &Prepared, selected: &str) -> Result<Result<(Written, Progress, Value), Done>> {
    let asked = job.with_session(&args.job, |session, target, model, limits| {
        if args.job.endpoint.dry_run {
            let packs = if limits.pack > 1 { [limits.pack, 1] } else { [1, SUGGESTED_PACK] };
            let example = (session.job().rows() > 0).then(|| session.job().prompt(0)).transpose()?;
            let (estimate, text) = drive::dry_run(session, example, &packs, args.batch)?;
            return Ok(Err(Done::new(merge(job.summary.clone(), estimate), format!("{text}\n{selected}"))));
        }
        let outcome = drive(session, target, model, args.batch);
        let progress = session.progress().clone();
        if let Err(stop) = outcome {
            let text = if progress.requests == 0 { String::new() } else { format!("{} of {} questions are done, and no output was changed. {}", progress.done, progress.rows, spend(&progress)) };
            return Ok(Err(Done::stopped(merge(job.summary.clone(), json!(progress)), text, stop)));
        }
        let about = json!({"writer": "model", "model": model.name, "base_url": target.shown_url(), "batch": args.batch, "sampling": model, "limits": limits, "notes": session.notes()});
        Ok(Ok((session.failures().clone(), progress, about)))
    })?;
    let (written, outcome) = asked;
    Ok(outcome.map(|(failures, progress, about)| {
        (
            Written { failures: failures.into_iter().map(|(row, (reason, _))| (row, reason)).collect(), ..written },
            progress,
            about,
        )
    }))
}
