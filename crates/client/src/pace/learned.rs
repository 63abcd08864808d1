//! The rate that the server really allows, learned from its refusals. It covers servers with no headers, headers
//! that are wrong, and limits shared with another job. Each run of refusals cuts the rate, which then creeps up to the next.

use std::time::{Duration, Instant};

use super::gate::Gate;
use super::history::{History, Run};
use super::noise::Noise;
use super::ticket::Ticket;

/// Runs with fewer accepted requests than this between them mean that the rate is still too high.
const DENSE: usize = 20;
const LEAST_CUT: f64 = 0.02;
const SHORTEST_WINDOW: Duration = Duration::from_secs(1);
const LONGEST_WINDOW: Duration = Duration::from_secs(60);

/// The rate that was last set.
#[derive(Clone, Copy)]
struct Cut {
    /// Tokens a second.
    rate: f64,
    /// The number of the first request after it.
    from: u64,
    /// The share that the next cut may take, if the refusals go on.
    depth: f64,
    is_guess: bool,
}

#[derive(Default)]
pub struct Learned {
    pub gate: Gate,
    /// While every request is refused, one at a time finds out when that ends.
    pub quiet_until: Option<Instant>,
    /// How long to wait for the refusal of the next request, before taking it as accepted.
    probe: Option<Duration>,
    history: History,
    /// The longest run, which is a hint of the server's window.
    window: Duration,
    cut: Option<Cut>,
    noise: Noise,
}

impl Learned {
    pub fn issue(&mut self, tokens: f64, pace: Option<f64>, now: Instant) -> Ticket {
        let ticket = Ticket { sent_at: now, number: self.history.issued, tokens, pace };
        self.history.push(tokens, now);
        self.gate.pass(tokens, now);
        if let Some(wait) = self.probe.take() {
            self.quiet_until = Some(now + wait);
        }
        self.creep(tokens);
        ticket
    }

    /// Slowly at first, to stay near a limit that stands, and then faster, to find one that has risen.
    fn creep(&mut self, tokens: f64) {
        let Some(cut) = self.cut else { return };
        let sent = (self.history.issued - cut.from) as f64;
        let in_a_window = cut.rate / tokens * self.window.max(SHORTEST_WINDOW).as_secs_f64();
        let growth = if cut.is_guess {
            1.0 + (sent / in_a_window.max(10.0)).powi(2) / 10.0
        } else {
            // A step has enough requests that one refusal is a small share of them.
            let steps = sent / in_a_window.max(70.0);
            1.0 + 0.015 * steps + (steps / 7.0).powi(3)
        };
        self.gate.rate = Some(cut.rate * growth);
        if growth > 8.0 {
            self.forget();
        }
    }

    pub fn forget(&mut self) {
        (self.gate.rate, self.cut, self.window) = (None, None, Duration::ZERO);
    }

    pub fn accepted(&mut self) {
        self.noise.accepted();
    }

    /// `asked` is how long the server wants to be left alone.
    pub fn refused(&mut self, ticket: &Ticket, asked: Option<Duration>, now: Instant) {
        let Some(run) = self.history.refused(ticket.number, asked) else { return };
        self.noise.see(&run);
        if self.noise.explains(&self.history, ticket.number) {
            return;
        }
        self.wait_out(&run, ticket, now);
        match self.cut {
            None => self.first_guess(ticket, now),
            Some(cut) if run.length > 1 => self.cut_for_a_run(cut, &run),
            Some(cut) if ticket.number >= cut.from => self.cut_for_a_refusal(cut, &run, ticket),
            // It was sent before the last cut.
            Some(_) => {}
        }
    }

    fn wait_out(&mut self, run: &Run, ticket: &Ticket, now: Instant) {
        let Some(pause) = run.pause else { return };
        self.window = self.window.max(run.lasted.min(LONGEST_WINDOW));
        let round_trip = now - ticket.sent_at;
        if pause > round_trip {
            self.quiet_until = self.quiet_until.max(Some(ticket.sent_at + pause));
            self.probe = Some(round_trip * 2);
        }
    }

    fn first_guess(&mut self, ticket: &Ticket, now: Instant) {
        let history = &self.history;
        let refused_of = |count| history.refused_up_to(ticket.number, count);
        let is_too_fast = refused_of(20) >= 9 || ticket.number >= 100 && refused_of(200) >= 4;
        let rate = match ticket.pace {
            Some(pace) => pace * (1.0 - LEAST_CUT),
            None if is_too_fast => history.recent_rate(now).max(ticket.tokens),
            None => return,
        };
        self.set(Cut { rate, from: history.issued, depth: LEAST_CUT, is_guess: ticket.pace.is_none() });
    }

    /// The time lost in a run is in the measurement. But so is any time for which the rate was too low, so the rate is
    /// not cut below what the latest window gave.
    fn cut_for_a_run(&mut self, last: Cut, run: &Run) {
        let Some(measured) = run.measured.filter(|measured| measured.is_sure) else { return };
        let window = self.window.mul_f64(1.25).clamp(SHORTEST_WINDOW, LONGEST_WINDOW);
        let rate = measured.rate.max(self.history.rate_up_to(run, window)) / (1.0 - self.noise.share());
        if rate < last.rate {
            // Where the run ends is known only to within the pause.
            let is_guess = !measured.has_enough || run.pause.is_some_and(|pause| pause * 8 > measured.span);
            self.set(Cut { rate, from: self.history.issued, depth: LEAST_CUT, is_guess });
        }
    }

    /// A server that allows no burst refuses every other request that is a little too fast. So here the measurement is
    /// only a floor, which is approached in growing steps.
    fn cut_for_a_refusal(&mut self, last: Cut, run: &Run, ticket: &Ticket) {
        let before = self.gate.rate.unwrap_or(last.rate).min(ticket.pace.unwrap_or(f64::INFINITY));
        let depth = match run.gap {
            Some(..DENSE) => last.depth,
            // The faster it was creeping, the further it has overshot.
            _ => LEAST_CUT + (1.0 - last.rate / before).max(0.0) / 4.0,
        };
        let floor = run.measured.map_or(0.0, |measured| measured.rate / (1.0 - self.noise.share()));
        let rate = (before * (1.0 - depth)).max(floor).min(before * (1.0 - LEAST_CUT));
        let is_guess = last.is_guess && !run.measured.is_some_and(|measured| measured.has_enough);
        self.set(Cut { rate, from: self.history.issued, depth: (depth * 2.0).min(0.5), is_guess });
        if self.noise.is_shown_by(rate, &self.history, ticket.sent_at) {
            self.forget();
        }
    }

    fn set(&mut self, cut: Cut) {
        tracing::debug!("pacing at {:.0} tokens a minute", cut.rate * 60.0);
        let cut = Cut { rate: cut.rate.max(1.0), ..cut };
        (self.gate.rate, self.cut) = (Some(cut.rate), Some(cut));
    }
}
