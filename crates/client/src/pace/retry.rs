//! How long a row waits before its next try. The only module that names `backoff`.

use std::time::Duration;

use backoff::backoff::Backoff;

/// Exponential with jitter, and never less than the server asked for. Callers count the tries, since `backoff` has no
/// attempt cap and its own `retry_after` ignores the time limit.
pub fn retry_delay(failures: u32, asked: Option<Duration>) -> Duration {
    let mut policy = backoff::ExponentialBackoffBuilder::new()
        .with_initial_interval(Duration::from_millis(100))
        .with_multiplier(1.8)
        .with_max_interval(Duration::from_secs(4))
        .with_randomization_factor(0.3)
        .with_max_elapsed_time(None)
        .build();
    let own = (0..failures.clamp(1, 10)).filter_map(|_| policy.next_backoff()).last().unwrap_or_default();
    asked.map_or(own, |asked| own.max(asked + asked.min(Duration::from_secs(5)).mul_f64(fastrand::f64() * 0.1)))
}
