//! Which prompts still need replies, and in what order.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;
use std::time::Instant;

use crate::policy::Tries;
use crate::prompt::Key;

/// A row goes alone once it has come back missing or bad from this many packs.
const PACK_CHANCES: u8 = 2;

/// An index into [`Queue::slots`].
pub type SlotId = usize;

/// One distinct prompt that lacked replies when the session began.
#[derive(Default)]
pub struct Slot {
    pub key: Key,
    /// Into [`Queue::rows`].
    pub rows: Range<u32>,
    /// Prompts of one group have one prefix, and can share a request.
    pub group: Option<u32>,
    pub missing: u32,
    /// Replies in the cache, and how many of those the job has reviewed.
    pub held: u32,
    pub reviewed: u32,
    /// Requests that were answered, and did not satisfy the job.
    pub paid_attempts: u8,
    pub tries: Tries,
    pub pack_misses: u8,
    /// It was asked twice, and got one text.
    pub has_repeated: bool,
}

#[derive(Default)]
pub struct Queue {
    pub slots: Vec<Slot>,
    /// The job's rows, those with one prompt side by side.
    pub rows: Vec<u32>,
    pub ready: VecDeque<SlotId>,
    waiting: BinaryHeap<Reverse<(Instant, SlotId)>>,
}

impl Queue {
    pub fn new(slots: Vec<Slot>, rows: Vec<u32>) -> Self {
        // Prompts whose replies were rejected before go last, since they would make any model look bad.
        let (fresh, hard): (Vec<_>, Vec<_>) = (0..slots.len()).partition(|&slot| slots[slot].reviewed == 0);
        Self { slots, rows, ready: fresh.into_iter().chain(hard).collect(), waiting: BinaryHeap::new() }
    }

    pub fn rows_of(&self, slot: SlotId) -> &[u32] {
        let Range { start, end } = self.slots[slot].rows;
        &self.rows[start as usize..end as usize]
    }

    /// A row that has this slot's prompt.
    pub fn row(&self, slot: SlotId) -> usize {
        self.rows_of(slot)[0] as usize
    }

    pub fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.waiting.is_empty()
    }

    /// The slots of the next request. Empty if none is due.
    pub fn take(&mut self, pack: usize, now: Instant) -> Vec<SlotId> {
        while let Some(&Reverse((_, slot))) = self.waiting.peek().filter(|Reverse((due, _))| *due <= now) {
            self.waiting.pop();
            self.ready.push_back(slot);
        }
        let length = self.pack_length(self.ready.iter(), pack);
        self.ready.drain(..length).collect()
    }

    /// How many slots at the head of `line` go into one request.
    pub fn pack_length<'a>(&self, line: impl Iterator<Item = &'a SlotId>, pack: usize) -> usize {
        let mut groups =
            line.map(|&slot| self.slots[slot].group.filter(|_| self.slots[slot].pack_misses < PACK_CHANCES));
        match groups.next() {
            None => 0,
            Some(None) => 1,
            Some(group) => 1 + groups.take(pack - 1).take_while(|next| *next == group).count(),
        }
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.waiting.peek().map(|Reverse((due, _))| *due)
    }

    pub fn put_first(&mut self, slots: &[SlotId]) {
        slots.iter().rev().for_each(|&slot| self.ready.push_front(slot));
    }

    pub fn put_last(&mut self, slots: &[SlotId]) {
        self.ready.extend(slots);
    }

    pub fn put_off(&mut self, slots: &[SlotId], until: Instant) {
        self.waiting.extend(slots.iter().map(|&slot| Reverse((until, slot))));
    }

    /// Sends these one at a time from now on.
    pub fn split(&mut self, slots: &[SlotId]) {
        slots.iter().for_each(|&slot| self.slots[slot].pack_misses = PACK_CHANCES);
        self.put_first(slots);
    }
}
