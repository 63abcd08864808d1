//! Mixes IDK dialogues into base data.

mod conflicts;
mod image_column;
mod row;
mod spool;

use std::path::{Path, PathBuf};

use conflicts::{Conflicts, Declined};
use idkgen_abstain::Judge;
pub use spool::Source;
use spool::{Framing, Spool};

use crate::error::fail;
use crate::read::JsonItems;
use crate::{Result, atomic};

const MAX_ROWS: u64 = 200_000_000;

/// How much of each source goes into a mixture.
pub enum Recipe {
    /// Each source this many times over.
    Repeat(Vec<u32>),
    /// This many rows, drawn from each source in proportion to the square root of its size.
    Sqrt(u64),
}

/// With no `judge`, conflicts are kept.
pub fn mix(paths: &[PathBuf], output: &Path, recipe: &Recipe, seed: u64, judge: Option<&Judge>) -> Result<Vec<Source>> {
    if let Recipe::Repeat(times) = recipe
        && times.len() != paths.len()
    {
        fail!("--repeat has {} numbers for {} files; give one for each, such as 1,10", times.len(), paths.len());
    }
    let mut sources: Vec<_> = paths.iter().map(|path| Source { path: path.clone(), ..Source::default() }).collect();
    let cannot_write = |error| atomic::cannot_write(output, error);
    let scratch = atomic::scratch_folder(output).map_err(cannot_write)?;
    let inputs = paths.iter().map(|path| JsonItems::open(path, &scratch)).collect::<Result<Vec<_>>>()?;
    let mut declined = Declined::default();
    if let Some(judge) = judge {
        for (source, items) in sources.iter_mut().zip(&inputs) {
            source.is_idk = declined.learn(items, judge)?;
        }
    }
    let images = declined.images();
    let conflicts = Conflicts::new(&declined, &images);
    let framing =
        if output.extension().is_some_and(|ending| ending == "jsonl") { Framing::Lines } else { Framing::Array };
    let mut spool = Spool::new(tempfile::tempfile_in(&scratch).map_err(cannot_write)?, framing);
    let ranges = sources.iter_mut().zip(&inputs).map(|(source, items)| spool.add(items, source, &conflicts));
    let ranges = ranges.collect::<Result<Vec<_>>>()?;
    // The base data's name for its images is the one that the trainer reads.
    let rows_of = |is_idk| {
        sources
            .iter()
            .zip(&ranges)
            .filter(move |(source, _)| source.is_idk == is_idk)
            .flat_map(|(_, rows)| rows.clone())
    };
    let image_column = spool.image_column(rows_of(false).chain(rows_of(true)));

    let counts = counts(recipe, &ranges.iter().map(|range| range.len() as u64).collect::<Vec<_>>());
    let total = counts.iter().fold(0u64, |total, &count| total.saturating_add(count));
    if total == 0 || total > MAX_ROWS {
        fail!("the mixture would have {total} rows, and the limits are 1 and {MAX_ROWS}; change --repeat or --total");
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let mut order = Vec::with_capacity(total as usize);
    for ((source, range), count) in sources.iter_mut().zip(ranges).zip(counts) {
        // Every row is used once before any is used again.
        let mut rows: Vec<u32> = range.collect();
        random.shuffle(&mut rows);
        order.extend(rows.iter().cycle().take(count as usize));
        (source.rows_written, source.share) = (count, 100.0 * count as f64 / total as f64);
    }
    random.shuffle(&mut order);
    atomic::write(output, |out| spool.copy(&order, image_column, out))?;
    Ok(sources)
}

fn counts(recipe: &Recipe, sizes: &[u64]) -> Vec<u64> {
    match recipe {
        Recipe::Repeat(times) => sizes.iter().zip(times).map(|(size, &times)| size * u64::from(times)).collect(),
        Recipe::Sqrt(total) => {
            // Rounding the running sum makes the counts add up to the total.
            let weights = sizes.iter().map(|&size| (size as f64).sqrt());
            let (all, mut so_far, mut given) = (weights.clone().sum::<f64>(), 0.0, 0);
            let count = |weight| {
                so_far += weight;
                let until = (*total as f64 * so_far / all).round() as u64;
                until - std::mem::replace(&mut given, until)
            };
            weights.map(count).collect()
        }
    }
}
