//! Filling files and handing them over, within the provider's limits and the budget.

use std::time::{Duration, Instant};

use super::{Batches, lines};
use crate::cache::BatchRecord;
use crate::policy::{Change, Reaction, Route, Stop, Tries};
use crate::{Error, Failure, Job, Result};

const MAX_LINES: usize = 50_000;
const MAX_BYTES: usize = 200_000_000;
/// A batch that goes with nothing proven, and that the rest waits for.
const TRIAL_LINES: usize = 4;
/// A batch takes so long that there is no point in a row's own backoff.
const PAST_EVERY_BACKOFF: Duration = Duration::from_secs(86_400);

struct File {
    record: BatchRecord,
    content: Vec<u8>,
}

impl<J: Job> Batches<'_, J> {
    /// Returns whether anything was submitted.
    pub(super) async fn submit(&mut self) -> Result<bool> {
        let mut submitted = false;
        while self.may_submit() {
            let Some(file) = self.fill_file()? else { break };
            if !self.hand_over(file).await? {
                break;
            }
            submitted = true;
        }
        Ok(submitted)
    }

    fn may_submit(&self) -> bool {
        let awaits_trial = self.engine.wants_trial_batch() && !self.out.is_empty();
        let awaits_room = self.waves.awaits_own_batch && !self.open.is_empty();
        self.engine.stop.is_none() && !awaits_trial && !awaits_room
    }

    /// The next file: as many lines as the provider's limits, the queue and the budget allow.
    fn fill_file(&mut self) -> Result<Option<File>> {
        let file_name = format!("idkgen-{:016x}.jsonl", fastrand::u64(..));
        let mut record = BatchRecord { file_name, origin: self.api.origin(), ..BatchRecord::default() };
        let (queued, mut content) = (self.queued_tokens(), Vec::new());
        let most_lines = if self.engine.wants_trial_batch() { TRIAL_LINES } else { MAX_LINES };
        while record.custom_ids.len() < most_lines {
            let Some(mut request) = self.engine.next_request(Route::Batch, Instant::now() + PAST_EVERY_BACKOFF)? else {
                break;
            };
            let line = lines::batch_line(self.engine.wanted(&request.sent));
            let bytes = lines::request_line(&line, self.api.line_path(), &request.body);
            let tokens = self.engine.prompt_tokens(&request.sent.shape);
            let is_alone = self.open.is_empty() && content.is_empty();
            let has_room = content.len() + bytes.len() <= MAX_BYTES
                && self.waves.limit.is_none_or(|most| queued + record.prompt_tokens + tokens <= most);
            if !has_room && !is_alone {
                self.engine.put_back(request.sent);
                break;
            }
            if let Err(error) = self.engine.check_budget(&request.sent) {
                self.engine.put_back(request.sent);
                if self.waves.is_worth_a_day(record.custom_ids.len()) {
                    break;
                }
                self.recall_lines(&record);
                // What is out may cost less than was set aside for it.
                if self.open.is_empty() {
                    self.engine.halt(error);
                }
                return Ok(None);
            }
            content.extend(bytes);
            record.prompt_tokens += tokens;
            record.custom_ids.push(line.custom_id.clone());
            self.engine.launch(&mut request.sent);
            self.out.insert(line.custom_id.clone(), request.sent);
            self.engine.cache.add_batch_line(line)?;
        }
        Ok((!content.is_empty()).then_some(File { record, content }))
    }

    /// Returns whether the provider took it.
    async fn hand_over(&mut self, File { mut record, content }: File) -> Result<bool> {
        self.engine.cache.save_batch(&record)?;
        let file_id = self.api.upload(&record.file_name, content).await?;
        record.file_id = Some(file_id.clone());
        self.engine.cache.save_batch(&record)?;
        let batch = match self.api.create(&file_id).await? {
            Ok(batch) => batch,
            Err(refusal) => {
                self.close(&record).await?;
                self.refused(&record, refusal);
                return Ok(false);
            }
        };
        tracing::info!("submitted {} with {} requests", batch.id, record.custom_ids.len());
        self.engine.counts.requests += record.custom_ids.len() as u64;
        self.seen_running.insert(batch.id.clone());
        record.batch_id = Some(batch.id);
        self.engine.cache.save_batch(&record)?;
        self.open.push(record);
        Ok(true)
    }

    /// A batch was refused as a whole, and is closed.
    pub(super) fn refused(&mut self, record: &BatchRecord, failure: Failure) {
        let tries = Tries { throttled: self.waves.refusals, ..Tries::default() };
        let reason = match self.api.reaction(&failure, tries, Duration::ZERO) {
            Reaction::Adapt(Change::SmallerWaves) => {
                return self.waves.shrink(self.queued_tokens(), record.prompt_tokens, &failure.summary());
            }
            Reaction::Stop(reason) => reason,
            // A batch that has failed cannot be waited for.
            _ => Stop::BatchRefused,
        };
        self.engine.halt(Error::Server { reason, failure: failure.into() });
    }
}
