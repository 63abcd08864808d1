use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use idkgen_client::{Progress, Sending};
use serde_json::{Value, json};

use crate::config::Writer;
use crate::flags::JobFlags;
use crate::generate::Written;
use crate::prepare::Prepared;
use crate::run_folder::RunFolder;
use crate::summary::{Done, merge, spend};
use crate::terminal::{self, advice};
use crate::{dry_run, offline, plan};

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

struct Answers {
    written: Written,
    progress: Progress,
    /// The writer and its settings, for `run.json`.
    about: Value,
}

pub fn run(args: &Args) -> Result<Done> {
    RunFolder::new(&args.output).reserve()?;
    let job = Prepared::new(&args.job)?;
    let dry_run = args.job.endpoint.dry_run;
    if !dry_run {
        // Found now, and not after a night of requests.
        let writable = std::fs::create_dir_all(&args.output).and_then(|()| tempfile::tempfile_in(&args.output));
        writable
            .with_context(|| format!("cannot write in {}; choose another folder with -o", args.output.display()))?;
    }
    let selected = plan::describe(&job.summary);
    let Answers { written, progress, about } = match job.config.writer {
        Writer::Template if dry_run => {
            let text = format!("{selected}\nNothing was written. The template writer needs no requests.");
            return Ok(Done::new(merge(job.summary.clone(), json!({"dry_run": true, "requests": 0})), text));
        }
        Writer::Template => {
            let written = offline::write(&job.plan.selected, &job.source, &job.plan.votes, &job.checks()?)?;
            let about = json!({"writer": "template", "model": null, "notes": ["No model wrote these answers: they come from templates."]});
            Answers { written, progress: Progress::default(), about }
        }
        Writer::Model => match ask(args, &job, &selected)? {
            ControlFlow::Continue(answers) => answers,
            ControlFlow::Break(done) => return Ok(done),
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

/// Breaks with the summary of a run that writes nothing.
fn ask(args: &Args, job: &Prepared, selected: &str) -> Result<ControlFlow<Done, Answers>> {
    let sending = if args.batch { Sending::Batches } else { Sending::Online };
    job.with_session(&args.job, |mut session, target| {
        if args.job.endpoint.dry_run {
            let pack = session.limits().pack;
            let packs = if pack > 1 { [pack, 1] } else { [1, SUGGESTED_PACK] };
            let done = dry_run::report(&session, dry_run::first_prompt(session.job())?, &packs, sending)?;
            let text = format!("{}\n{selected}", done.text);
            return Ok(ControlFlow::Break(Done::new(merge(job.summary.clone(), done.summary), text)));
        }
        let outcome = terminal::session::run(&mut session, target, sending);
        let (progress, notes) = (session.progress(), advice::on_notices(session.notices()));
        if let Err(stop) = outcome {
            let Progress { done, rows, requests, .. } = progress;
            let text = format!("{done} of {rows} questions are done, and no output was changed. {}", spend(&progress));
            let summary = merge(merge(job.summary.clone(), json!(progress)), json!({"notes": notes}));
            return Ok(ControlFlow::Break(Done::stopped(
                summary,
                if requests > 0 { text } else { String::new() },
                stop,
            )));
        }
        let about = json!({
            "writer": "model", "model": session.model().name, "base_url": target.shown_url(), "batch": args.batch,
            "sampling": session.model(), "limits": session.limits(), "notes": notes,
        });
        Ok(ControlFlow::Continue(Answers { written: Written::by(session), progress, about }))
    })
}
