//! A limit of requests or tokens.

use crate::Settings;

/// A bucket that holds one second of a limit or, with `Settings::window`, a count that starts anew with each window.
/// Either has room for at least one request.
#[derive(Default)]
pub struct Allowance {
    used: f64,
    at: f64,
}

impl Allowance {
    /// Seconds until this weight fits; 0 if it does now.
    pub fn wait(&mut self, settings: &Settings, per_minute: f64, weight: f64, now: f64) -> f64 {
        let (rate, before) = (per_minute / 60.0, std::mem::replace(&mut self.at, now));
        let Some(window) = settings.window else {
            self.used = (self.used - (now - before) * rate).max(0.0);
            return ((self.used + weight - rate.max(weight)) / rate).max(0.0);
        };
        if (now / window).floor() > (before / window).floor() {
            self.used = 0.0;
        }
        if self.used + weight <= (rate * window).max(weight) { 0.0 } else { window - now % window }
    }

    pub fn take(&mut self, weight: f64) {
        self.used += weight;
    }

    pub fn headers(&self, per_minute: f64, unit: &str) -> [(String, String); 3] {
        [
            (format!("x-ratelimit-limit-{unit}"), format!("{per_minute:.0}")),
            (format!("x-ratelimit-remaining-{unit}"), format!("{:.0}", (per_minute - self.used).max(0.0))),
            (format!("x-ratelimit-reset-{unit}"), format!("{:.0}ms", self.used / per_minute * 60_000.0)),
        ]
    }
}
