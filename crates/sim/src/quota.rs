use std::time::Instant;

/// Holds one second of a limit, and never less than one request.
#[derive(Default)]
pub struct Bucket {
    used: f64,
    at: Option<Instant>,
}

impl Bucket {
    /// Seconds until this weight fits; 0 if it does now.
    pub fn wait(&mut self, per_minute: f64, weight: f64, now: Instant) -> f64 {
        let rate = per_minute / 60.0;
        self.used = (self.used - self.at.replace(now).map_or(0.0, |at| (now - at).as_secs_f64()) * rate).max(0.0);
        ((self.used + weight - rate.max(weight)) / rate).max(0.0)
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
