//! Sends requests as the pacer allows. One task owns all the state; the pool only carries bytes there and back.

use std::time::{Duration, Instant};

use tokio::task::JoinSet;

use crate::pace::{Pacer, Ticket};
use crate::session::Sent;
use crate::wire::{Completion, Failure, Kind, Quota, Response};
use crate::{Endpoint, Error, Job, Result, Session, Watch, retry};

const PROGRESS_EVERY: Duration = Duration::from_millis(200);
/// Keeps memory flat when requests carry images.
const MAX_BYTES_IN_FLIGHT: usize = 48 << 20;
/// After this many failures with no reply between them, the server is taken to be down.
const DOWN_AFTER: u32 = 10;
/// A server that was never reached is more likely misnamed than restarting.
const FIRST_CONTACT_PATIENCE: Duration = Duration::from_secs(15);

struct Flight {
    sent: Sent,
    ticket: Ticket,
    reserved: f64,
    bytes: usize,
}

type Landed = (Flight, std::result::Result<Response, Failure>);

/// Whether the server is answering. While it is not, one request at a time finds out when it is back.
struct Health {
    strikes: u32,
    failing_since: Option<Instant>,
    quiet_until: Instant,
    ever_connected: bool,
}

struct Run<'r, 'a, J> {
    session: &'r mut Session<'a, J>,
    endpoint: &'r Endpoint,
    pool: JoinSet<Landed>,
    pacer: Pacer,
    health: Health,
    reserved: f64,
    bytes: usize,
    /// Built, but not let through yet.
    held: Option<(Sent, Vec<u8>)>,
}

impl<J: Job> Session<'_, J> {
    /// Asks until every row is done or given up on. The first request goes alone, to prove the key, the model and the dialect.
    pub async fn run(&mut self, endpoint: &Endpoint, watch: &mut Watch<'_>) -> Result<()> {
        self.collect_finished_batches(endpoint).await?;
        self.run_until(endpoint, watch, Self::is_finished).await
    }

    pub(crate) async fn run_until(
        &mut self,
        endpoint: &Endpoint,
        watch: &mut Watch<'_>,
        is_enough: fn(&Self) -> bool,
    ) -> Result<()> {
        let health = Health { strikes: 0, failing_since: None, quiet_until: Instant::now(), ever_connected: false };
        let pacer = Pacer::new(self.limits);
        let mut run =
            Run { session: self, endpoint, pool: JoinSet::new(), pacer, health, reserved: 0.0, bytes: 0, held: None };
        let outcome = run.work(watch, is_enough).await;
        let drained = run.drain(if matches!(outcome, Err(Error::Interrupted)) { 10 } else { 30 }).await;
        (watch.progress)(self.progress());
        let flushed = drained.and(self.cache.flush());
        // A stop that came with the last replies stopped nothing.
        flushed.and(if matches!(outcome, Err(Error::Interrupted)) && self.is_finished() { Ok(()) } else { outcome })
    }
}

impl<'a, J: Job> Run<'_, 'a, J> {
    async fn work(&mut self, watch: &mut Watch<'_>, is_enough: fn(&Session<'a, J>) -> bool) -> Result<()> {
        let mut ticks = tokio::time::interval(PROGRESS_EVERY);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
        let cancelled = watch.cancel.clone().cancelled_owned();
        tokio::pin!(cancelled);
        while !is_enough(self.session) {
            let wake = self.dispatch()?;
            // The rest is in open batches.
            if wake.is_none() && self.pool.is_empty() {
                break;
            }
            tokio::select! {
                biased;
                () = &mut cancelled => return Err(Error::Interrupted),
                _ = ticks.tick() => (watch.progress)(self.session.progress()),
                Some(landed) = self.pool.join_next() => {
                    self.land(landed)?;
                    while let Some(landed) = self.pool.try_join_next() {
                        self.land(landed)?;
                    }
                }
                () = async { tokio::time::sleep_until(wake.unwrap_or_else(Instant::now).into()).await }, if wake.is_some() => {}
            }
        }
        Ok(())
    }

    /// Sends all that may go now. Returns when to look again, if that is a matter of time and not of a reply.
    fn dispatch(&mut self) -> Result<Option<Instant>> {
        loop {
            let now = Instant::now();
            if now < self.health.quiet_until {
                return Ok(Some(self.health.quiet_until));
            }
            let alone = !self.session.proven || self.health.strikes >= DOWN_AFTER || self.bytes > MAX_BYTES_IN_FLIGHT;
            if alone && !self.pool.is_empty() || !self.pacer.has_room(self.pool.len()) {
                return Ok(None);
            }
            let (sent, body) = match self.held.take() {
                Some(held) => held,
                None => {
                    let Some(ask) = self.session.ledger.next(self.session.pack, now) else {
                        return Ok(self.session.ledger.next_due());
                    };
                    let request = self.session.request(&ask)?;
                    (
                        Sent { ask, size: request.size, n: request.n, fields: request.fields, price_share: 1.0 },
                        request.body,
                    )
                }
            };
            let reserved = self.session.reserve(sent.size, 1.0);
            if !self.session.can_afford(self.reserved + reserved) {
                self.held = Some((sent, body));
                return if self.pool.is_empty() { Err(self.session.out_of_budget()) } else { Ok(None) };
            }
            let charge = self.session.meter.likely(sent.size);
            match self.pacer.admit((charge.prompt_tokens + charge.completion_tokens) as f64, now) {
                Ok(ticket) => self.launch(Flight { sent, ticket, reserved, bytes: body.len() }, body),
                Err(due) => {
                    self.held = Some((sent, body));
                    return Ok(Some(due));
                }
            }
        }
    }

    fn launch(&mut self, flight: Flight, body: Vec<u8>) {
        self.reserved += flight.reserved;
        self.bytes += flight.bytes;
        self.session.ledger.progress.requests += 1;
        let (endpoint, deadline) = (self.endpoint.clone(), Duration::from_secs_f64(self.session.limits.timeout));
        self.pool.spawn(async move { (flight, endpoint.chat(body, deadline).await) });
    }

    fn land(&mut self, landed: std::result::Result<Landed, tokio::task::JoinError>) -> Result<()> {
        let (Flight { sent, ticket, reserved, bytes }, response) =
            landed.map_err(|error| Error::Setup(format!("a request crashed: {error}")))?;
        let now = Instant::now();
        self.reserved -= reserved;
        self.bytes -= bytes;
        if let Ok(response) = &response {
            self.health.ever_connected = true;
            self.pacer.quota(Quota::read(&response.headers));
        }
        let keep_cut_off = self.session.model.keep_cut_off || sent.ask.len() > 1;
        let outcome = response.and_then(|response| Completion::read(&response, keep_cut_off));
        let failure = match &outcome {
            Ok(_) => {
                self.pacer.answered(&ticket, now);
                if self.health.strikes >= DOWN_AFTER {
                    tracing::warn!("the server is answering again");
                }
                (self.health.strikes, self.health.failing_since) = (0, None);
                return self.session.settle(sent, outcome, None);
            }
            Err(failure) => failure.clone(),
        };
        let is_untried = self.session.ledger.slots[sent.ask[0]].is_untried();
        let pause = self.pacer.failed(&ticket, &failure, now).map(|step| retry::delay(step, failure.wait));
        let was_down = self.health.strikes >= DOWN_AFTER;
        if was_down && failure.kind == Kind::Transient {
            // An outage must not use up the rows' tries.
            self.session.ledger.postpone(&sent.ask);
        } else {
            self.session.settle(sent, outcome, None)?;
        }
        self.suffer(&failure, is_untried, pause, now)
    }

    /// Pauses everything when the failure is the server's, and stops once it has been failing for too long.
    fn suffer(&mut self, failure: &Failure, is_untried: bool, pause: Option<Duration>, now: Instant) -> Result<()> {
        let health = &mut self.health;
        let was_down = health.strikes >= DOWN_AFTER;
        match failure.kind {
            Kind::RateLimited => {}
            Kind::Unreachable => health.strikes += 1,
            Kind::Unusable | Kind::CutOff if self.session.is_on_leftovers() => return Ok(()),
            // A row that always fails says nothing new about the server.
            Kind::Transient | Kind::TimedOut | Kind::Unusable | Kind::CutOff if is_untried || was_down => {
                health.strikes += 1
            }
            _ => return Ok(()),
        }
        let is_down = health.strikes >= DOWN_AFTER;
        let is_probe = self.pool.is_empty() && (is_down || !self.session.proven);
        if is_down && !was_down {
            tracing::warn!("{} is not answering ({}); waiting for it", self.endpoint.origin(), failure.message);
        }
        let strikes = if failure.kind == Kind::Transient
            && self.session.is_on_leftovers()
            && !self.session.ledger.has_tried_all()
        {
            0
        } else if self.session.proven {
            health.strikes.saturating_sub(DOWN_AFTER).min(8)
        } else {
            health.strikes.min(6)
        };
        if let Some(pause) = is_probe.then(|| retry::delay(strikes, failure.wait)).max(pause) {
            health.quiet_until = health.quiet_until.max(now + pause);
        }
        let failing_for = now - *health.failing_since.get_or_insert(now);
        let patience = Duration::from_secs_f64(self.session.limits.patience);
        let origin = || self.endpoint.origin();
        match failure.kind {
            Kind::RateLimited if failing_for > patience * 2 + failure.wait.unwrap_or_default() * 2 => {
                Err(Error::Exhausted(format!(
                    "{} has refused every request for {} s; check the account's limits. It said: {}",
                    origin(),
                    failing_for.as_secs(),
                    failure.message
                )))
            }
            Kind::Unusable | Kind::CutOff if health.strikes >= DOWN_AFTER * 3 => Err(Error::Setup(format!(
                "{} replies in a row were billed but unusable; check the model and `max_tokens`. The last: {}",
                health.strikes, failure.message
            ))),
            Kind::Unreachable if !health.ever_connected && failing_for > patience.min(FIRST_CONTACT_PATIENCE) => {
                Err(Error::Setup(format!(
                    "cannot reach {} ({}); start the server, or check --base-url",
                    origin(),
                    failure.message
                )))
            }
            // A few rows that always fail look like an outage when they are all that is left.
            Kind::Transient
                if is_down
                    && failing_for > patience
                    && self.pool.is_empty()
                    && self.session.is_on_leftovers()
                    && self.session.ledger.has_tried_all() =>
            {
                self.session.ledger.give_up_on_the_rest(&failure.message);
                Ok(())
            }
            kind if kind != Kind::RateLimited && is_down && failing_for > patience => Err(Error::Setup(format!(
                "{} has not answered for {} s ({}); run the same command again when it is back, or raise `patience` under [limits]",
                origin(),
                failing_for.as_secs(),
                failure.message
            ))),
            _ => Ok(()),
        }
    }

    /// Requests in flight are paid for, so they get time to land.
    async fn drain(&mut self, least_seconds: u64) -> Result<()> {
        if let Some((sent, _)) = self.held.take() {
            self.session.ledger.put_back(&sent.ask);
        }
        let deadline = Instant::now() + (self.pacer.usual_latency() * 5).max(Duration::from_secs(least_seconds));
        while let Ok(Some(landed)) = tokio::time::timeout_at(deadline.into(), self.pool.join_next()).await {
            if let Err(error @ Error::Cache(_)) = self.land(landed) {
                return Err(error);
            }
        }
        Ok(())
    }
}
