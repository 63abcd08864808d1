//! Which prompts still need replies, in what order, and when to give up on one. It knows nothing of how they travel.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::ops::Range;
use std::time::Instant;

use serde::Serialize;

use crate::prompt::{Key, KeyMaker};
use crate::wire::{Failure, Kind};
use crate::{Cache, Error, Job, Model, Reply, Result, Review, Usage, retry};

/// Being too fast is no fault of the row's, so it gets many more tries.
const MAX_REFUSALS: u8 = 40;
const SAMPLE: usize = 100;
const MOST_REJECTED: usize = 90;

/// A session's counts so far.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Progress {
    /// All rows of the job.
    pub rows: usize,
    /// Rows that need nothing more, cached ones included.
    pub done: usize,
    /// Rows that the cache alone satisfied.
    pub cache_hits: usize,
    /// Rows that were given up on.
    pub failed: usize,
    /// Requests and batch lines sent, retries included.
    pub requests: u64,
    /// Of those, how many were refused as too fast.
    pub refused: u64,
    /// Tokens billed.
    #[serde(flatten)]
    pub usage: Usage,
    /// In US dollars, if prices are known.
    pub cost_usd: Option<f64>,
    /// Batch lines that the provider has finished but not yet handed over.
    #[serde(skip)]
    pub finished_in_batches: u64,
}

/// One distinct prompt that lacks replies.
#[derive(Default)]
pub struct Slot {
    pub key: Key,
    /// Into `Ledger::rows`.
    rows: Range<u32>,
    /// Prompts of one group can share a request.
    group: u32,
    pub missing: u32,
    pub held: usize,
    paid_attempts: u8,
    faults: u8,
    billed_faults: u8,
    refusals: u8,
    /// Packs in which it came back missing or bad.
    pack_misses: u8,
}

impl Slot {
    pub fn is_untried(&self) -> bool {
        self.faults == 0 && self.paid_attempts == 0
    }
}

/// The slots of one request.
pub type Ask = Vec<usize>;

pub struct Ledger {
    pub slots: Vec<Slot>,
    rows: Vec<u32>,
    pub queue: VecDeque<usize>,
    waiting: BinaryHeap<Reverse<(Instant, usize)>>,
    /// By row: why, and whether asking again could help.
    pub failures: BTreeMap<usize, (String, bool)>,
    pub progress: Progress,
    attempts: u8,
    /// Rows that got a reply after a billed fault. If many did, such faults are the server's and not the rows'.
    recovered: usize,
    sampled: usize,
    sampled_rejections: Vec<String>,
}

impl Ledger {
    pub fn new(job: &impl Job, cache: &Cache, model: &Model, attempts: u8) -> Result<Self> {
        let keys = KeyMaker::new(model);
        // With nothing cached this is a small part of the run, and a second thread would only add to the CPU time.
        let threads = if cache.is_empty() {
            1
        } else {
            std::thread::available_parallelism().map_or(1, usize::from).min(job.rows() / 1000 + 1)
        };
        let mut keyed = vec![(0, Key::default(), 0); job.rows()];
        (0..).zip(&mut keyed).for_each(|(row, entry)| entry.2 = row);
        on_threads(&mut keyed, threads, |(group, key, row)| {
            let prompt = job.prompt(*row as usize)?;
            let prefix = prompt.prefix.digest[..4].iter().fold(0, |group, &byte| group << 8 | u32::from(byte));
            (*group, *key) = (if prompt.image.is_some() { 0 } else { prefix }, keys.key(&prompt));
            Ok(())
        })?;
        // In key order the database is read and written a page at a time, and the first replies are a fair sample.
        keyed.sort_unstable();
        let mut ledger = Self {
            slots: Vec::new(),
            rows: keyed.iter().map(|&(.., row)| row).collect(),
            queue: VecDeque::new(),
            waiting: BinaryHeap::new(),
            failures: BTreeMap::new(),
            progress: Progress { rows: keyed.len(), cost_usd: model.prices.map(|_| 0.0), ..Progress::default() },
            attempts,
            recovered: 0,
            sampled: 0,
            sampled_rejections: Vec::new(),
        };
        let mut start = 0;
        ledger.slots.reserve_exact(keyed.len());
        for same in keyed.chunk_by(|a, b| a.1 == b.1) {
            let ((group, key, _), rows) = (same[0], start..start + same.len() as u32);
            start = rows.end;
            ledger.slots.push(Slot { key, rows, group, ..Slot::default() });
        }
        drop(keyed);
        let mut slots = std::mem::take(&mut ledger.slots);
        on_threads(&mut slots, threads, |slot| {
            let replies = cache.get(&slot.key)?;
            (slot.missing, slot.held) = (ledger.review(job, slot.rows.clone(), &replies).missing, replies.len());
            Ok(())
        })?;
        let cached = slots.extract_if(.., |slot| slot.missing == 0).map(|slot| slot.rows.len()).sum();
        slots.shrink_to_fit();
        (ledger.progress.cache_hits, ledger.progress.done) = (cached, cached);
        Ok(Self { queue: (0..slots.len()).collect(), slots, ..ledger })
    }

    fn review(&self, job: &impl Job, rows: Range<u32>, replies: &[Reply]) -> Review {
        rows.map(|at| job.review(self.rows[at as usize] as usize, replies))
            .max_by_key(|review| review.missing)
            .unwrap_or_default()
    }

    /// A row that has this slot's prompt.
    pub fn row(&self, slot: usize) -> usize {
        self.rows[self.slots[slot].rows.start as usize] as usize
    }

    pub fn is_finished(&self) -> bool {
        self.progress.done + self.progress.failed == self.progress.rows
    }

    /// How many slots at the head of `queue` go into one request.
    pub fn pack_length<'a>(&self, mut queue: impl Iterator<Item = &'a usize>, pack: usize) -> usize {
        let packs = |slot: &Slot| slot.group != 0 && slot.pack_misses < 2;
        match queue.next().map(|&first| &self.slots[first]) {
            Some(first) if packs(first) => {
                1 + queue
                    .take(pack - 1)
                    .take_while(|&&next| packs(&self.slots[next]) && self.slots[next].group == first.group)
                    .count()
            }
            first => usize::from(first.is_some()),
        }
    }

    pub fn next(&mut self, pack: usize, now: Instant) -> Option<Ask> {
        while let Some(&Reverse((_, slot))) = self.waiting.peek().filter(|Reverse((due, _))| *due <= now) {
            self.waiting.pop();
            self.queue.push_back(slot);
        }
        let length = self.pack_length(self.queue.iter(), pack);
        (length > 0).then(|| self.queue.drain(..length).collect())
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.waiting.peek().map(|Reverse((due, _))| *due)
    }

    /// Returns an ask that cost nothing and was nobody's fault.
    pub fn put_back(&mut self, ask: &Ask) {
        ask.iter().rev().for_each(|&slot| self.queue.push_front(slot));
    }

    /// Sends it to the back of the queue, tried but with no further try used up.
    pub fn postpone(&mut self, ask: &Ask) {
        ask.iter().for_each(|&slot| self.slots[slot].faults = self.slots[slot].faults.max(1));
        self.queue.extend(ask);
    }

    pub fn has_tried_all(&self) -> bool {
        self.queue.iter().all(|&slot| !self.slots[slot].is_untried())
    }

    pub fn give_up_on_the_rest(&mut self, reason: &str) {
        let rest: Vec<_> = self.queue.drain(..).chain(self.waiting.drain().map(|Reverse((_, slot))| slot)).collect();
        rest.into_iter().for_each(|slot| self.give_up(slot, reason.into(), true));
    }

    /// Sends these one at a time from now on, to find which of them a pack was refused for.
    pub fn split(&mut self, ask: &Ask) {
        ask.iter().for_each(|&slot| self.slots[slot].pack_misses = u8::MAX);
        self.put_back(ask);
    }

    /// Takes the slot's whole list of replies after a request for it was answered.
    pub fn answered(&mut self, job: &impl Job, index: usize, replies: &[Reply], packed: bool) -> Result<()> {
        let review = self.review(job, self.slots[index].rows.clone(), replies);
        let slot = &mut self.slots[index];
        let (before, progressed) = (slot.held, review.missing < slot.missing);
        let rejected = || review.rejected.iter().filter(|(position, _)| *position >= before);
        self.recovered += usize::from(slot.billed_faults > 0);
        (slot.held, slot.missing) = (replies.len(), review.missing);
        // Topping up after a server ignored `n` is not a new attempt, and nor is a label left out of a pack.
        let was_left_out = packed && replies.len() == before;
        slot.paid_attempts += u8::from(rejected().next().is_some() || !progressed && !was_left_out);
        slot.pack_misses = slot.pack_misses.saturating_add(u8::from(packed));
        match review.rejected.last() {
            _ if review.missing == 0 => self.progress.done += slot.rows.len(),
            last if slot.paid_attempts >= self.attempts => {
                let why = last.map_or(String::new(), |(_, reason)| format!("; the last was rejected as {reason}"));
                self.give_up(index, format!("too few good replies in {} paid attempts{why}", self.attempts), true);
            }
            _ if packed => self.queue.push_back(index),
            _ => self.queue.push_front(index),
        }
        // Rows with earlier replies are the hard ones, and would make any model look bad.
        if before > 0 {
            return Ok(());
        }
        self.sampled += replies.len();
        self.sampled_rejections.extend(rejected().map(|&(position, reason)| {
            let text = &replies[position].text;
            format!("\n  {reason}: {:?}", &text[..text.floor_char_boundary(200)])
        }));
        self.check_sample()
    }

    fn check_sample(&mut self) -> Result<()> {
        if self.sampled < SAMPLE {
            return Ok(());
        }
        let (sampled, rejections) = (std::mem::take(&mut self.sampled), std::mem::take(&mut self.sampled_rejections));
        if rejections.len() * SAMPLE < sampled * MOST_REJECTED {
            return Ok(());
        }
        let examples: String = rejections.iter().step_by(rejections.len() / 5).map(String::as_str).collect();
        Err(Error::Setup(format!(
            "{} of {sampled} replies were rejected by the checks, so the run stopped before spending more. Some of them:{examples}\n\
             Use a stronger model, or change the prompts or the checks. The replies are cached, and will be checked again for free",
            rejections.len()
        )))
    }

    /// Counts a failure against each slot, and asks again after a wait unless that was the last try.
    pub fn failed(&mut self, ask: &Ask, failure: &Failure, now: Instant) {
        let (mut due, is_flaky) = (None, self.recovered >= 3.max(self.slots.len() / 200));
        for &index in ask {
            let slot = &mut self.slots[index];
            let is_billed = matches!(failure.kind, Kind::Unusable | Kind::CutOff);
            slot.billed_faults += u8::from(is_billed);
            slot.pack_misses = slot.pack_misses.saturating_add(u8::from(
                ask.len() > 1 && (is_billed || failure.kind == Kind::TimedOut || slot.faults > 4),
            ));
            let (tries, most) = if failure.kind == Kind::RateLimited {
                (&mut slot.refusals, MAX_REFUSALS)
            } else {
                (&mut slot.faults, retry::MAX_TRIES)
            };
            *tries += 1;
            let tries = *tries;
            if tries >= most || slot.billed_faults >= self.attempts && !is_flaky {
                self.give_up(index, format!("failed {tries} times, last with: {}", failure.message), true);
            } else {
                let due = *due.get_or_insert_with(|| now + retry::delay(tries.into(), failure.wait));
                self.waiting.push(Reverse((due, index)));
            }
        }
    }

    pub fn give_up(&mut self, slot: usize, reason: String, retry_may_help: bool) {
        tracing::debug!("giving up on row {}: {reason}", self.row(slot));
        for at in self.slots[slot].rows.clone() {
            self.failures.insert(self.rows[at as usize] as usize, (reason.clone(), retry_may_help));
            self.progress.failed += 1;
        }
    }
}

/// The calling thread takes a share too.
fn on_threads<T: Send>(items: &mut [T], threads: usize, work: impl Fn(&mut T) -> Result<()> + Sync) -> Result<()> {
    let mut shares = items.chunks_mut(items.len().div_ceil(threads).max(1));
    let own = shares.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let others: Vec<_> = shares.map(|share| scope.spawn(|| share.iter_mut().try_for_each(&work))).collect();
        own.iter_mut().try_for_each(&work)?;
        others.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
