use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use idkgen_client::Cache;
use idkgen_data::atomic;
use indicatif::HumanBytes;
use serde_json::json;

use crate::flags::CacheFlag;
use crate::summary::Done;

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
    let added = |count: usize, into: &CacheFlag| {
        Done::new(json!({"replies_added": count}), format!("Added {count} replies to {}.", into.cache.display()))
    };
    match args {
        Args::Stats { cache } => {
            let stats = Cache::open_existing(&cache.cache)?.stats()?;
            let models: String =
                stats.models.iter().map(|(model, count)| format!("\n  {count} from {model:?}")).collect();
            let text = format!(
                "{} entries with {} replies, {} prompt and {} completion tokens, {}{models}",
                stats.entries,
                stats.replies,
                stats.prompt_tokens,
                stats.completion_tokens,
                HumanBytes(stats.bytes)
            );
            Ok(Done::new(json!(stats), text))
        }
        Args::Merge { from, cache } => {
            for path in from {
                ensure!(Cache::exists(path), "there is no cache in {}; check the path", path.display());
            }
            let target = Cache::open(&cache.cache)?;
            // A pattern such as cache* may take in the target too.
            let mut others = from.iter().filter(|path| path.canonicalize().ok() != cache.cache.canonicalize().ok());
            Ok(added(others.try_fold(0, |count, path| anyhow::Ok(count + target.merge(&Cache::open(path)?)?))?, cache))
        }
        Args::Export { output, cache } => {
            let (cache, mut entries) = (Cache::open_existing(&cache.cache)?, 0);
            atomic::write(output, |out| cache.export(out).map(|count| entries = count))?;
            Ok(Done::new(json!({"entries": entries}), format!("Wrote {entries} entries to {}.", output.display())))
        }
        Args::Import { files, cache } => {
            let (target, mut count) = (Cache::open(&cache.cache)?, 0);
            for path in files {
                count += target
                    .import(BufReader::new(idkgen_data::read::open_text(path)?))
                    .with_context(|| path.display().to_string())?;
            }
            Ok(added(count, cache))
        }
    }
}
