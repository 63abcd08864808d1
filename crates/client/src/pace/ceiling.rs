//! The user's `rpm` and `tpm`, enforced by governor.

use std::num::NonZeroU32;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::Limits;

/// governor's default burst is a whole minute, which would double the first minute's traffic.
const BURST_SECONDS: f64 = 0.05;

pub struct Ceiling {
    /// Requests, and tokens.
    pub per_second: [Option<f64>; 2],
    limiters: [Option<Limiter>; 2],
    /// governor cannot hand a permit back, so one is kept while the tokens are waited for.
    has_request_permit: bool,
}

struct Limiter {
    governor: DefaultDirectRateLimiter,
    heaviest: f64,
}

impl Ceiling {
    pub fn new(limits: &Limits) -> Self {
        let per_second = [limits.rpm, limits.tpm].map(|limit| limit.map(|limit| limit.max(1) as f64 / 60.0));
        Self { per_second, limiters: [None, None], has_request_permit: false }
    }

    /// Takes one request and its tokens, or says how long to wait.
    pub fn take(&mut self, tokens: f64) -> Result<(), Duration> {
        if !self.has_request_permit {
            self.take_from(0, 1.0)?;
            self.has_request_permit = true;
        }
        self.take_from(1, tokens)?;
        self.has_request_permit = false;
        Ok(())
    }

    fn take_from(&mut self, which: usize, weight: f64) -> Result<(), Duration> {
        let Some(rate) = self.per_second[which] else { return Ok(()) };
        let cells = |weight: f64| NonZeroU32::new(weight as u32).unwrap_or(NonZeroU32::MIN);
        let held = &mut self.limiters[which];
        // A weight above the burst never passes, and the burst is fixed, so a heavier request needs a new limiter.
        if held.as_ref().is_none_or(|limiter| weight > limiter.heaviest) {
            let heaviest = if which == 0 { 1.0 } else { weight * 1.1 };
            let burst = cells(heaviest + rate * BURST_SECONDS);
            let period = Duration::from_nanos((1e9 / rate).ceil() as u64).max(Duration::from_nanos(1));
            let governor =
                RateLimiter::direct(Quota::with_period(period).expect("the period is not zero").allow_burst(burst));
            if held.is_some() {
                // It starts full, and the old one's last request has not been waited out.
                let _ = governor.check_n(burst);
            }
            *held = Some(Limiter { governor, heaviest });
        }
        match held.as_ref().map(|limiter| (limiter.governor.check_n(cells(weight)), limiter.governor.clock())) {
            Some((Ok(Err(not_until)), clock)) => Err(not_until.wait_time_from(clock.now())),
            _ => Ok(()),
        }
    }
}
