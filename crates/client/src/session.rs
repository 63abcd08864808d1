use std::io::Write;

use crate::engine::Engine;
pub use crate::engine::Provenance;
use crate::policy::Route;
use crate::transport::{batch, online};
use crate::{
    Cache, CancellationToken, Endpoint, Error, Estimate, Job, Limits, Model, Notice, Observer, Progress, Result,
    RowResult,
};

/// The two ways to send a job to a provider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sending {
    /// By [`Session::run`].
    Online,
    /// By [`Session::run_batches`], at half the price.
    Batches,
}

/// A job, with what the cache has for it. If the job is `Send` and `'static`, a session can be run in a spawned task.
pub struct Session<J: Job> {
    engine: Engine<J>,
    stopper: CancellationToken,
}

impl<J: Job> Session<J> {
    /// Makes every prompt, and lets the job review what is cached. It sends nothing, but blocks while it reads.
    pub fn new(job: J, cache: Cache, model: Model, limits: Limits) -> Result<Self> {
        Ok(Self { engine: Engine::new(job, cache, model, limits)?, stopper: CancellationToken::new() })
    }

    /// Replaces the observer.
    pub fn observe(&mut self, observer: impl Observer + 'static) {
        self.engine.observer = Box::new(observer);
    }

    /// When this is cancelled nothing more is sent, and the run ends once every request in flight has come back or
    /// timed out. Dropping a run's future instead loses those requests, as a kill does.
    pub fn stopper(&self) -> CancellationToken {
        self.stopper.clone()
    }

    /// Asks until every row is done or given up on. The first request goes alone, to prove the key and the settings.
    /// After an error, a new session with the same cache goes on from there.
    pub async fn run(&mut self, endpoint: &Endpoint) -> Result<()> {
        batch::collect_ended(&mut self.engine, endpoint, &self.stopper).await?;
        online::send(&mut self.engine, endpoint, Route::Online, &self.stopper).await;
        self.conclude()
    }

    /// As [`Session::run`], through the Batch API. Stopped at any moment, a later session finds its batches again.
    pub async fn run_batches(&mut self, endpoint: &Endpoint) -> Result<()> {
        batch::send(&mut self.engine, endpoint, &self.stopper).await?;
        self.conclude()
    }

    /// Writes what the cache lacks as a file of requests, and returns the number of lines. The cache records what
    /// each line stands for, so [`import_batch`](crate::import_batch) needs nothing else.
    pub fn export_batch(mut self, out: &mut impl Write) -> Result<usize> {
        batch::export(&mut self.engine, out)
    }

    fn conclude(&mut self) -> Result<()> {
        self.engine.report_progress();
        self.engine.cache.sync()?;
        // With no reason to stop, rows are missing only if an earlier run was dropped with their requests in flight.
        let unfinished = (!self.is_finished()).then_some(Error::Interrupted);
        self.engine.stop.take().or(unfinished).map_or(Ok(()), Err)
    }

    /// What the rest would take with this many rows in a request.
    pub fn estimate(&self, pack: usize, sending: Sending) -> Result<Estimate> {
        self.engine.estimate(pack, if sending == Sending::Batches { Route::Batch } else { Route::Online })
    }

    /// Whether every row is done or given up on. If so from the start, no endpoint is needed.
    pub fn is_finished(&self) -> bool {
        self.engine.is_finished()
    }

    /// The job that it was made with.
    pub fn job(&self) -> &J {
        &self.engine.job
    }

    /// The model that it was made with.
    pub fn model(&self) -> &Model {
        &self.engine.model
    }

    /// The limits that it was made with.
    pub fn limits(&self) -> &Limits {
        &self.engine.limits
    }

    /// The counts so far.
    pub fn progress(&self) -> Progress {
        self.engine.progress()
    }

    /// All that the observer has been told.
    pub fn notices(&self) -> &[Notice] {
        &self.engine.notices
    }

    /// Where the job's replies came from.
    pub fn provenance(&self) -> &Provenance {
        self.engine.provenance()
    }

    /// Closes the cache, and hands back a result for each row, in the job's order.
    pub fn into_rows(self) -> impl ExactSizeIterator<Item = RowResult<J::Output>> + use<J> {
        self.engine.into_rows()
    }
}
