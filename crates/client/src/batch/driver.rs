//! Submits what the cache lacks in waves, waits, and collects.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::api::{self, Api, Batch};
use super::lines::{self, Imported, ResultLine};
use super::record::{Open, Record};
use crate::cost::{BATCH_DISCOUNT, Size};
use crate::session::Sent;
use crate::{Endpoint, Error, Job, Result, Session, Watch, retry};

const MAX_LINES: usize = 50_000;
const MAX_BYTES: usize = 200_000_000;
const FIRST_POLL: Duration = Duration::from_millis(250);
const SLOWEST_POLL: Duration = Duration::from_secs(60);
/// Time for a request that a killed run had on its way to take effect.
const SETTLING: Duration = Duration::from_secs(2);
/// Refusals for a full queue with nothing of ours in it, and attempts to create one batch.
const MAX_TRIES: u32 = 12;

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

    /// Returns whether any batch has ended.
    async fn poll(&mut self) -> Result<bool> {
        let (before, mut finished, mut index) = (self.record.open.len(), 0, 0);
        while let Some(open) = self.record.open.get_mut(index) {
            match self.api.look_up(open).await? {
                Some(batch) if !batch.is_final() => {
                    if open.batch_id.replace(batch.id.clone()).is_none() {
                        self.record.save()?;
                    }
                    self.running.extend(batch.can_be_cancelled().then(|| batch.id.clone()));
                    finished += batch.finished();
                    index += 1;
                }
                batch => self.close(index, batch.as_ref()).await?,
            }
        }
        self.session.ledger.progress.finished_in_batches = finished;
        Ok(self.record.open.len() < before)
    }

    /// Stores what an ended batch produced, and queues the rest again. With no batch, it was never made.
    async fn close(&mut self, index: usize, batch: Option<&Batch>) -> Result<()> {
        let open = self.record.open[index].clone();
        if let Some(batch) = batch {
            self.collect(batch).await?;
        }
        self.session.cache.flush()?;
        let error = batch.and_then(Batch::error);
        for sent in open.custom_ids.iter().filter_map(|custom_id| self.out.remove(custom_id)).collect::<Vec<_>>() {
            match batch {
                Some(_) if error.is_none() => self.session.ledger.failed(&sent.ask, &lines::not_run(), Instant::now()),
                _ => self.session.ledger.queue.extend(sent.ask),
            }
        }
        self.api.delete_upload(&open).await;
        self.record.open.remove(index);
        self.record.save()?;
        // Only once the record is gone: until then a later run would look for them.
        for file_id in batch.iter().flat_map(|batch| batch.result_files()) {
            self.api.delete(file_id).await;
        }
        match error {
            Some(error) => self.refused(&open, &error),
            None if batch.is_some() => {
                self.queue_refusals = 0;
                self.queue_tokens =
                    self.queue_tokens.map(|limit| if self.queue_is_guessed { limit.saturating_mul(2) } else { limit });
            }
            None => {}
        }
        Ok(())
    }

    /// Fails unless every result was read, since the files are deleted next.
    async fn collect(&mut self, batch: &Batch) -> Result<()> {
        let (mut read, mut unreadable, mut is_gone) = (0, 0, false);
        for file_id in batch.result_files() {
            let content = self.api.download(file_id).await?;
            is_gone |= content.is_none();
            for line in content.iter().flat_map(|content| content.lines()).filter(|line| !line.trim().is_empty()) {
                match serde_json::from_str::<ResultLine>(line) {
                    Ok(line) => self.settle(&line).map(|()| read += 1)?,
                    Err(_) => unreadable += 1,
                }
            }
        }
        if is_gone {
            self.session
                .note(format!("the provider no longer has the results of {}, so they are asked for again", batch.id));
        } else if read < batch.completed() || read == 0 && unreadable > 0 {
            return Err(Error::Setup(format!(
                "the results of {} did not download whole; they are still at the provider, so run the same command again",
                batch.id
            )));
        }
        if batch.status.starts_with("cancel") && self.running.contains(&batch.id) {
            self.stop = Some(Error::Exhausted(format!("{} was cancelled, so nothing more is submitted", batch.id)));
        }
        Ok(())
    }

    fn settle(&mut self, line: &ResultLine) -> Result<()> {
        let asked = self.session.cache.asked(&line.custom_id)?;
        let sent = self.out.remove(&line.custom_id);
        let is_whole = |sent: &Sent| asked.as_ref().is_some_and(|asked| asked.prompts.len() == sent.ask.len());
        let settled = match sent {
            Some(sent) if is_whole(&sent) => {
                let outcome = line.outcome(sent.ask.len() > 1 || self.session.model.keep_cut_off);
                self.session.settle(sent, outcome, Some(&line.custom_id))
            }
            // The input has changed since it was sent, or part of it is stored already. It is paid for all the same.
            sent => {
                lines::import_line(self.session.cache, line, &mut Imported::default())?;
                self.session.review_again(&sent.map(|sent| sent.ask).unwrap_or_default())
            }
        };
        match settled {
            Err(error @ Error::Cache(_)) => return Err(error),
            Err(error) => self.stop = self.stop.take().or(Some(error)),
            Ok(()) => {}
        }
        Ok(())
    }

    /// A batch was refused as a whole. If the account's queue is full, later waves are smaller.
    fn refused(&mut self, open: &Open, error: &str) {
        let lower = error.to_lowercase();
        if !lower.contains("token_limit_exceeded") && !lower.contains("enqueued token") {
            self.stop = Some(Error::Setup(format!(
                "the provider refused a batch; check the model and the settings. It said: {error}"
            )));
            return;
        }
        let queued: u64 = self.record.open.iter().map(|open| open.prompt_tokens).sum();
        let stated = lower
            .split_once("limit: ")
            .and_then(|(_, rest)| rest.split(' ').next()?.replace(',', "").trim_end_matches('.').parse::<u64>().ok());
        let tried = queued + open.prompt_tokens;
        // A stated limit that we are under means that other jobs fill the queue, and smaller waves would not help.
        let limit = stated.map_or(queued.max(tried / 2), |limit| {
            if limit < tried { limit / 20 * 19 } else { tried.min(limit / 20 * 19) }
        });
        tracing::warn!("the account's batch queue is full; sending waves of up to {limit} tokens");
        (self.queue_tokens, self.queue_is_guessed) = (Some(limit), stated.is_none() && queued == 0);
        self.queue_refusals += u32::from(queued == 0);
        if self.queue_refusals > MAX_TRIES {
            self.stop = Some(Error::Exhausted(format!(
                "the account's batch queue stays full; wait for its other batches to end. The provider said: {error}"
            )));
        }
    }

    /// Returns whether anything was submitted.
    async fn submit_all(&mut self, watch: &mut Watch<'_>) -> Result<bool> {
        if self.session.ledger.queue.is_empty() && self.session.ledger.next_due().is_none() {
            return Ok(false);
        }
        if !std::mem::replace(&mut self.probed, true) {
            self.probe(watch).await?;
        }
        let mut submitted = false;
        while self.stop.is_none() && !watch.cancel.is_cancelled() {
            let Some((open, content)) = self.fill_file()? else { break };
            if !self.submit(open, content).await? {
                break;
            }
            submitted = true;
        }
        Ok(submitted)
    }

    /// One online request finds a wrong key, model or field now, and not a day later.
    async fn probe(&mut self, watch: &mut Watch<'_>) -> Result<()> {
        self.session.probing = true;
        let is_enough = |session: &Session<J>| session.proven || !session.probing;
        let outcome = self.session.run_until(self.endpoint, watch, is_enough).await;
        self.session.probing = false;
        match outcome {
            Err(Error::Exhausted(_)) if !self.record.open.is_empty() || self.session.limits.max_cost.is_some() => {
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// The next file: as many lines as the provider's limits, the queue and the budget allow.
    fn fill_file(&mut self) -> Result<Option<(Open, Vec<u8>)>> {
        let file_name = format!("idkgen-{:016x}.jsonl", fastrand::u64(..));
        let mut open = Open {
            file_name,
            origin: self.endpoint.origin(),
            custom_ids: Vec::new(),
            prompt_tokens: 0,
            file_id: None,
            batch_id: None,
        };
        let queued: u64 = self.record.open.iter().map(|open| open.prompt_tokens).sum();
        let mut reserved: f64 = self.out.values().map(|sent| self.session.reserve(sent.size, BATCH_DISCOUNT)).sum();
        let mut content = Vec::new();
        // A batch takes so long that there is no point in a row's own backoff.
        let later = Instant::now() + retry::delay(u32::MAX, None) * 4;
        while open.custom_ids.len() < MAX_LINES {
            let Some(ask) = self.session.ledger.next(self.session.pack, later) else { break };
            let line = self.session.request_line(ask, api::line_path(self.endpoint))?;
            let tokens = self.session.meter.likely(line.sent.size).prompt_tokens;
            reserved += self.session.reserve(line.sent.size, BATCH_DISCOUNT);
            let is_alone = queued == 0 && content.is_empty();
            let has_room = content.len() + line.bytes.len() <= MAX_BYTES
                && self.queue_tokens.is_none_or(|most| queued + open.prompt_tokens + tokens <= most);
            let affordable = self.session.can_afford(reserved);
            if !affordable || !has_room && !is_alone {
                self.session.ledger.put_back(&line.sent.ask);
                if !affordable && is_alone {
                    self.stop = Some(self.session.out_of_budget());
                }
                break;
            }
            content.extend(line.bytes);
            open.prompt_tokens += tokens;
            open.custom_ids.push(line.custom_id.clone());
            self.out.insert(line.custom_id, line.sent);
        }
        Ok((!content.is_empty()).then_some((open, content)))
    }

    /// Returns whether the provider took it.
    async fn submit(&mut self, open: Open, content: Vec<u8>) -> Result<bool> {
        self.session.cache.flush()?;
        let index = self.record.open.len();
        self.record.open.push(open);
        self.record.save()?;
        let file_id = self.api.upload(&self.record.open[index].file_name, content).await?;
        self.record.open[index].file_id = Some(file_id.clone());
        self.record.save()?;
        for tries in 1.. {
            let batch = match self.api.create(&file_id).await {
                Ok(batch) => Some(batch),
                Err(failure) if api::is_passing(&failure) && tries < MAX_TRIES => {
                    tokio::time::sleep(retry::delay(tries, failure.wait).max(SETTLING)).await;
                    self.api.look_up(&self.record.open[index]).await?
                }
                Err(failure) if api::is_passing(&failure) => return Err(api::stop("create a batch", &failure)),
                Err(failure) => {
                    let open = self.record.open[index].clone();
                    self.close(index, None).await?;
                    match api::stop("create a batch", &failure) {
                        error @ Error::Exhausted(_) => self.stop = Some(error),
                        _ => self.refused(&open, &failure.message),
                    }
                    return Ok(false);
                }
            };
            if let Some(batch) = batch {
                let open = &mut self.record.open[index];
                tracing::info!("submitted {} with {} requests", batch.id, open.custom_ids.len());
                self.session.ledger.progress.requests += open.custom_ids.len() as u64;
                self.running.insert(batch.id.clone());
                open.batch_id = Some(batch.id);
                break;
            }
        }
        self.record.save().map(|()| true)
    }
}
