//! The rate that the server really allows, learned from its refusals. It covers servers with no headers, headers
//! that are wrong, and limits shared with another job.
//!
//! A refusal shows that the server's allowance was empty at that moment. So what it accepted between two refusals,
//! over the time between them, is its rate. The gate is set just under that and then creeps up to the next refusal.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{Gate, Ticket};

/// Refusals closer together than this many requests mean that the rate is still too high.
const DENSE: u64 = 20;
/// With this many accepted between two refusals, the rate is at most a third too high.
const SPARSE: u64 = 3;
/// Refusals beyond the expected noise that count as one real one.
const SIGNAL: f64 = 5.0;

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
    /// How far the rate has been cut, as a logarithm, by refusals too sparse to mean overload; and from where.
    slide: Option<(f64, f64, Moment)>,
    /// Refusals beyond what `noise` explains.
    excess: f64,
    /// Requests accepted before the present unbroken run.
    gap: u64,
}

impl Learned {
    pub fn issue(&mut self, tokens: f64, pace: Option<f64>, now: Instant) -> Ticket {
        let ticket = Ticket { sent_at: now, number: self.issued, tokens, tokens_before: self.issued_tokens, pace };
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
            let mut growth = 1.0 + 0.0006 * since + (since / 400.0).powi(3);
            if !self.confirmed {
                // A guess that has met no refusal in a second and a half was too low, and maybe by far.
                growth *= 1.015f64.powf((since - (1.5 * rate / tokens).min(75.0)).max(0.0));
            }
            self.gate.rate = Some(rate * growth);
            if growth > 8.0 {
                self.forget();
            }
        }
        ticket
    }

    pub fn forget(&mut self) {
        (self.gate.rate, self.cut, self.spell, self.slide, self.confirmed) = (None, None, None, None, false);
    }

    pub fn accepted(&mut self) {
        self.count(false);
    }

    fn count(&mut self, refused: bool) {
        self.outcomes = self.outcomes << 1 | u16::from(refused);
        self.refused_share += (f64::from(refused) - self.refused_share) / 100.0;
        self.excess = (self.excess + if refused { 1.0 } else { -2.0 * self.noise / (1.0 - self.noise) }).max(0.0);
        // It fades, and so is measured again now and then.
        self.noise = if self.noise > 0.002 { self.noise * 0.9998 } else { 0.0 };
    }

    /// If every request is being refused, returns the step of the backoff for which all should pause.
    pub fn refused(&mut self, ticket: &Ticket) -> Option<u32> {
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
        let last_run = self.run.map(|(start, _)| start);
        let (start, pauses) = self.run.filter(|_| unbroken).unwrap_or((now, 0));
        let (length, lasted) = (now.refusals - start.refusals + 1, now.at.saturating_duration_since(start.at));
        let is_blackout =
            length >= 24 || length >= 4 && lasted > Duration::from_millis(250) && (self.noise == 0.0 || length >= 8);
        self.run = Some((start, pauses + u32::from(is_blackout)));

        if !unbroken {
            self.gap = last.map_or(u64::MAX, accepted_since);
        }
        let is_overload = (self.outcomes & 0xfff).count_ones() >= 10 || self.refused_share > self.noise * 2.0 + 0.15;
        match self.cut {
            _ if self.noise > 0.0 && self.excess < SIGNAL => {}
            Some((_, from)) if ticket.number < from => {}
            Some(_) if !unbroken || self.noise > 0.0 => self.lower(ticket, now, last_run.unwrap_or(now)),
            // A server that counts in fixed windows refuses all that is over at the window's end.
            Some((rate, _)) if (DENSE..u64::MAX).contains(&self.gap) && length <= self.gap / 20 => {
                self.set(rate * (1.0 - 1.0 / self.gap as f64))
            }
            None if is_overload || ticket.pace.is_some() => self.first_guess(ticket, now),
            _ => {}
        }
        is_blackout.then_some(pauses + 2)
    }

    fn first_guess(&mut self, ticket: &Ticket, now: Moment) {
        let rate = ticket.pace.map(|pace| pace * 0.97).unwrap_or_else(|| {
            // What was accepted in the last second includes the server's burst, so this errs high, which shows soonest.
            let (since, before) = self.recent.front().copied().unwrap_or((now.at, 0.0));
            let refused = f64::from((self.outcomes & 0xfff).count_ones()) * ticket.tokens;
            let shortest = if self.recent.len() > 200 { 0.01 } else { 1.0 };
            (self.issued_tokens - before - refused).max(ticket.tokens)
                / now.at.saturating_duration_since(since).as_secs_f64().max(shortest)
        });
        (self.confirmed, self.spell, self.slide) = (ticket.pace.is_some(), Some((now, 0)), None);
        self.set(rate);
    }

    fn lower(&mut self, ticket: &Ticket, now: Moment, last_run: Moment) {
        let (Some((last_rate, _)), Some(gate)) = (self.cut, self.gate.rate) else { return };
        let current = gate.min(ticket.pace.unwrap_or(f64::INFINITY));
        let (start, cuts) = self.spell.filter(|_| self.gap < DENSE).unwrap_or((now, 0));
        let seconds_since = |then: Moment| now.at.saturating_duration_since(then.at).as_secs_f64();
        // The allowance may have been up to one request fuller at either end.
        let rate_since =
            |then: Moment| (now.accepted_tokens - then.accepted_tokens + ticket.tokens * 0.5) / seconds_since(then);
        let measured = rate_since(start);
        let rate = match cuts {
            _ if self.noise > 0.0 => current * 0.9,
            0 if seconds_since(last_run) < 2.5 && rate_since(last_run) < current * 0.9 => {
                rate_since(last_run).max(current * 0.5)
            }
            0 if current > last_rate * 1.2 => current * 0.88,
            0 => current * 0.95,
            _ => (measured * 0.97).max(current * 0.3).min(current * 0.96),
        };
        (self.confirmed, self.spell) = (true, Some((start, cuts + 1)));
        self.set(rate);
        if self.gap >= SPARSE || self.noise > 0.0 {
            self.check_for_noise(last_rate, rate, now, ticket.pace);
        }
    }

    /// Going much too fast gets most requests refused. So if sparse refusals alone have nearly halved the rate, they do not
    /// depend on it: put it back, and expect them.
    fn check_for_noise(&mut self, before: f64, after: f64, now: Moment, pace: Option<f64>) {
        let (slide, from, since) = self.slide.unwrap_or((0.0, before, now));
        // One deep cut is a limit that fell. Noise shows as many small ones.
        let slide = slide + (after / before).max(0.9).ln();
        self.slide = (slide < 0.0).then_some((slide, from, since));
        let share = (now.refusals - since.refusals) as f64 / now.number.saturating_sub(since.number).max(1) as f64;
        if slide < 0.55f64.ln() && share < 0.4 {
            tracing::debug!("{:.0}% of requests are refused at any rate", share * 100.0);
            (self.noise, self.slide, self.confirmed) = (share.max(self.noise), None, false);
            self.set(pace.unwrap_or(from));
        }
    }

    fn set(&mut self, rate: f64) {
        tracing::debug!("pacing at {:.0} tokens a minute", rate * 60.0);
        self.excess = 0.0;
        (self.gate.rate, self.cut) = (Some(rate.max(1.0)), Some((rate.max(1.0), self.issued)));
    }
}
