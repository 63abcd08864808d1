use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use idkgen_client::{BatchStatus, Cache, Imported};
use idkgen_data::atomic;
use serde_json::json;

use crate::config::{Config, Writer};
use crate::connect::Target;
use crate::drive::{self, block_on};
use crate::flags::{CacheFlag, ConfigFlags, EndpointFlags, JobFlags};
use crate::prepare::Prepared;
use crate::summary::{Done, merge, refuse_overwriting};

/// Batch files for vLLM, and the batches that `run --batch` has open
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  idkgen batch export data.jsonl -o requests.jsonl --config vllm --model NAME")]
pub enum Args {
    /// Write the requests that the cache lacks, for `vllm run-batch`
    #[command(after_help = "Example:\n  idkgen batch export data.jsonl -o requests.jsonl --config vllm --model NAME")]
    Export {
        /// The file to write
        #[arg(short, long, value_name = "REQUESTS.jsonl")]
        output: PathBuf,
        #[command(flatten)]
        job: Box<JobFlags>,
    },
    /// Store a batch's results in the cache that exported its requests
    #[command(after_help = "Example:\n  idkgen batch import results.jsonl")]
    Import {
        /// In OpenAI's shape or vLLM's, whole or partial, in any order
        #[arg(required = true, value_name = "RESULTS.jsonl")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        cache: CacheFlag,
    },
    /// List the open batches; works while a run is using the cache
    #[command(after_help = "Example:\n  idkgen batch status")]
    Status(Where),
    /// Stop the open batches; the next run collects what they finished
    #[command(after_help = "Example:\n  idkgen batch cancel")]
    Cancel(Where),
}

#[derive(clap::Args)]
pub struct Where {
    #[command(flatten)]
    config: ConfigFlags,
    #[command(flatten)]
    endpoint: EndpointFlags,
}

pub fn run(args: &Args) -> Result<Done> {
    match args {
        Args::Export { output, job } => export(output, job),
        Args::Import { files, cache } => import(files, &Cache::open_existing(&cache.cache)?),
        Args::Status(flags) => visit(flags, false),
        Args::Cancel(flags) => visit(flags, true),
    }
}

fn export(output: &std::path::Path, flags: &JobFlags) -> Result<Done> {
    refuse_overwriting(output, &flags.input.inputs)?;
    let job = Prepared::new(flags)?;
    ensure!(
        job.config.writer == Writer::Model,
        "{} writes from templates, and needs no requests; use `run`, or another config",
        job.config.name
    );
    let (_, (summary, text)) = job.with_session(flags, |session, _, model, limits| {
        if flags.endpoint.dry_run {
            return drive::dry_run(session, None, &[limits.pack], true);
        }
        let mut requests = 0;
        atomic::write(output, |out| session.export_batch(out).map(|count| requests = count))?;
        let next = match requests {
            0 => "The cache lacks nothing; `idkgen run` with the same flags writes the data.".into(),
            _ => format!("Run them with `vllm run-batch -i FILE -o results.jsonl --model` and {:?}, then `idkgen batch import results.jsonl` with the same cache.", model.name),
        };
        let cache_hits = session.progress().cache_hits;
        Ok((json!({"requests": requests, "cache_hits": cache_hits}), format!("Wrote {requests} requests to {}; {cache_hits} questions are cached. {next}", output.display())))
    })?;
    Ok(Done::new(merge(job.summary.clone(), summary), text))
}

fn import(files: &[PathBuf], cache: &Cache) -> Result<Done> {
    let mut imported = Imported::default();
    for path in files {
        idkgen_client::import_batch(cache, BufReader::new(idkgen_data::read::open_text(path)?), &mut imported)
            .with_context(|| path.display().to_string())?;
    }
    let Imported { lines, replies, repeated, failed, unknown, unreadable, missing, .. } = imported;
    ensure!(
        lines == 0 || unreadable < lines,
        "no line of {} is a batch result; give the file that the batch wrote, unpacked",
        files[0].display()
    );
    ensure!(
        unknown == 0 || unknown + unreadable < lines,
        "this cache asked for none of these results; give the --cache that `batch export` used"
    );
    let reasons: String =
        imported.reasons.iter().map(|(reason, count)| format!("\n  {count} failed with {reason}")).collect();
    let text = format!(
        "Stored {replies} new replies from {lines} lines: {repeated} repeated, {failed} failed, {unknown} unknown, {unreadable} unreadable.{reasons}\n\
         {missing} exported questions are still missing replies. `batch export` again asks for those and for what the checks reject; `run` writes the data."
    );
    Ok(Done::new(json!(imported), text))
}

fn visit(flags: &Where, cancel: bool) -> Result<Done> {
    let config = Config::load(&flags.config)?;
    let folder = config.cache_folder(flags.endpoint.cache.as_deref());
    ensure!(Cache::exists(&folder), "there is no cache in {}; name its folder with --cache", folder.display());
    let endpoint = Target::new(&config, &flags.endpoint)?.endpoint();
    let batches = match cancel && !flags.endpoint.dry_run {
        true => block_on(idkgen_client::cancel_batches(&folder, &endpoint?))??,
        false => block_on(idkgen_client::batch_status(&folder, endpoint.ok().as_ref()))??,
    };
    let line = |batch: &BatchStatus| {
        format!(
            "{} at {}: {}, {} of {} requests finished\n",
            batch.id.as_deref().unwrap_or("(not created)"),
            batch.origin,
            batch.status,
            batch.finished,
            batch.requests
        )
    };
    let next = match &batches[..] {
        [] => "No batch is open.",
        all if all.iter().any(|batch| batch.status == "unknown") => {
            "For their status, give the endpoint flags and the key that the run had."
        }
        _ => "Run the job again to collect their results.",
    };
    Ok(Done::new(
        json!({"open": batches.len(), "batches": batches}),
        batches.iter().map(line).collect::<String>() + next,
    ))
}
