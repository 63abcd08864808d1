//! Submits what the cache lacks in waves, waits, and collects.

mod collect;
mod submit;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::api::Api;
use super::record::Record;
use crate::cost::{BATCH_DISCOUNT, Size};
use crate::session::Sent;
use crate::{Endpoint, Error, Job, Result, Session, Watch};

const FIRST_POLL: Duration = Duration::from_millis(250);
const SLOWEST_POLL: Duration = Duration::from_secs(60);
/// Time for a request that a killed run had on its way to take effect.
const SETTLING: Duration = Duration::from_secs(2);

struct Driver<'r, 'a, J> {
    session: &'r mut Session<'a, J>,
    endpoint: &'r Endpoint,
    api: Api<'r>,
    record: Record,
    /// This job's lines in the open batches, by id.
    out: HashMap<String, Sent>,
    queue_tokens: Option<u64>,
    queue_is_guessed: bool,
    queue_refusals: u32,
    /// The batches that this session has seen at work.
    running: HashSet<String>,
    probed: bool,
    /// Why nothing more is submitted. The open batches are still collected.
    stop: Option<Error>,
}

impl<J: Job> Session<'_, J> {
    /// As [`Session::run`], through the Batch API. Stopped at any moment, a later session finds its batches again.
    pub async fn run_batches(&mut self, endpoint: &Endpoint, watch: &mut Watch<'_>) -> Result<()> {
        let mut driver = Driver::resume(self, endpoint).await?;
        let mut poll = FIRST_POLL;
        loop {
            let collected = driver.poll().await?;
            let submitted = driver.stop.is_none() && driver.submit_all(watch).await?;
            (watch.progress)(driver.session.progress());
            if driver.record.open.is_empty() && (driver.stop.is_some() || driver.session.is_finished()) {
                return driver.stop.map_or(Ok(()), Err);
            }
            poll = if collected || submitted { FIRST_POLL } else { poll.mul_f64(1.3).min(SLOWEST_POLL) };
            let wait = poll.max(FIRST_POLL * 2u32.pow(driver.queue_refusals.saturating_sub(4)));
            if watch.cancel.run_until_cancelled(tokio::time::sleep(wait)).await.is_none() {
                return Err(Error::Interrupted);
            }
        }
    }

    /// Lets a job that began in batches finish online, without buying what a batch still holds.
    pub(crate) async fn collect_finished_batches(&mut self, endpoint: &Endpoint) -> Result<()> {
        let record = Record::load(self.cache.path())?;
        if self.open_slots(&record)?.is_empty() {
            return Ok(());
        }
        let mut driver = Driver::resume(self, endpoint).await?;
        driver.poll().await?;
        match driver.out.len() {
            0 => Ok(()),
            count => Err(Error::Exhausted(format!(
                "{count} requests of this job are in batches that are still running, and would be bought twice; wait for them with --batch, or stop them with `batch cancel`"
            ))),
        }
    }

    /// Takes the rows that open batches hold out of the queue, and returns their lines.
    pub(super) fn leave_out_open_batches(&mut self) -> Result<HashMap<String, Sent>> {
        let out = self.open_slots(&Record::load(self.cache.path())?)?;
        let busy: HashSet<_> = out.values().flat_map(|sent| &sent.ask).collect();
        self.ledger.queue.retain(|slot| !busy.contains(slot));
        Ok(out)
    }

    fn open_slots(&self, record: &Record) -> Result<HashMap<String, Sent>> {
        let mut out = HashMap::new();
        if record.open.is_empty() {
            return Ok(out);
        }
        let mut slots: HashMap<_, _> =
            self.ledger.queue.iter().map(|&slot| (self.ledger.slots[slot].key, slot)).collect();
        for custom_id in record.open.iter().flat_map(|open| &open.custom_ids) {
            let prompts = self.cache.asked(custom_id)?.map(|asked| asked.prompts).unwrap_or_default();
            let ask: Vec<_> = prompts.iter().filter_map(|(key, _)| slots.remove(&key.0)).collect();
            if !ask.is_empty() {
                out.insert(
                    custom_id.clone(),
                    Sent { ask, size: Size::default(), n: 1, fields: Vec::new(), price_share: BATCH_DISCOUNT },
                );
            }
        }
        Ok(out)
    }
}

impl<'r, 'a, J: Job> Driver<'r, 'a, J> {
    async fn resume(session: &'r mut Session<'a, J>, endpoint: &'r Endpoint) -> Result<Self> {
        let record = Record::load(session.cache.path())?;
        record.check_origin(endpoint)?;
        if record.open.iter().any(|open| open.batch_id.is_none()) {
            tokio::time::sleep(SETTLING).await;
        }
        let mut out = session.leave_out_open_batches()?;
        for sent in out.values_mut() {
            // The spending cap must cover these too, and their errors may blame a field.
            let request = session.request(&sent.ask)?;
            (sent.size, sent.fields) = (request.size, request.fields);
        }
        let api = Api::new(endpoint, Duration::from_secs_f64(session.limits.patience));
        Ok(Self {
            queue_tokens: session.limits.batch_queue_tokens,
            session,
            endpoint,
            api,
            record,
            out,
            queue_is_guessed: false,
            queue_refusals: 0,
            running: HashSet::new(),
            probed: false,
            stop: None,
        })
    }
}
