//! Sends requests as the pacer allows. One task owns all the state; the pool only carries bytes there and back.

use std::time::{Duration, Instant};

use tokio::task::{JoinError, JoinSet};

use crate::engine::{Engine, Request, Sent, Turn};
use crate::pace::{Pacer, Ticket};
use crate::policy::{Route, Trouble};
use crate::wire::{Failure, Outcome, Quota, Response};
use crate::{CancellationToken, Endpoint, Error, Job};

const TICK: Duration = Duration::from_millis(200);
/// A tick that is this late was slept through.
const SUSPENDED: Duration = Duration::from_secs(2);
/// A power cut costs the replies of this long at most.
const SYNC_EVERY: Duration = Duration::from_secs(5);
/// Keeps memory flat when requests carry images.
const MAX_BYTES_IN_FLIGHT: usize = 48 << 20;

struct Landed {
    sent: Sent,
    ticket: Ticket,
    bytes: usize,
    response: Result<Response, Failure>,
}

struct Online<'a, J: Job> {
    engine: &'a mut Engine<J>,
    endpoint: &'a Endpoint,
    route: Route,
    pool: JoinSet<Landed>,
    pacer: Pacer,
    bytes_in_flight: usize,
    /// Built, but not let through yet.
    held: Option<Request>,
    last_tick: Instant,
    last_sync: Instant,
}

/// Returns when there is nothing more to send on this route, or the engine has a reason to stop, and nothing is in flight.
pub async fn send<J: Job>(engine: &mut Engine<J>, endpoint: &Endpoint, route: Route, stopper: &CancellationToken) {
    let (pacer, now) = (Pacer::new(&engine.limits), Instant::now());
    let pool = JoinSet::new();
    let mut online =
        Online { engine, endpoint, route, pool, pacer, bytes_in_flight: 0, held: None, last_tick: now, last_sync: now };
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
    let cancelled = stopper.cancelled();
    tokio::pin!(cancelled);
    let mut is_cancelled = stopper.is_cancelled();
    loop {
        let wake = if is_cancelled { None } else { online.dispatch() };
        if wake.is_none() && online.pool.is_empty() {
            break;
        }
        tokio::select! {
            biased;
            () = &mut cancelled, if !is_cancelled => is_cancelled = true,
            _ = ticks.tick() => online.tick(),
            Some(landed) = online.pool.join_next() => {
                online.land(landed);
                while let Some(landed) = online.pool.try_join_next() {
                    online.land(landed);
                }
            }
            () = async { tokio::time::sleep_until(wake.unwrap_or(now).into()).await }, if wake.is_some() => {}
        }
    }
    if let Some(request) = online.held {
        engine.put_back(request.sent);
    }
    // A stop that came with the last replies stopped nothing.
    if is_cancelled && !engine.is_finished() {
        engine.halt(Error::Interrupted);
    }
}

impl<J: Job> Online<'_, J> {
    /// Sends all that may go now. Returns when to look again, if that is a matter of time and not of a reply.
    fn dispatch(&mut self) -> Option<Instant> {
        while self.may_send_more() {
            let now = Instant::now();
            match self.engine.turn(now, self.pool.len()) {
                Turn::At(time) => return Some(time),
                Turn::AfterReply => return None,
                Turn::Now => {}
            }
            let Some(request) = self.held.take().or_else(|| self.build(now)) else {
                return self.engine.next_due().filter(|_| self.engine.stop.is_none());
            };
            if let Err(error) = self.engine.check_budget(&request.sent) {
                self.held = Some(request);
                // What is in flight may cost less than was set aside for it.
                if self.pool.is_empty() {
                    self.engine.halt(error);
                }
                return None;
            }
            match self.pacer.admit(self.engine.quota_tokens(&request.sent.shape) as f64, now) {
                Ok(ticket) => self.launch(request, ticket),
                Err(due) => {
                    self.held = Some(request);
                    return Some(due);
                }
            }
        }
        None
    }

    fn may_send_more(&mut self) -> bool {
        let is_wanted = self.route != Route::Probe || self.engine.wants_probe && self.pool.is_empty();
        is_wanted
            && self.engine.stop.is_none()
            && !self.engine.is_finished()
            && (self.bytes_in_flight < MAX_BYTES_IN_FLIGHT || self.pool.is_empty())
            && self.pacer.has_room(self.pool.len())
    }

    fn build(&mut self, now: Instant) -> Option<Request> {
        self.engine.next_request(self.route, now).unwrap_or_else(|error| {
            self.engine.halt(error);
            None
        })
    }

    fn launch(&mut self, Request { mut sent, body }: Request, ticket: Ticket) {
        self.engine.launch(&mut sent);
        self.engine.counts.requests += 1;
        let (endpoint, deadline, bytes) = (self.endpoint.clone(), self.engine.limits.timeout(), body.len());
        self.bytes_in_flight += bytes;
        self.pool.spawn(async move { Landed { sent, ticket, bytes, response: endpoint.chat(body, deadline).await } });
    }

    fn land(&mut self, landed: Result<Landed, JoinError>) {
        let Landed { sent, ticket, bytes, response } = match landed.map_err(JoinError::try_into_panic) {
            Ok(landed) => landed,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // The runtime is shutting down.
            Err(Err(_)) => return self.engine.halt(Error::Interrupted),
        };
        self.bytes_in_flight -= bytes;
        let outcome = response.map_or_else(Outcome::from, |response| {
            self.pacer.quota(Quota::read(&response.headers));
            Outcome::read(&response, self.engine.cut_text(sent.shape.rows))
        });
        let (now, asked_wait) = (Instant::now(), outcome.result.as_ref().err().and_then(Failure::wait));
        match self.engine.settle(sent, outcome, None) {
            None => self.pacer.answered(&ticket, now),
            Some(Trouble::Throttled | Trouble::ThrottledOrNoCredit) => self.pacer.refused(&ticket, asked_wait, now),
            Some(Trouble::TimedOut) => self.pacer.timed_out(&ticket, now),
            Some(_) => {}
        }
    }

    fn tick(&mut self) {
        let now = Instant::now();
        if now - std::mem::replace(&mut self.last_tick, now) > SUSPENDED {
            self.engine.woke_up();
        }
        if now - self.last_sync > SYNC_EVERY {
            self.last_sync = now;
            if let Err(error) = self.engine.cache.sync() {
                self.engine.halt(error.into());
            }
        }
        self.engine.report_progress();
    }
}
