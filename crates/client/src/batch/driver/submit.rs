//! Filling files and handing them over, within the provider's limits and the budget.

use std::time::Instant;

use super::{Driver, SETTLING};
use crate::batch::api;
use crate::batch::record::Open;
use crate::cost::BATCH_DISCOUNT;
use crate::{Error, Job, Result, Session, Watch, retry};

const MAX_LINES: usize = 50_000;
const MAX_BYTES: usize = 200_000_000;
/// Refusals for a full queue with nothing of ours in it, and attempts to create one batch.
const MAX_TRIES: u32 = 12;

impl<J: Job> Driver<'_, '_, J> {
    /// Returns whether anything was submitted.
    pub(super) async fn submit_all(&mut self, watch: &mut Watch<'_>) -> Result<bool> {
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

    /// A batch was refused as a whole. If the account's queue is full, later waves are smaller.
    pub(super) fn refused(&mut self, open: &Open, error: &str) {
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
}
