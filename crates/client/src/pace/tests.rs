//! The pacer against model servers on a made-up clock, so that minutes of traffic take no time and never vary.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::Pacer;
use crate::Limits;
use crate::wire::{Failure, Kind, Quota};

const TOKENS: f64 = 1000.0;

#[derive(Clone, Copy, Debug)]
enum Limiter {
    /// Holds this many seconds of the rate.
    Bucket(f64),
    FixedSecond,
    SlidingSecond,
}

#[derive(Clone, Copy, Debug)]
struct Server {
    /// Requests a second, at each moment.
    rate: fn(f64) -> f64,
    limiter: Limiter,
    /// What the headers claim, as a multiple of the rate.
    headers: Option<f64>,
    latency: f64,
    sigma: f64,
    slots: usize,
    noise: f64,
}

const PLAIN: Server = Server {
    rate: |_| 100.0,
    limiter: Limiter::Bucket(1.0),
    headers: None,
    latency: 0.5,
    sigma: 0.5,
    slots: 10_000,
    noise: 0.0,
};

#[derive(Debug, Default)]
struct Measured {
    /// From second 5 on, as is `refused`.
    used: f64,
    refused: f64,
    answered: usize,
    most_in_flight: usize,
}

fn run(server: Server, seconds: f64, seed: u64) -> Measured {
    let (start, mut random) = (Instant::now(), fastrand::Rng::with_seed(seed));
    let mut pacer = Pacer::new(&Limits::default());
    let (mut landings, mut accepted) = (BTreeMap::new(), VecDeque::<f64>::new());
    let mut free_at = std::collections::BinaryHeap::from(vec![std::cmp::Reverse(Duration::ZERO); server.slots]);
    let (mut now, mut quiet_until, mut proven) = (Duration::ZERO, Duration::ZERO, false);
    let (mut level, mut filled_at, mut sent, mut refusals, mut measured) =
        (f64::INFINITY, 0.0, 0u32, 0u32, Measured::default());
    for number in 0.. {
        let time = now.as_secs_f64();
        if time > seconds {
            break;
        }
        let mut wake = Some(quiet_until).filter(|&until| until > now);
        if wake.is_none() && (proven || landings.is_empty()) && pacer.has_room(landings.len()) {
            match pacer.admit(TOKENS, start + now) {
                // A timer wakes on the next millisecond.
                Err(due) => wake = Some(due - start + Duration::from_millis(1)),
                Ok(ticket) => {
                    let rate = (server.rate)(time);
                    let window_start =
                        if matches!(server.limiter, Limiter::FixedSecond) { time.floor() } else { time - 1.0 };
                    accepted.drain(..accepted.partition_point(|&at| at < window_start));
                    let fits = match server.limiter {
                        Limiter::Bucket(depth) => {
                            level = (level + (time - std::mem::replace(&mut filled_at, time)) * rate)
                                .min((rate * depth).max(1.0));
                            level >= 1.0
                        }
                        _ => (accepted.len() as f64) < rate,
                    } && random.f64() >= server.noise;
                    let mut lands = now + Duration::from_millis(5);
                    if fits {
                        level -= 1.0;
                        accepted.push_back(time);
                        let normal =
                            (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos();
                        lands = free_at.pop().unwrap().0.max(now)
                            + Duration::from_secs_f64(server.latency * (server.sigma * normal).exp());
                        free_at.push(std::cmp::Reverse(lands));
                    }
                    (sent, refusals) = (sent + u32::from(time >= 5.0), refusals + u32::from(time >= 5.0 && !fits));
                    landings.insert((lands, number), (ticket, fits));
                    measured.most_in_flight = measured.most_in_flight.max(landings.len());
                    continue;
                }
            }
        }
        match landings.first_entry().filter(|first| wake.is_none_or(|wake| first.key().0 <= wake)) {
            None => now = wake.unwrap(),
            Some(first) => {
                now = first.key().0;
                let (ticket, fits) = first.remove();
                pacer.quota(Quota { requests: server.headers.map(|times| times * (server.rate)(time)), tokens: None });
                if fits {
                    (proven, measured.answered) = (true, measured.answered + 1);
                    pacer.answered(&ticket, start + now);
                } else if let Some(step) =
                    pacer.failed(&ticket, &Failure::new(Kind::RateLimited, String::new()), start + now)
                {
                    // `retry::delay` without its jitter, which cannot be seeded.
                    quiet_until = now + Duration::from_secs_f64((0.1 * 1.8f64.powi(step as i32 - 1)).min(4.0));
                }
            }
        }
    }
    let allowed: f64 = (50..(seconds * 10.0) as u32).map(|tenth| (server.rate)(f64::from(tenth) / 10.0) / 10.0).sum();
    Measured { used: f64::from(sent - refusals) / allowed, refused: f64::from(refusals) / f64::from(sent), ..measured }
}

/// Reports every case that falls short, over several seeds.
fn expect(least_used: f64, most_refused: f64, cases: &[(Server, f64)]) {
    let runs = cases
        .iter()
        .enumerate()
        .flat_map(|(case, &(server, seconds))| (0..12).map(move |seed| (case, seed, run(server, seconds, seed))));
    let short: Vec<_> = runs
        .filter(|(.., measured)| measured.used < least_used || measured.refused > most_refused)
        .map(|run| format!("{run:.3?}"))
        .collect();
    assert!(short.is_empty(), "case, seed, result:\n{}", short.join("\n"));
}

fn at_many_rates(server: Server) -> Vec<(Server, f64)> {
    vec![
        (server, 25.0),
        (Server { rate: |_| 20.0, ..server }, 30.0),
        (Server { rate: |_| 5.0, ..server }, 60.0),
        (Server { rate: |_| 500.0, ..server }, 20.0),
        (Server { latency: 0.02, ..server }, 20.0),
        (Server { rate: |_| 20.0, latency: 0.02, ..server }, 20.0),
        (Server { latency: 1.0, sigma: 0.8, ..server }, 60.0),
        (Server { limiter: Limiter::Bucket(0.2), ..server }, 30.0),
        (Server { limiter: Limiter::SlidingSecond, ..server }, 30.0),
    ]
}

#[test]
fn headers_give_nearly_all_of_the_quota() {
    let server = Server { headers: Some(1.0), ..PLAIN };
    expect(0.97, 0.01, &at_many_rates(server));
    expect(0.97, 0.01, &[(Server { limiter: Limiter::FixedSecond, ..server }, 30.0)]);
}

#[test]
fn refusals_alone_give_most_of_it() {
    expect(0.9, 0.03, &at_many_rates(PLAIN));
    expect(0.8, 0.06, &[(Server { limiter: Limiter::FixedSecond, ..PLAIN }, 30.0)]);
}

#[test]
fn follows_limits_that_change_or_are_shared() {
    let (falls, rises) = (|time| if time < 15.0 { 100.0 } else { 30.0 }, |time| if time < 15.0 { 30.0 } else { 100.0 });
    let with_headers = Server { headers: Some(1.0), ..PLAIN };
    expect(
        0.95,
        0.01,
        &[(Server { rate: falls, ..with_headers }, 40.0), (Server { rate: rises, ..with_headers }, 40.0)],
    );
    let shared = Server { headers: Some(2.0), ..PLAIN };
    expect(
        0.8,
        0.03,
        &[
            (Server { rate: falls, ..PLAIN }, 40.0),
            (Server { rate: rises, ..PLAIN }, 60.0),
            (shared, 30.0),
            (Server { limiter: Limiter::Bucket(60.0), ..PLAIN }, 200.0),
        ],
    );
}

#[test]
fn refusals_that_ignore_the_rate_do_not_stall_it() {
    let noisy = |noise, headers| (Server { noise, headers, ..PLAIN }, 60.0);
    expect(
        0.4,
        0.45,
        &[noisy(0.02, None), noisy(0.05, Some(1.0)), noisy(0.2, Some(1.0)), noisy(0.1, None), noisy(0.2, None)],
    );
}

#[test]
fn saturates_a_queueing_server_without_piling_up() {
    for (slots, latency, sigma) in [(1, 2.0, 0.0), (4, 1.0, 0.3), (8, 0.1, 0.5), (64, 0.5, 0.5), (256, 2.0, 0.3)] {
        let measured = run(Server { rate: |_| 1e6, slots, latency, sigma, ..PLAIN }, 200.0 * latency, 1);
        let capacity = 200.0 * slots as f64 / (sigma * sigma / 2.0f64).exp();
        assert!(
            measured.answered as f64 > 0.9 * capacity && measured.most_in_flight <= 48 + slots * 5,
            "{slots} slots: {measured:?} of {capacity}"
        );
    }
}
