//! How many `prompt_cache_key`s a prefix is spread over. OpenAI says that a key takes about 15 requests a minute, and
//! that more may miss its cache. But each key pays for a write of its own, so there is one until misses show.

use std::time::Instant;

use crate::Usage;

const REQUESTS_A_MINUTE: f64 = 12.0;
/// Fewer requests than this would not repay a key's write.
const FEWEST_REQUESTS: u64 = 15;
/// The first request writes, and so may those of another prefix.
const FEWEST_MISSES: u64 = 8;

#[derive(Default)]
pub struct Lanes {
    started: Option<Instant>,
    sent: u64,
    replies: u64,
    misses: u64,
    /// 0 until the prefix is spread. It never falls, so that each key stays in use.
    count: u64,
}

impl Lanes {
    /// `queued` is the number of requests still to come.
    pub fn next(&mut self, queued: u64, now: Instant) -> u64 {
        self.sent += 1;
        let minutes = (now - *self.started.get_or_insert(now)).as_secs_f64() / 60.0;
        if self.count > 0 || self.misses >= FEWEST_MISSES && self.misses * 10 > self.replies {
            let needed = (self.sent as f64 / minutes / REQUESTS_A_MINUTE).ceil() as u64;
            self.count = self.count.max(needed.min(queued / FEWEST_REQUESTS)).max(1);
        }
        self.sent.checked_rem(self.count).unwrap_or(0)
    }

    pub fn answered(&mut self, usage: Usage) {
        self.replies += 1;
        self.misses += u64::from(usage.cache_write_tokens > 0);
    }
}
