//! The user's `rpm` and `tpm`, enforced by governor.

use std::num::NonZeroU32;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::Limits;

/// governor's default burst is a whole minute, which would double the first minute's traffic.
const BURST_SECONDS: f64 = 0.05;
/// A limiter for tokens is made for a request this much heavier than the one that called for it.
const ROOM_TO_GROW: f64 = 1.1;

pub struct Ceiling {
    pub requests: Option<Limit>,
    pub tokens: Option<Limit>,
    /// governor cannot hand a permit back, so one is kept while the tokens are waited for.
    has_request_permit: bool,
}

pub struct Limit {
    pub per_second: f64,
    governor: Option<DefaultDirectRateLimiter>,
    /// The heaviest weight that the governor was made for.
    heaviest: f64,
}

impl Ceiling {
    pub fn new(limits: &Limits) -> Self {
        let limit =
            |per_minute: u64| Limit { per_second: per_minute.max(1) as f64 / 60.0, governor: None, heaviest: 0.0 };
        Self { requests: limits.rpm.map(limit), tokens: limits.tpm.map(limit), has_request_permit: false }
    }

    /// Takes one request and its tokens, or says how long to wait.
    pub fn take(&mut self, tokens: f64) -> Result<(), Duration> {
        if let Some(limit) = self.requests.as_mut().filter(|_| !self.has_request_permit) {
            limit.take(1.0, 1.0)?;
            self.has_request_permit = true;
        }
        if let Some(limit) = &mut self.tokens {
            limit.take(tokens, tokens * ROOM_TO_GROW)?;
        }
        self.has_request_permit = false;
        Ok(())
    }
}

impl Limit {
    /// A weight above the burst never passes, and the burst is fixed, so a heavier one gets a new governor with this room.
    fn take(&mut self, weight: f64, room: f64) -> Result<(), Duration> {
        if self.governor.is_none() || weight > self.heaviest {
            self.make_room(room);
        }
        let Some(governor) = &self.governor else { return Ok(()) };
        match governor.check_n(cells(weight)) {
            Ok(Err(not_until)) => Err(not_until.wait_time_from(governor.clock().now())),
            _ => Ok(()),
        }
    }

    fn make_room(&mut self, heaviest: f64) {
        let burst = cells(heaviest + self.per_second * BURST_SECONDS);
        let period = Duration::from_nanos((1e9 / self.per_second).ceil() as u64).max(Duration::from_nanos(1));
        let governor =
            RateLimiter::direct(Quota::with_period(period).expect("the period is not zero").allow_burst(burst));
        if self.governor.is_some() {
            // It starts full, and the old one's last request has not been waited out.
            let _ = governor.check_n(burst);
        }
        (self.governor, self.heaviest) = (Some(governor), heaviest);
    }
}

fn cells(weight: f64) -> NonZeroU32 {
    NonZeroU32::new(weight as u32).unwrap_or(NonZeroU32::MIN)
}
