//! How many prompt tokens may wait in batches at once. The account's limit is learned from refusals.

use std::time::Duration;

pub struct Waves {
    pub limit: Option<u64>,
    /// A limit that is half of what was refused may be far too low, so it is doubled after each wave that ran.
    is_guess: bool,
    /// Refusals in a row with nothing of ours in the queue.
    pub refusals: u8,
    /// The queue was full while a batch of ours was in it, so the next try waits until one ends.
    pub awaits_own_batch: bool,
    /// The lines of the largest wave that the budget cut short.
    largest_affordable: usize,
}

impl Waves {
    pub fn new(limit: Option<u64>) -> Self {
        Self { limit, is_guess: false, refusals: 0, awaits_own_batch: false, largest_affordable: 0 }
    }

    /// The least time before the next try. It grows only once smaller waves have not helped.
    pub fn wait(&self) -> Duration {
        Duration::from_millis(250) * 2u32.pow(self.refusals.saturating_sub(4).into())
    }

    /// Each wave that the budget cuts short leaves a little for the next, and each may take a day.
    pub fn is_worth_a_day(&mut self, affordable_lines: usize) -> bool {
        self.largest_affordable = self.largest_affordable.max(affordable_lines);
        affordable_lines > 0 && affordable_lines * 4 >= self.largest_affordable
    }

    pub fn ran(&mut self) {
        (self.refusals, self.awaits_own_batch) = (0, false);
        if self.is_guess {
            self.limit = self.limit.map(|limit| limit.saturating_mul(2));
        }
    }

    /// A batch of `refused` tokens did not fit beside our `queued` ones. `message` is the provider's.
    pub fn shrink(&mut self, queued: u64, refused: u64, message: &str) {
        let (tried, stated) = (queued + refused, stated_limit(message));
        // A stated limit that we are under means that other jobs fill the queue, and smaller waves would not help.
        let limit = stated.map_or(queued.max(tried / 2), |limit| tried.min(limit / 20 * 19));
        tracing::warn!("the account's batch queue is full; sending waves of up to {limit} tokens");
        (self.limit, self.is_guess) = (Some(limit), stated.is_none() && queued == 0);
        self.awaits_own_batch = queued > 0;
        self.refusals += u8::from(queued == 0);
    }
}

fn stated_limit(message: &str) -> Option<u64> {
    let message = message.to_lowercase();
    message.split_once("limit: ")?.1.split(' ').next()?.replace(',', "").trim_end_matches('.').parse().ok()
}
