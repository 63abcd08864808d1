//! How many requests may be in flight. It grows while latency stays flat, and shrinks when requests only queue.

use std::time::Duration;

use crate::Limits;

const MOST: usize = 2048;
const FIRST: f64 = 16.0;
/// The fewest replies whose latency is worth comparing.
const ROUND: u32 = 12;
/// Multiples of the lowest latency seen: above the first the window stops growing, above the second it shrinks.
const BUSY: f64 = 2.0;
const QUEUEING: f64 = 3.0;

pub struct Window {
    size: f64,
    most: f64,
    timeout: f64,
    was_full: bool,
    growing: bool,
    /// Latencies are averaged as logarithms, since they have a long tail.
    round: (f64, u32),
    /// Replies to requests that were sent before the last cut, which say nothing about it.
    stale: u32,
    lowest: f64,
    usual: Option<f64>,
    latency_at_cut: Option<f64>,
}

impl Window {
    pub fn new(limits: &Limits) -> Self {
        // Each request in flight holds a socket.
        let sockets =
            rlimit::increase_nofile_limit(MOST as u64 + 256).unwrap_or(256).saturating_sub(64).max(1) as usize;
        let most = limits.concurrency.unwrap_or(MOST).clamp(1, sockets.min(MOST)) as f64;
        Self {
            size: FIRST.min(most),
            most,
            timeout: limits.timeout,
            was_full: false,
            growing: true,
            round: (0.0, 0),
            stale: 0,
            lowest: f64::INFINITY,
            usual: None,
            latency_at_cut: None,
        }
    }

    pub fn has_room(&mut self, in_flight: usize) -> bool {
        self.was_full = in_flight >= self.size as usize;
        !self.was_full
    }

    pub fn usual_latency(&self) -> Duration {
        Duration::from_secs_f64(self.usual.unwrap_or(0.0))
    }

    /// `known_rate` is in requests a second, from headers or ceilings.
    pub fn landed(&mut self, latency: Duration, known_rate: Option<f64>) {
        let latency = latency.as_secs_f64().max(1e-6);
        let usual = match self.usual {
            Some(usual) => usual * (latency / usual).powf(0.2),
            None => {
                // Even a server that takes one request at a time must finish the first window in time.
                self.size = self.size.min(self.timeout / latency / 3.0).max(2f64.min(self.most));
                latency
            }
        };
        self.usual = Some(usual);
        if self.growing && usual < self.timeout / 3.0 || usual < self.lowest * 1.2 && self.lowest.is_finite() {
            // A stated rate says how many are needed, so there is no need to feel the way up.
            let needed = known_rate
                .filter(|&rate| rate <= 1000.0 && self.lowest.is_infinite())
                .map_or(0.0, |rate| rate * usual * 2.0);
            self.size =
                (self.size + f64::from(self.was_full)).max(needed.min(self.size * 16.0).min(512.0)).min(self.most);
        }
        self.sample(latency);
    }

    /// One lost request is a hang. Many in a round are a queue, and show in its average.
    pub fn timed_out(&mut self, waited: Duration) {
        if self.usual.is_some_and(|usual| usual > self.timeout / 3.0) {
            self.size = (self.size - 1.0).max(1.0);
        }
        self.sample(waited.as_secs_f64());
    }

    fn sample(&mut self, latency: f64) {
        if self.stale > 0 {
            self.stale -= 1;
            return;
        }
        self.round = (self.round.0 + latency.ln(), self.round.1 + 1);
        if self.round.1 < ROUND.max(self.size as u32 / 3) {
            return;
        }
        let mean = (self.round.0 / f64::from(self.round.1)).exp();
        self.round = (0.0, 0);
        self.lowest = self.lowest.min(mean);
        if self.latency_at_cut.take().is_some_and(|before| mean > before * 0.9 && mean < self.timeout / 3.0) {
            // Fewer requests did not help, so the server itself has become slower.
            self.lowest = self.lowest.max(mean / BUSY * 1.2);
        }
        let near_timeout = mean > self.timeout / 2.0 && mean > self.lowest * 1.2;
        self.growing = mean < self.lowest * BUSY && !near_timeout;
        if mean > self.lowest * QUEUEING || near_timeout {
            self.stale = self.size as u32;
            self.size = (self.size * 0.6).max(if near_timeout { 1.0 } else { 4.0 }).min(self.most);
            self.latency_at_cut = Some(mean);
        }
        tracing::trace!(window = self.size, mean, lowest = self.lowest);
    }
}
