use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use idkgen_client::{BatchState, BatchStatus, Cache, CacheError, Imported, Sending};
use idkgen_data::atomic;
use serde_json::json;

use super::job::Job;
use crate::output::counted;
use crate::output::dry_run;
use crate::output::summary::{Done, merge};
use crate::pipeline::write::model::ModelWriter;
use crate::prompts::Wording;
use crate::settings::endpoint::Target;
use crate::settings::flags::{CacheFlag, ConfigFlags, EndpointFlags, JobFlags};
use crate::settings::load_config;
use crate::terminal::runtime::block_on;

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
    /// Give up on a batch whose results cannot be had, so that the next run asks for its questions again
    #[command(after_help = "Example:\n  idkgen batch forget batch_abc123")]
    Forget {
        /// As `batch status` shows it
        id: String,
        #[command(flatten)]
        cache: CacheFlag,
    },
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
        Args::Import { files, cache } => import(files, &mut open_existing(&cache.cache)?),
        Args::Status(flags) => status(flags),
        Args::Cancel(flags) if flags.endpoint.dry_run => status(flags),
        Args::Cancel(flags) => cancel(flags),
        Args::Forget { id, cache } => {
            let requests = idkgen_client::forget_batch(&mut open_existing(&cache.cache)?, id)?;
            let text = format!(
                "Forgot {id}. The next run asks again for what it has not given. If its results turn up first, `batch import` takes them."
            );
            Ok(Done::new(json!({"forgotten": id, "requests": requests}), text))
        }
    }
}

fn open_existing(folder: &Path) -> Result<Cache, CacheError> {
    if Cache::exists(folder) { Cache::open(folder) } else { Err(CacheError::Missing(folder.into())) }
}

fn export(output: &Path, flags: &JobFlags) -> Result<Done> {
    idkgen_data::files::will_write(output)?;
    let job = Job::prepare(flags)?;
    let Wording::Prompts(voices) = &job.set.wording else {
        bail!("{} writes from templates, and needs no requests; use `run`, or another config", job.config.name);
    };
    let writer = job.model_writer(voices)?;
    let done = match flags.endpoint.dry_run {
        true => dry_run::report(&writer.session, None, &[writer.session.limits().pack], Sending::Batches)?,
        false => write_requests(output, writer)?,
    };
    Ok(Done::new(merge(json!(job.chosen.counts()), done.summary), done.text))
}

fn write_requests(output: &Path, writer: ModelWriter) -> Result<Done> {
    let session = writer.session;
    let (cache_hits, model) = (session.progress().cache_hits, session.model().name.clone());
    let mut exported = Ok(0);
    let staged = atomic::Staged::write(output, |out| {
        exported = session.export_batch(out);
        Ok(())
    });
    let requests = exported.with_context(|| format!("cannot write {}", output.display()))?;
    atomic::Staged::commit_all([staged?])?;
    let next = match requests {
        0 => "The cache lacks nothing; `idkgen run` with the same flags writes the data.".into(),
        _ => format!(
            "Run them with `vllm run-batch -i FILE -o results.jsonl --model {}`, then `idkgen batch import results.jsonl` with the same cache.",
            shell_words::quote(&model)
        ),
    };
    let text = format!(
        "Wrote {} to {}; the cache has {}. {next}",
        counted(requests, "request"),
        output.display(),
        counted(cache_hits, "question")
    );
    Ok(Done::new(json!({"requests": requests, "cache_hits": cache_hits}), text))
}

fn import(files: &[PathBuf], cache: &mut Cache) -> Result<Done> {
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
        "Stored {} from {}: {repeated} repeated, {failed} failed, {unknown} unknown, {unreadable} unreadable.{reasons}\n\
         {missing} exported questions are still missing replies. `batch export` again asks for those and for what the checks reject; `run` writes the data.",
        counted(replies, "new reply"),
        counted(lines, "line")
    );
    Ok(Done::new(json!(imported), text))
}

fn status(flags: &Where) -> Result<Done> {
    let config = load_config(&flags.config)?;
    let folder = config.cache_folder(flags.endpoint.cache.as_deref());
    // Without a key the batches can still be listed.
    let endpoint = Target::new(&config, &flags.endpoint)?.endpoint().ok();
    Ok(describe(&block_on(idkgen_client::batch_status(&folder, endpoint.as_ref()))??))
}

fn cancel(flags: &Where) -> Result<Done> {
    let config = load_config(&flags.config)?;
    let folder = config.cache_folder(flags.endpoint.cache.as_deref());
    let endpoint = Target::new(&config, &flags.endpoint)?.endpoint()?;
    Ok(describe(&block_on(idkgen_client::cancel_batches(&folder, &endpoint))??))
}

fn describe(batches: &[BatchStatus]) -> Done {
    let line = |batch: &BatchStatus| {
        format!(
            "{} at {}: {}, {} of {} requests finished\n",
            batch.name, batch.origin, batch.status, batch.finished, batch.requests
        )
    };
    let next = match batches {
        [] => "No batch is open.",
        all if all.iter().any(|batch| batch.status == BatchState::Unknown) => {
            "For their status, give the endpoint flags and the key that the run had."
        }
        all if all.iter().any(|batch| batch.status == BatchState::Missing) => {
            "A missing batch may belong to another key. If it is gone for good, give it up with `idkgen batch forget ID`."
        }
        _ => "Run the job again to collect their results.",
    };
    Done::new(json!({"open": batches.len(), "batches": batches}), batches.iter().map(line).collect::<String>() + next)
}
