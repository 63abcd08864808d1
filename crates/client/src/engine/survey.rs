//! Finds what the cache has for a job, and what it lacks.

use std::ops::Range;

use rayon::prelude::*;

use super::patterns::Sameness;
use super::queue::{Queue, Slot};
use super::results::{Results, Reviewed};
use crate::cache::SetAside;
use crate::prompt::{Key, KeyMaker};
use crate::{Cache, Error, Job, Model, Reply, Result};

/// Prompts are reviewed this many at a time, so that their replies are never all in memory.
const CHUNK: usize = 2048;
/// The fewest rows that are worth a thread.
const SHARE: usize = 64;

pub struct Survey<T> {
    pub queue: Queue,
    pub results: Results<T>,
    /// A row that the cache satisfies.
    pub answered: Option<Known>,
    /// An imported batch or an interrupted run may have left one text for all.
    pub sameness: Sameness,
}

/// A row that has been answered.
#[derive(Clone, Copy)]
pub struct Known {
    pub row: usize,
    pub key: Key,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Keyed {
    group: Option<u32>,
    key: Key,
    row: u32,
}

pub fn survey<J: Job>(job: &J, cache: &Cache, model: &Model) -> Result<Survey<J::Output>> {
    // With nothing cached this is a small part of the run, and more threads would only add to its CPU time.
    let is_empty = cache.is_empty();
    let least_share = if is_empty { usize::MAX } else { SHARE };
    let keyed = keyed_rows(job, model, least_share)?;
    let rows: Vec<_> = keyed.iter().map(|keyed| keyed.row).collect();
    let rows_of = |slot: &Slot| &rows[slot.rows.start as usize..slot.rows.end as usize];

    let (mut results, mut lacking, mut answered) = (Results::new(rows.len()), Vec::new(), None);
    let mut sameness = Sameness::default();
    let mut slots = slots(&keyed).peekable();
    while slots.peek().is_some() {
        let chunk: Vec<_> = slots.by_ref().take(CHUNK).collect();
        let review = |slot: &Slot| {
            let replies = if is_empty { Vec::new() } else { cache.replies(&slot.key)? };
            Ok(Reviewed::new(job, rows_of(slot), replies))
        };
        let reviews: Vec<Result<_>> = chunk.par_iter().with_min_len(least_share).map(review).collect();
        for (slot, reviewed) in chunk.into_iter().zip(reviews) {
            let (reviewed, rows) = (reviewed?, rows_of(&slot));
            if job.replies_differ() && reviewed.rejections().is_empty() {
                sameness.add(slot.rows.start, &reviewed.replies);
            }
            match reviewed.missing() {
                0 if reviewed.held > 0 => answered = Some(Known { row: rows[0] as usize, key: slot.key }),
                0 => {}
                missing => {
                    lacking.push(Slot { missing, held: reviewed.held, reviewed: reviewed.replies.len() as u32, ..slot })
                }
            }
            results.provenance.add(&reviewed.replies);
            results.record(rows, reviewed);
        }
    }
    lacking.shrink_to_fit();
    Ok(Survey { queue: Queue::new(lacking, rows), results, answered, sameness })
}

/// Sets aside each reply to one of the job's prompts that has this text.
pub fn set_aside(job: &impl Job, cache: &mut Cache, model: &Model, text: &str) -> Result<()> {
    for Slot { key, .. } in slots(&keyed_rows(job, model, SHARE)?) {
        let canned = cache.replies(&key)?.into_iter().filter(|reply| reply.text == text);
        cache
            .add_replies(key, canned.map(|reply| Reply { set_aside: Some(SetAside::SameForAll), ..reply }).collect())?;
    }
    Ok(())
}

/// In key order the index is read and written a page at a time, and the first replies are a fair sample.
fn keyed_rows(job: &impl Job, model: &Model, least_share: usize) -> Result<Vec<Keyed>> {
    let (keys, mut keyed) = (KeyMaker::new(model), vec![Keyed::default(); job.rows()]);
    keyed.par_iter_mut().with_min_len(least_share).enumerate().try_for_each(|(row, keyed)| {
        let prompt = job.prompt(row).map_err(Error::Job)?;
        let group = prompt.prefix.digest.0.first_chunk().map(|bytes| u32::from_be_bytes(*bytes));
        *keyed = Keyed { group: group.filter(|_| prompt.image.is_none()), key: keys.key(&prompt), row: row as u32 };
        Ok::<_, Error>(())
    })?;
    keyed.sort_unstable();
    Ok(keyed)
}

fn slots(keyed: &[Keyed]) -> impl Iterator<Item = Slot> {
    let mut rows = Range::default();
    keyed.chunk_by(|a, b| a.key == b.key).map(move |same| {
        rows = rows.end..rows.end + same.len() as u32;
        Slot { key: same[0].key, rows: rows.clone(), group: same[0].group, ..Slot::default() }
    })
}
