//! How many requests may be in flight. It grows while latency stays flat, and shrinks when requests only queue.

use std::time::Duration;

use crate::Limits;

const MOST: usize = 2048;
const FIRST: f64 = 16.0;
/// The fewest replies whose latency is worth comparing.
const ROUND: usize = 12;
/// Multiples of the lowest latency seen: above the first the window stops growing, above the second it shrinks.
const BUSY: f64 = 2.0;
const QUEUEING: f64 = 3.0;

/// In seconds.
const INSTANT: f64 = 0.015;
const RISE: f64 = 1.6;

/// A change of size whose effect is being watched, with the latency before it.
enum Trial {
    Cut(f64),
    Rise(f64),
}

pub struct Window {
    size: f64,
    most: f64,
    timeout: f64,
    was_full: bool,
    growing: bool,
    /// Latencies are averaged as logarithms, since they have a long tail.
    round: Vec<f64>,
    /// Replies to requests that were sent before the last change of size, which say nothing about it.
    stale: u32,
    lowest: f64,
    usual: Option<f64>,
    trial: Option<Trial>,
    rounds_held: u32,
}

impl Window {
    pub fn new(limits: &Limits) -> Self {
        // Each request in flight holds a socket.
        let sockets = open_files_allowed().saturating_sub(64).max(1);
        let most = limits.concurrency.unwrap_or(MOST).clamp(1, sockets.min(MOST)) as f64;
        Self {
            size: FIRST.min(most),
            most,
            timeout: limits.timeout,
            was_full: false,
            growing: true,
            round: Vec::new(),
            stale: 0,
            lowest: f64::INFINITY,
            usual: None,
            trial: None,
            rounds_held: 0,
        }
    }

    pub fn has_room(&mut self, in_flight: usize) -> bool {
        self.was_full = in_flight >= self.size as usize;
        !self.was_full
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
        if self.growing && usual < (self.timeout / 3.0).min(self.lowest * BUSY)
            || usual < self.lowest * 1.2 && self.lowest.is_finite()
        {
            // A stated rate says how many are needed, so there is no need to feel the way up.
            let needed = known_rate
                .filter(|&rate| rate <= 1000.0 && self.lowest.is_infinite())
                .map_or(0.0, |rate| rate * usual * 2.0);
            // Each new request in flight costs a connection, which a server this quick does not repay.
            let is_wanted = self.was_full && (usual > INSTANT || self.size < FIRST * 4.0);
            self.size = (self.size + f64::from(is_wanted)).max(needed.min(self.size * 16.0).min(512.0)).min(self.most);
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
            // The queue goes on growing for a while after it is noticed.
            if let (Some(Trial::Cut(before)), Some(usual)) = (&mut self.trial, self.usual) {
                *before = before.max(usual * 0.9);
            }
            return;
        }
        self.round.push(latency.ln());
        if self.round.len() < ROUND.max(self.size as usize / 3) {
            return;
        }
        let count = self.round.len() as f64;
        let centre = self.round.iter().sum::<f64>() / count;
        let variance = self.round.drain(..).map(|sample| (sample - centre).powi(2)).sum::<f64>() / count;
        let mean = centre.exp();
        // The quickest replies land first, so the wider they spread, the more a round flatters the server.
        self.lowest = self.lowest.min(mean * (variance.min(1.0) * 0.8).exp());
        let is_safe = mean < self.timeout / 3.0;
        match self.trial.take() {
            // Latency that does not follow the window is the server's own, and no queue.
            Some(Trial::Cut(before)) if mean > before * 0.9 && is_safe => {
                self.lowest = self.lowest.max(mean / BUSY * 1.2)
            }
            Some(Trial::Rise(before)) if mean < before * 1.2 && is_safe => {
                self.lowest = self.lowest.max(mean / BUSY * 1.4)
            }
            Some(Trial::Rise(_)) => return self.resize(1.0 / RISE, None),
            _ => {}
        }
        let near_timeout = mean > self.timeout / 2.0 && mean > self.lowest * 1.2;
        self.growing = mean < self.lowest * BUSY && !near_timeout;
        self.rounds_held = if self.growing || !self.was_full { 0 } else { self.rounds_held + 1 };
        if near_timeout || mean > self.lowest * QUEUEING && self.size > 4.0 {
            self.resize(0.6, Some(Trial::Cut(mean)));
        } else if self.rounds_held >= 2 && is_safe {
            // A lucky first round must not hold the window down for ever.
            self.resize(RISE, Some(Trial::Rise(mean)));
        }
        tracing::trace!(window = self.size, mean, lowest = self.lowest);
    }

    fn resize(&mut self, factor: f64, trial: Option<Trial>) {
        let size = (self.size * factor).clamp(1.0, self.most);
        (self.stale, self.size, self.trial, self.rounds_held) = (size.max(self.size) as u32, size, trial, 0);
    }
}

#[cfg(unix)]
fn open_files_allowed() -> usize {
    rlimit::Resource::NOFILE.get_soft().map_or(256, |limit| limit.try_into().unwrap_or(usize::MAX))
}

/// Sockets are not counted as files there.
#[cfg(not(unix))]
fn open_files_allowed() -> usize {
    usize::MAX
}
