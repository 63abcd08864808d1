//! When the next request may go. Four things must agree: the window of requests in flight, the limits in the
//! server's headers, the rate learned from refusals, and the user's ceilings.

mod ceiling;
mod gate;
mod history;
mod learned;
mod noise;
mod retry;
#[cfg(test)]
mod tests;
mod ticket;
mod window;

use std::time::{Duration, Instant};

use ceiling::Ceiling;
use gate::Gate;
use learned::Learned;
pub use retry::retry_delay;
pub use ticket::Ticket;
use window::Window;

use crate::Limits;
use crate::wire::Quota;

/// Leaves room for error in our token estimate and for jitter on the way.
const SHARE_OF_QUOTA: f64 = 0.992;

pub struct Pacer {
    window: Window,
    requests: Gate,
    tokens: Gate,
    learned: Learned,
    ceiling: Ceiling,
    quota: Quota,
    last_held: Option<Instant>,
}

impl Pacer {
    pub fn new(limits: &Limits) -> Self {
        Self {
            window: Window::new(limits),
            requests: Gate::default(),
            tokens: Gate::default(),
            learned: Learned::default(),
            ceiling: Ceiling::new(limits),
            quota: Quota::default(),
            last_held: None,
        }
    }

    pub fn has_room(&mut self, in_flight: usize) -> bool {
        self.window.has_room(in_flight)
    }

    /// A ticket, or the time at which to ask again.
    pub fn admit(&mut self, tokens: f64, now: Instant) -> Result<Ticket, Instant> {
        let due = [&self.requests, &self.tokens, &self.learned.gate]
            .into_iter()
            .filter_map(Gate::due)
            .chain(self.learned.quiet_until)
            .max()
            .filter(|&due| due > now);
        if let Some(due) = due.or_else(|| self.ceiling.take(tokens).err().map(|wait| now + wait)) {
            self.last_held = Some(due);
            return Err(due);
        }
        self.requests.pass(1.0, now);
        self.tokens.pass(tokens, now);
        let paced = self.last_held.is_some_and(|held| now < held + Duration::from_millis(100));
        let pace = self.stated_rate(tokens).filter(|_| paced).map(|rate| rate * tokens);
        Ok(self.learned.issue(tokens, pace, now))
    }

    /// Takes the limits from a reply's headers. One that has none leaves the last ones standing.
    pub fn quota(&mut self, quota: Quota) {
        let quota =
            Quota { requests: quota.requests.or(self.quota.requests), tokens: quota.tokens.or(self.quota.tokens) };
        let moved =
            |old: Option<f64>, new: Option<f64>| old.zip(new).is_some_and(|(old, new)| (new / old - 1.0).abs() > 0.1);
        if moved(self.quota.requests, quota.requests) || moved(self.quota.tokens, quota.tokens) {
            tracing::debug!("the limits changed to {quota:?} a second");
            self.learned.forget();
        }
        self.quota = quota;
        self.requests.rate = quota.requests.map(|rate| rate * SHARE_OF_QUOTA);
        self.tokens.rate = quota.tokens.map(|rate| rate * SHARE_OF_QUOTA);
    }

    /// Requests of this size a second, by the headers and the ceilings.
    fn stated_rate(&self, tokens: f64) -> Option<f64> {
        let [rpm, tpm] = [&self.ceiling.requests, &self.ceiling.tokens].map(|limit| Some(limit.as_ref()?.per_second));
        let by_tokens = [self.quota.tokens, tpm].into_iter().flatten().map(|rate| rate / tokens);
        [self.quota.requests, rpm].into_iter().flatten().chain(by_tokens).reduce(f64::min)
    }

    pub fn answered(&mut self, ticket: &Ticket, now: Instant) {
        self.window.landed(now - ticket.sent_at, self.stated_rate(ticket.tokens));
        self.learned.accepted();
    }

    /// `asked` is how long the server wants to be left alone.
    pub fn refused(&mut self, ticket: &Ticket, asked: Option<Duration>, now: Instant) {
        self.learned.refused(ticket, asked, now);
    }

    pub fn timed_out(&mut self, ticket: &Ticket, now: Instant) {
        self.window.timed_out(now - ticket.sent_at);
    }
}
