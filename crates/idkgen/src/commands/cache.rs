use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use idkgen_client::{Archive, Cache, CacheError, Damage};
use idkgen_data::atomic;
use indicatif::HumanBytes;
use serde_json::json;

use crate::output::counted;
use crate::output::summary::{self, Done};
use crate::settings::flags::CacheFlag;

/// Look at, join or back up caches of paid replies
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  idkgen cache merge shard-0 shard-1 --cache all")]
pub enum Args {
    /// Count entries, models and tokens
    #[command(after_help = "Example:\n  idkgen cache stats")]
    Stats {
        #[command(flatten)]
        cache: CacheFlag,
    },
    /// Add other caches' replies to this one
    #[command(after_help = "Example:\n  idkgen cache merge shard-0 shard-1 --cache all")]
    Merge {
        /// The caches to read
        #[arg(required = true)]
        from: Vec<PathBuf>,
        #[command(flatten)]
        cache: CacheFlag,
    },
    /// Write every reply as JSON Lines
    #[command(after_help = "Example:\n  idkgen cache export -o replies.jsonl")]
    Export {
        /// The file to write
        #[arg(short, long, value_name = "FILE.jsonl")]
        output: PathBuf,
        #[command(flatten)]
        cache: CacheFlag,
    },
    /// Add the replies of an export
    #[command(after_help = "Example:\n  idkgen cache import replies.jsonl --cache restored")]
    Import {
        /// Files that `cache export` wrote
        #[arg(required = true, value_name = "FILE.jsonl")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        cache: CacheFlag,
    },
}

pub fn run(args: &Args) -> Result<Done> {
    match args {
        Args::Stats { cache } => stats(&cache.cache),
        Args::Merge { from, cache } => merge(from, &cache.cache),
        Args::Export { output, cache } => export(&cache.cache, output),
        Args::Import { files, cache } => import(files, &cache.cache),
    }
}

fn stats(folder: &Path) -> Result<Done> {
    let mut archive = Archive::open(folder)?;
    let stats = archive.stats()?;
    let models: String = stats.models.iter().map(|(model, count)| format!("\n  {count} from {model:?}")).collect();
    let text = format!(
        "{} with {}, {} prompt and {} completion tokens, {}{models}",
        counted(stats.entries, "entry"),
        counted(stats.replies, "reply"),
        stats.prompt_tokens,
        stats.completion_tokens,
        HumanBytes(stats.bytes)
    );
    Ok(with_damage(Done::new(json!(stats), text), folder, &archive))
}

fn merge(sources: &[PathBuf], folder: &Path) -> Result<Done> {
    if let Some(missing) = sources.iter().find(|path| !Cache::exists(path)) {
        return Err(CacheError::Missing(missing.clone()).into());
    }
    let (mut target, mut count, mut done) = (Cache::open(folder)?, 0, Done::new(json!({}), String::new()));
    // A pattern such as cache* may take in the target too.
    for source in sources.iter().filter(|path| path.canonicalize().ok() != folder.canonicalize().ok()) {
        let mut archive = Archive::open(source)?;
        count += target.merge(&mut archive)?;
        done = with_damage(done, source, &archive);
    }
    let (mut added, open) = (added(count, folder), target.count_open_batches()?);
    added.summary["open_batches"] = open.into();
    if open > 0 {
        added.text +=
            &format!(" It waits for {}, to be collected with this cache and no other.", counted(open, "open batch"));
    }
    Ok(Done { summary: summary::merge(done.summary, added.summary), text: added.text, ..done })
}

fn export(folder: &Path, output: &Path) -> Result<Done> {
    let (mut archive, mut entries) = (Archive::open(folder)?, 0);
    crate::settings::caches::protect(folder)?;
    atomic::write(output, |out| archive.export(out).map(|count| entries = count))?;
    let done =
        Done::new(json!({"entries": entries}), format!("Wrote {} to {}.", counted(entries, "entry"), output.display()));
    Ok(with_damage(done, folder, &archive))
}

fn import(files: &[PathBuf], folder: &Path) -> Result<Done> {
    let (mut target, mut count) = (Cache::open(folder)?, 0);
    for path in files {
        let export = BufReader::new(idkgen_data::read::open_text(path)?);
        count += target.import(export).with_context(|| path.display().to_string())?;
    }
    Ok(added(count, folder))
}

fn added(count: usize, folder: &Path) -> Done {
    Done::new(json!({"replies_added": count}), format!("Added {} to {}.", counted(count, "reply"), folder.display()))
}

/// A journal loses only what was in its damaged bytes. A cache of the first format may have lost far more.
fn with_damage(mut done: Done, folder: &Path, archive: &Archive) -> Done {
    if let Some(damage) = archive.damage() {
        tracing::warn!("the cache in {} is damaged: {damage}; the rest was read", folder.display());
        done.summary["damage"] = damage.to_string().into();
        done.incomplete |= matches!(damage, Damage::FirstFormat(_));
    }
    done
}
