//! Mixes IDK dialogues into base data. Rows go to a scratch file and only their places are shuffled, so memory
//! does not grow with their size.

mod conflicts;
mod row;

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use conflicts::Declined;
use idkgen_abstain::Judge;
use row::Row;
use serde::{Deserialize, Serialize};

use crate::error::fail;
use crate::read::read_json_items;
use crate::{Error, Result, atomic};

const MAX_ROWS: u64 = 200_000_000;

pub enum Recipe {
    /// Each source this many times over.
    Repeat(Vec<u32>),
    /// This many rows, drawn from each source in proportion to the square root of its size.
    Sqrt(u64),
}

#[derive(Debug, Default, Serialize)]
pub struct Source {
    pub path: PathBuf,
    pub is_idk: bool,
    pub rows_read: usize,
    /// Exchanges that answer a question which an IDK source declines.
    pub conflicts_dropped: usize,
    pub rows_written: u64,
    /// In percent.
    pub share: f64,
}

/// With no `judge`, conflicts are kept.
pub fn mix(paths: &[PathBuf], output: &Path, recipe: &Recipe, seed: u64, judge: Option<&Judge>) -> Result<Vec<Source>> {
    if let Recipe::Repeat(times) = recipe
        && times.len() != paths.len()
    {
        fail!("--repeat has {} numbers for {} files; give one for each, such as 1,10", times.len(), paths.len());
    }
    let mut sources: Vec<_> = paths.iter().map(|path| Source { path: path.clone(), ..Source::default() }).collect();
    let mut declined = Declined::default();
    for (source, judge) in sources.iter_mut().filter_map(|source| Some((source, judge?))) {
        source.is_idk = declined.learn(&source.path, judge)?;
    }
    let cannot_write = |error| atomic::cannot_write(output, error);
    let as_lines = output.extension().is_some_and(|extension| extension == "jsonl");
    let file = atomic::create_parent(output).and_then(tempfile::tempfile_in).map_err(cannot_write)?;
    let mut spool = Spool { out: BufWriter::with_capacity(1 << 20, file), ends: Vec::new(), as_lines, layout: None };
    let ranges = sources.iter_mut().map(|source| spool.add(source, &declined)).collect::<Result<Vec<_>>>()?;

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
    atomic::write(output, |out| spool.copy(&order, out))?;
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

struct Spool {
    out: BufWriter<File>,
    /// Where each row ends.
    ends: Vec<u64>,
    as_lines: bool,
    /// The key that holds the turns, and whether their content is typed parts. Both must be the same in every row.
    layout: Option<(&'static str, bool)>,
}

impl Spool {
    fn add(&mut self, source: &mut Source, declined: &Declined) -> Result<std::ops::Range<u32>> {
        let (first, mut text, mut has_parts) = (self.ends.len() as u32, Vec::new(), false);
        read_json_items(&source.path, |parser| {
            let row = Row::deserialize(parser)?;
            let (key, turns) = row.turns()?;
            if source.rows_read == 0 {
                has_parts = serde_json::from_str::<serde_json::Value>(turns.get())?[0]["content"].is_array();
            }
            if *self.layout.get_or_insert((key, has_parts)) != (key, has_parts) {
                return Err(serde::de::Error::custom(
                    "the rows are not all in one trainer's format; export the IDK data in the base data's format",
                ));
            }
            source.rows_read += 1;
            let kept = if source.is_idk { None } else { declined.drop_from(&row)? };
            source.conflicts_dropped += kept.as_ref().map_or(0, |(_, dropped)| *dropped);
            if kept.as_ref().is_none_or(|(turns, _)| !turns.is_empty()) {
                text.clear();
                row.write(&mut text, kept.as_ref().map(|(turns, _)| turns.as_slice()))?;
                self.push(&mut text).map_err(|error| {
                    serde::de::Error::custom(format!("cannot write the scratch file beside the output: {error}"))
                })?;
            }
            Ok(())
        })?;
        if source.rows_read == 0 {
            return Err(Error::in_file(&source.path, "it holds no rows"));
        }
        Ok(first..self.ends.len() as u32)
    }

    fn push(&mut self, text: &mut [u8]) -> io::Result<()> {
        if self.as_lines {
            // In JSON a raw line break is only ever white space.
            text.iter_mut().for_each(|byte| *byte = if matches!(*byte, b'\n' | b'\r') { b' ' } else { *byte });
        }
        self.ends.push(self.ends.last().unwrap_or(&0) + text.len() as u64);
        self.out.write_all(text)
    }

    fn copy(self, order: &[u32], out: &mut impl Write) -> io::Result<()> {
        let (mut file, mut text) = (self.out.into_inner()?, Vec::new());
        let [open, between, close] = if self.as_lines { ["", "\n", "\n"] } else { ["[\n", ",\n", "\n]\n"] };
        for (position, &row) in order.iter().enumerate() {
            let start = (row as usize).checked_sub(1).map_or(0, |before| self.ends[before]);
            text.resize((self.ends[row as usize] - start) as usize, 0);
            file.seek(io::SeekFrom::Start(start))?;
            file.read_exact(&mut text)?;
            out.write_all(if position == 0 { open } else { between }.as_bytes())?;
            out.write_all(&text)?;
        }
        out.write_all(close.as_bytes())
    }
}
