//! The same loop through files of requests: a provider's Batch API, or `vllm run-batch` with no network.

mod api;
mod collect;
mod files;
mod lines;
mod manage;
mod submit;
mod waves;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use api::{Api, SETTLING};
pub use files::{Imported, export, import_batch};
pub use manage::{BatchState, BatchStatus, batch_status, cancel_batches, forget_batch};
use waves::Waves;

use super::online;
use crate::cache::BatchRecord;
use crate::engine::{Engine, Sent};
use crate::policy::Route;
use crate::{BatchError, CancellationToken, Endpoint, Error, Job, Result};

const FIRST_POLL: Duration = Duration::from_millis(250);
const SLOWEST_POLL: Duration = Duration::from_secs(60);

/// Every step is recorded before it is taken, so any of these futures may be dropped at any point.
struct Batches<'a, J: Job> {
    engine: &'a mut Engine<J>,
    api: Api<'a>,
    /// Those at this endpoint.
    open: Vec<BatchRecord>,
    /// This job's lines in them, by id.
    out: HashMap<String, Sent>,
    waves: Waves,
    /// The batches that this session has seen at work.
    seen_running: HashSet<String>,
}

/// Submits what the cache lacks in waves, waits, and collects. After a reason to stop, the open batches are still collected.
pub async fn send<J: Job>(engine: &mut Engine<J>, endpoint: &Endpoint, stopper: &CancellationToken) -> Result<()> {
    let mut batches = Batches::resume(engine, endpoint)?;
    or_interrupted(stopper, batches.let_settle()).await?;
    let (mut poll, mut has_told_of_stop) = (FIRST_POLL, false);
    loop {
        let collected = or_interrupted(stopper, batches.collect()).await?;
        if batches.engine.wants_probe && batches.engine.has_more_to_send() {
            probe(batches.engine, endpoint, stopper).await;
        }
        let submitted = or_interrupted(stopper, batches.submit()).await?;
        batches.engine.report_progress();
        match &batches.engine.stop {
            Some(_) if batches.open.is_empty() => return Ok(()),
            None if batches.open.is_empty() && !batches.engine.has_more_to_send() => return Ok(()),
            Some(stop) if !std::mem::replace(&mut has_told_of_stop, true) => {
                tracing::warn!("{stop}; collecting the open batches before stopping");
            }
            _ => {}
        }
        poll = if collected || submitted { FIRST_POLL } else { poll.mul_f64(1.3).min(SLOWEST_POLL) };
        let wait = tokio::time::sleep(poll.max(batches.waves.wait()));
        stopper.run_until_cancelled(wait).await.ok_or(Error::Interrupted)?;
    }
}

/// Lets a job that began in batches finish online, without buying what a batch still holds.
pub async fn collect_ended<J: Job>(
    engine: &mut Engine<J>,
    endpoint: &Endpoint,
    stopper: &CancellationToken,
) -> Result<()> {
    let mut batches = Batches::resume(engine, endpoint)?;
    if batches.out.is_empty() {
        return Ok(());
    }
    or_interrupted(stopper, batches.let_settle()).await?;
    or_interrupted(stopper, batches.collect()).await?;
    match batches.out.len() {
        0 => Ok(()),
        count => Err(BatchError::StillRunning(count).into()),
    }
}

/// One online request finds a wrong key, model or field now, and not a day later.
async fn probe<J: Job>(engine: &mut Engine<J>, endpoint: &Endpoint, stopper: &CancellationToken) {
    online::send(engine, endpoint, Route::Probe, stopper).await;
    engine.wants_probe = false;
    // A line at half the price may still fit.
    engine.stop.take_if(|stop| matches!(stop, Error::Budget { .. }));
}

async fn or_interrupted<T>(stopper: &CancellationToken, work: impl Future<Output = Result<T>>) -> Result<T> {
    stopper.run_until_cancelled(work).await.unwrap_or(Err(Error::Interrupted))
}

impl<'a, J: Job> Batches<'a, J> {
    fn resume(engine: &'a mut Engine<J>, endpoint: &'a Endpoint) -> Result<Self> {
        let (open, elsewhere): (Vec<_>, Vec<_>) =
            engine.cache.open_batches()?.into_iter().partition(|batch| batch.origin == endpoint.origin());
        let (api, waves) = (Api::new(endpoint, engine.policy), Waves::new(engine.limits.batch_queue_tokens));
        let mut batches = Self { engine, api, open, out: HashMap::new(), waves, seen_running: HashSet::new() };
        for batch in elsewhere {
            batches.out = lines::adopt(batches.engine, std::slice::from_ref(&batch))?;
            if !batches.out.is_empty() {
                return Err(BatchError::Elsewhere { id: batch.name().into(), origin: batch.origin }.into());
            }
        }
        batches.out = lines::adopt(batches.engine, &batches.open)?;
        Ok(batches)
    }

    async fn let_settle(&mut self) -> Result<()> {
        if self.open.iter().any(|batch| batch.batch_id.is_none()) {
            tokio::time::sleep(SETTLING).await;
        }
        Ok(())
    }

    fn queued_tokens(&self) -> u64 {
        self.open.iter().map(|batch| batch.prompt_tokens).sum()
    }
}

impl<J: Job> Drop for Batches<'_, J> {
    /// The engine may be run again, and then adopts them anew.
    fn drop(&mut self) {
        self.out.drain().for_each(|(_, sent)| self.engine.recall(sent));
    }
}
