//! The latest requests in the order in which they were sent, and what their refusals say of the server's rate.
//!
//! A refusal shows that the server's allowance was empty at that moment. A bucket refuses one request here and there,
//! and a window refuses all until it ends. Either way, what was accepted between the ends of two runs of refusals, over
//! the time between them, is the rate. A request counts as accepted until its refusal lands, since refusals are quick.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const KEPT: usize = 1 << 16;
/// A rate over this many accepted requests is off by a thirtieth at most.
const ENOUGH: u32 = 30;
/// Nearly the shortest window that providers count in.
const SHORTEST_SPAN: Duration = Duration::from_millis(800);
/// A run of this many refusals is no accident.
const LONG_RUN: usize = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

struct Entry {
    at: Instant,
    tokens: f64,
    is_refused: bool,
}

#[derive(Default)]
pub struct History {
    entries: VecDeque<Entry>,
    /// Also the number of the next request.
    pub issued: u64,
    pub refusals: u64,
}

/// The refusals up to one, with nothing accepted between them.
pub struct Run {
    pub length: usize,
    pub lasted: Duration,
    /// Of its latest request.
    position: usize,
    end: Instant,
    /// For a long run: how long after this request to try the next.
    pub pause: Option<Duration>,
    /// Requests accepted since the run before, if there was one.
    pub gap: Option<usize>,
    pub measured: Option<Measured>,
}

#[derive(Clone, Copy)]
pub struct Measured {
    /// Tokens a second. It errs high, which shows soonest.
    pub rate: f64,
    pub span: Duration,
    /// It has enough requests, or starts at the end of a long run.
    pub is_sure: bool,
    pub has_enough: bool,
}

impl History {
    pub fn push(&mut self, tokens: f64, at: Instant) {
        if self.entries.len() == KEPT {
            self.entries.pop_front();
        }
        self.entries.push_back(Entry { at, tokens, is_refused: false });
        self.issued += 1;
    }

    /// Marks a request as refused. `asked` is how long the server wants to be left alone.
    pub fn refused(&mut self, number: u64, asked: Option<Duration>) -> Option<Run> {
        self.refusals += 1;
        let last = self.entries.len().checked_sub((self.issued - number) as usize)?;
        self.entries[last].is_refused = true;
        let length = self.entries.range(..=last).rev().take_while(|entry| entry.is_refused).count();
        let first = last + 1 - length;
        let (began, latest) = (self.entries[first].at, self.entries[last].at);
        let pause = (length >= LONG_RUN).then(|| asked.unwrap_or(((latest - began) / 2).min(LONGEST_PAUSE)));
        // Unless the server has said when, it ends at some time in the pause.
        let end = latest + pause.map_or(Duration::ZERO, |pause| if asked.is_some() { pause } else { pause / 2 });
        Some(Run {
            length,
            lasted: end - began,
            position: last,
            end,
            pause,
            gap: self.entries.range(..first).rev().position(|entry| entry.is_refused),
            measured: self.measure(first, end),
        })
    }

    /// From the latest earlier run that is far enough back, or else from the earliest.
    fn measure(&self, first: usize, end: Instant) -> Option<Measured> {
        let began = self.entries[first].at;
        let (mut requests, mut tokens, mut measured) = (0, 0.0, None);
        for index in (0..first).rev().filter(|&index| !self.entries[index].is_refused) {
            let entry = &self.entries[index];
            (requests, tokens) = (requests + 1, tokens + entry.tokens);
            let refused_before = match index {
                // A run that outlasts all that came before it shows a window that began before the session did.
                0 if end - began > began - entry.at => LONG_RUN,
                _ => self.entries.range(..index).rev().take(LONG_RUN).take_while(|entry| entry.is_refused).count(),
            };
            if refused_before == 0 {
                continue;
            }
            let span = end - entry.at;
            let is_sure = span >= SHORTEST_SPAN && (requests >= ENOUGH || refused_before == LONG_RUN && requests >= 3);
            measured = Some(Measured {
                rate: tokens / span.as_secs_f64().max(1e-3),
                span,
                is_sure,
                has_enough: requests >= ENOUGH,
            });
            // One long run may be an outage, so it is weighed against a longer time.
            if is_sure && requests >= ENOUGH && began - entry.at >= (end - began) * 2 {
                break;
            }
        }
        measured
    }

    /// Tokens a second that were accepted in this long before the run's end.
    pub fn rate_up_to(&self, run: &Run, span: Duration) -> f64 {
        let within = self.entries.range(..=run.position).rev().take_while(|entry| run.end - entry.at < span);
        within.filter(|entry| !entry.is_refused).map(|entry| entry.tokens).sum::<f64>() / span.as_secs_f64()
    }

    /// The tokens accepted in the last second, or in the last few requests. It includes the server's burst.
    pub fn recent_rate(&self, now: Instant) -> f64 {
        let is_recent = |&(back, entry): &(usize, &Entry)| back < 8 || now - entry.at < Duration::from_secs(1);
        let (mut count, mut tokens, mut since) = (0, 0.0, now);
        for (_, entry) in self.entries.iter().rev().enumerate().take_while(is_recent) {
            (count, since) = (count + 1, entry.at);
            tokens += if entry.is_refused { 0.0 } else { entry.tokens };
        }
        tokens / (now - since).as_secs_f64().max(if count > 200 { 0.01 } else { 1.0 })
    }

    /// How many were refused of the `count` requests up to this one. Of later ones it is too soon to say.
    pub fn refused_up_to(&self, number: u64, count: usize) -> usize {
        let later = (self.issued - number - 1) as usize;
        self.entries.iter().rev().skip(later).take(count).filter(|entry| entry.is_refused).count()
    }
}
