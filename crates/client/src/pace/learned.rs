//! The rate that the server really allows, learned from its refusals. It covers servers with no headers, headers
//! that are wrong, and limits shared with another job.
//!
//! A refusal shows that the server's allowance was empty at that moment. So what it accepted between two refusals,
//! over the time between them, is its rate. The gate is set just under that and then creeps up to the next refusal.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{Gate, Ticket};
use crate::retry;

/// Refusals closer together than this many requests mean that the rate is still too high.
const DENSE: u64 = 20;

#[derive(Clone, Copy)]
struct Moment {
    at: Instant,
    number: u64,
    accepted_tokens: f64,
    refusals: u64,
}

#[derive(Default)]
pub struct Learned {
    pub gate: Gate,
    issued: u64,
    issued_tokens: f64,
    refusals: u64,
    refused_tokens: f64,
    /// Recent requests: when, and the tokens issued before each.
    recent: VecDeque<(Instant, f64)>,
    /// The last outcomes as bits, and a longer average; 1 is a refusal.
    outcomes: u16,
    refused_share: f64,
    /// The share of requests that is refused however slowly they go.
    noise: f64,
    /// The rate set at the last cut, and the number of the first request after it.
    cut: Option<(f64, u64)>,
    /// Whether that rate is a measurement and not a first guess.
    confirmed: bool,
    last: Option<Moment>,
    /// The first of the present spell of dense refusals, and the cuts made since.
    spell: Option<(Moment, u32)>,
    /// The first of the present unbroken run of refusals, and the pauses made since.
    run: Option<(Moment, u32)>,
    /// Where the rate stood when it began to fall.
    peak: Option<(f64, Moment)>,
}

impl Learned {
    pub fn issue(&mut self, tokens: f64, paced: bool, now: Instant) -> Ticket {
        let ticket = Ticket { sent_at: now, number: self.issued, tokens, tokens_before: self.issued_tokens, paced };
        self.recent.push_back((now, self.issued_tokens));
        while self.recent.len() > 8 && self.recent.front().is_some_and(|&(at, _)| now - at > Duration::from_secs(1)) {
            self.recent.pop_front();
        }
        self.issued += 1;
        self.issued_tokens += tokens;
        self.gate.pass(tokens, now);
        if let Some((rate, from)) = self.cut {
            // Counted in requests, so that the share refused is the same at any rate.
            let since = (self.issued - from) as f64 / (rate / tokens / 50.0).max(1.0);
            let growth =
                if self.confirmed { 1.0 + 0.0006 * since + (since / 400.0).powi(3) } else { 1.015f64.powf(since) };
            self.gate.rate = Some(rate * growth);
            if growth > 8.0 {
                self.forget();
            }
        }
        ticket
    }

    pub fn forget(&mut self) {
        (self.gate.rate, self.cut, self.spell, self.peak, self.confirmed) = (None, None, None, None, false);
    }

    pub fn accepted(&mut self) {
        self.count(false);
    }

    fn count(&mut self, refused: bool) {
        self.outcomes = self.outcomes << 1 | u16::from(refused);
        self.refused_share += (f64::from(refused) - self.refused_share) / 100.0;
    }

    /// Returns a pause for all requests, if every one is being refused.
    pub fn refused(&mut self, ticket: &Ticket, wait: Option<Duration>) -> Option<Duration> {
        let now = Moment {
            at: ticket.sent_at,
            number: ticket.number,
            accepted_tokens: ticket.tokens_before - self.refused_tokens,
            refusals: self.refusals,
        };
        self.count(true);
        self.refusals += 1;
        self.refused_tokens += ticket.tokens;
        let last = self.last.replace(now);
        // Refusals may land out of order, so "unbroken" is by count: none accepted since the run began.
        let accepted_since =
            |then: Moment| now.number.saturating_sub(then.number).saturating_sub(now.refusals - then.refusals);
        let unbroken = last.is_some_and(|last| accepted_since(last) == 0);
        let (start, pauses) = self.run.filter(|_| unbroken).unwrap_or((now, 0));
        let (length, lasted) = (now.refusals - start.refusals + 1, now.at.saturating_duration_since(start.at));
        let is_blackout =
            length >= 24 || length >= 4 && lasted > Duration::from_millis(250) && (self.noise == 0.0 || length >= 8);
        self.run = Some((start, pauses + u32::from(is_blackout)));

        let is_overload = (self.outcomes & 0xfff).count_ones() >= 10 || self.refused_share > self.noise * 1.5 + 0.15;
        match self.cut {
            Some((_, from)) if ticket.number >= from && !unbroken => {
                self.lower(ticket, now, last.map_or(u64::MAX, accepted_since))
            }
            None if is_overload || ticket.paced && self.noise == 0.0 => self.first_guess(ticket, now),
            _ => {}
        }
        is_blackout.then(|| retry::delay(pauses + 2, wait))
    }

    /// Tokens a second that were sent lately.
    fn sending(&self) -> f64 {
        let (Some(&(first, before)), Some(&(last, after))) = (self.recent.front(), self.recent.back()) else {
            return f64::INFINITY;
        };
        if last > first { (after - before) / (last - first).as_secs_f64() } else { f64::INFINITY }
    }

    fn first_guess(&mut self, ticket: &Ticket, now: Moment) {
        let rate = if ticket.paced && self.sending().is_finite() {
            self.sending() * 0.97
        } else {
            // What was accepted in the last second includes the server's burst, so this errs high, which shows soonest.
            let (since, before) = self.recent.front().copied().unwrap_or((now.at, 0.0));
            let refused = f64::from((self.outcomes & 0xfff).count_ones()) * ticket.tokens;
            let seconds = now.at.saturating_duration_since(since).as_secs_f64();
            (self.issued_tokens - before - refused).max(ticket.tokens)
                / if self.recent.len() > 200 { seconds.max(0.01) } else { seconds.max(1.0) }
        };
        (self.confirmed, self.spell, self.peak) = (ticket.paced, Some((now, 0)), Some((rate, now)));
        self.set(rate);
    }

    fn lower(&mut self, ticket: &Ticket, now: Moment, gap: u64) {
        let current = self.gate.rate.unwrap_or(f64::INFINITY).min(self.sending() * 1.1);
        let (start, cuts) = self.spell.filter(|_| gap < DENSE).unwrap_or((now, 0));
        let seconds = now.at.saturating_duration_since(start.at).as_secs_f64();
        // The allowance may have been up to one request fuller at either end.
        let measured = (now.accepted_tokens - start.accepted_tokens + ticket.tokens * 0.5) / seconds;
        let rate = match cuts {
            0 if self.cut.is_some_and(|(rate, _)| current > rate * 1.2) => current * 0.88,
            0 => current * 0.95,
            _ => (measured * 0.97).max(current * 0.5).min(current * 0.96),
        };
        (self.confirmed, self.spell) = (true, Some((start, cuts + 1)));
        self.set(rate);

        let (peak, since) = self.peak.filter(|&(peak, _)| peak > current).unwrap_or((current, now));
        self.peak = Some((peak, since));
        if rate < peak / 3.0 {
            // Going three times too fast would have had most requests refused.
            let share = (now.refusals - since.refusals) as f64 / now.number.saturating_sub(since.number).max(1) as f64;
            self.peak = None;
            self.noise = if share < 0.35 { share } else { 0.0 };
            if self.noise > 0.0 {
                tracing::debug!("{:.0}% of requests are refused at any rate", share * 100.0);
                self.forget();
            }
        }
    }

    fn set(&mut self, rate: f64) {
        tracing::debug!("pacing at {:.0} tokens a minute", rate * 60.0);
        (self.gate.rate, self.cut) = (Some(rate.max(1.0)), Some((rate.max(1.0), self.issued)));
    }
}
