//! The pacer against model servers on a made-up clock, so that minutes of traffic take no time and never vary.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::time::{Duration, Instant};

use super::Pacer;
use crate::Limits;
use crate::wire::Quota;

const TOKENS: f64 = 1000.0;

#[derive(Clone, Copy, Debug)]
enum Limiter {
    /// Holds this many seconds of the rate.
    Bucket(f64),
    /// Counts in windows of this many seconds.
    Fixed(f64),
    Sliding(f64),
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
    /// Until a refusal is back.
    round_trip: f64,
    slots: usize,
    noise: f64,
    /// A refusal in a fixed window says how long that lasts.
    says_when: bool,
}

const PLAIN: Server = Server {
    rate: |_| 100.0,
    limiter: Limiter::Bucket(1.0),
    headers: None,
    latency: 0.5,
    sigma: 0.5,
    round_trip: 0.005,
    slots: 10_000,
    noise: 0.0,
    says_when: false,
};

#[derive(Debug, Default)]
struct Measured {
    /// From second 5 on, as is `refused`.
    used: f64,
    refused: f64,
    answered: usize,
    most_in_flight: usize,
}

const WARM_UP: f64 = 5.0;

/// A server's limiter at work.
struct Door {
    server: Server,
    /// How far into a fixed window the run begins.
    phase: f64,
    accepted: VecDeque<f64>,
    level: f64,
    filled_at: f64,
}

impl Door {
    fn retry_after(&self, time: f64) -> Option<Duration> {
        let Limiter::Fixed(length) = self.server.limiter else { return None };
        let left = length - (time - self.server.round_trip + self.phase * length) % length;
        self.server.says_when.then(|| Duration::from_secs_f64(left.ceil()))
    }

    fn lets_in(&mut self, time: f64) -> bool {
        let rate = (self.server.rate)(time);
        let (start, length) = match self.server.limiter {
            Limiter::Bucket(depth) => {
                let refill = (time - std::mem::replace(&mut self.filled_at, time)) * rate;
                self.level = (self.level + refill).min((rate * depth).max(1.0));
                let fits = self.level >= 1.0;
                self.level -= f64::from(fits);
                return fits;
            }
            Limiter::Fixed(length) => (time - (time + self.phase * length) % length - 1e-9, length),
            Limiter::Sliding(length) => (time - length, length),
        };
        self.accepted.drain(..self.accepted.partition_point(|&at| at < start));
        let fits = (self.accepted.len() as f64) < (rate * length).round();
        self.accepted.extend(fits.then_some(time));
        fits
    }
}

fn run(server: Server, seconds: f64, seed: u64) -> Measured {
    let (start, mut random) = (Instant::now(), fastrand::Rng::with_seed(seed));
    let mut pacer = Pacer::new(&Limits { concurrency: Some(900), ..Limits::default() });
    let mut door =
        Door { server, phase: random.f64(), accepted: VecDeque::new(), level: f64::INFINITY, filled_at: 0.0 };
    let mut free_at = BinaryHeap::from(vec![Reverse(Duration::ZERO); server.slots]);
    let (mut now, mut landings, mut measured) = (Duration::ZERO, BTreeMap::new(), Measured::default());
    let (mut sent, mut refusals, mut early) = (0u32, 0u32, 0u32);
    for number in 0.. {
        let time = now.as_secs_f64();
        if time > seconds {
            break;
        }
        let mut wake = None;
        if (measured.answered > 0 || landings.is_empty()) && pacer.has_room(landings.len()) {
            match pacer.admit(TOKENS, start + now) {
                // Timers wake late.
                Err(due) => wake = Some(due - start + Duration::from_micros(random.u64(200..2000))),
                Ok(ticket) => {
                    let fits = random.f64() >= server.noise && door.lets_in(time);
                    let mut lands = now + Duration::from_secs_f64(server.round_trip * (0.8 + 0.4 * random.f64()));
                    if fits {
                        let normal =
                            (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos();
                        lands = free_at.pop().unwrap().0.max(now)
                            + Duration::from_secs_f64(server.latency * (server.sigma * normal).exp());
                        free_at.push(Reverse(lands));
                    }
                    early += u32::from(time < WARM_UP && fits);
                    sent += u32::from(time >= WARM_UP);
                    refusals += u32::from(time >= WARM_UP && !fits);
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
                    measured.answered += 1;
                    pacer.answered(&ticket, start + now);
                } else {
                    pacer.refused(&ticket, door.retry_after(time), start + now);
                }
            }
        }
    }
    let allowed_from = |from: f64| -> f64 {
        ((from * 10.0) as u32..(seconds * 10.0) as u32).map(|tenth| (server.rate)(f64::from(tenth) / 10.0) / 10.0).sum()
    };
    let used = match server.limiter {
        // The first of these may be used up before the warm-up ends.
        Limiter::Fixed(length) | Limiter::Sliding(length) if length > WARM_UP => {
            f64::from(early + sent - refusals) / allowed_from(0.0)
        }
        _ => f64::from(sent - refusals) / allowed_from(WARM_UP),
    };
    Measured { used, refused: f64::from(refusals) / f64::from(sent), ..measured }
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
        (Server { limiter: Limiter::Sliding(1.0), ..server }, 30.0),
    ]
}

#[test]
fn headers_give_nearly_all_of_the_quota() {
    let server = Server { headers: Some(1.0), ..PLAIN };
    expect(0.97, 0.01, &at_many_rates(server));
    expect(0.97, 0.01, &[(Server { limiter: Limiter::Fixed(1.0), ..server }, 30.0)]);
}

#[test]
fn refusals_alone_give_most_of_it() {
    expect(0.9, 0.03, &at_many_rates(PLAIN));
}

#[test]
fn fixed_windows_need_no_headers() {
    let rates: [fn(f64) -> f64; 3] = [|_| 5.0, |_| 20.0, |_| 100.0];
    let mut cases = Vec::new();
    for rate in rates {
        let server = Server { rate, limiter: Limiter::Fixed(1.0), ..PLAIN };
        cases.extend([server, Server { latency: 0.02, round_trip: 0.001, ..server }].map(|server| (server, 120.0)));
        cases.push((Server { latency: 1.0, round_trip: 0.1, ..server }, 120.0));
        cases.push((Server { limiter: Limiter::Fixed(10.0), ..server }, 400.0));
    }
    for rate in [rates[0], |_| 1.0] {
        let server = Server { rate, limiter: Limiter::Fixed(60.0), ..PLAIN };
        cases.extend([server, Server { says_when: true, ..server }].map(|server| (server, 2400.0)));
    }
    expect(0.95, 0.03, &cases);
}

#[test]
fn an_outage_is_not_taken_for_the_limit() {
    let rate = |time| if (60.0..80.0).contains(&time) { 0.0 } else { 20.0 };
    expect(0.8, 0.03, &[(Server { rate, limiter: Limiter::Fixed(1.0), ..PLAIN }, 240.0)]);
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
        0.04,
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

#[test]
fn refusals_may_be_as_slow_as_replies() {
    let server = Server { rate: |_| 20.0, round_trip: 0.5, ..PLAIN };
    expect(0.95, 0.03, &[(server, 60.0), (Server { limiter: Limiter::Fixed(1.0), ..server }, 60.0)]);
}
