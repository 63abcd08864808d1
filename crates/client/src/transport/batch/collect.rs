//! Following the open batches, and storing what the ended ones produced.

use std::collections::HashSet;

use super::Batches;
use super::api::{Batch, Lookup};
use super::lines::{self, ResultLine};
use crate::cache::BatchRecord;
use crate::engine::Sent;
use crate::wire::Outcome;
use crate::{BatchError, Error, Failure, Job, Result};

/// What a batch's files held.
#[derive(Default)]
struct Download {
    /// The lines that this cache knows, and those of them that the provider counts as completed.
    known: HashSet<String>,
    completed: HashSet<String>,
    /// Lines that could not be stored: damaged, or not known.
    unstored: usize,
    is_gone: bool,
    answered: usize,
    /// Settled last, when it is known whether any line was answered.
    failed: Vec<(Sent, Outcome)>,
}

impl Download {
    /// Error lines prove nothing: the results are what was paid for.
    fn is_whole(&self, batch: &Batch, record: &BatchRecord) -> bool {
        let has_every_result = match batch.completed() {
            Some(count) => self.completed.len() >= count,
            None => batch.status != "completed" || record.custom_ids.iter().all(|id| self.known.contains(id)),
        };
        has_every_result && self.unstored == 0
    }
}

impl<J: Job> Batches<'_, J> {
    /// Returns whether any batch has ended. One that cannot be collected does not keep the others from being.
    pub(super) async fn collect(&mut self) -> Result<bool> {
        let (before, mut stuck) = (self.open.len(), None);
        self.engine.counts.finished_in_batches = 0;
        for record in self.open.clone() {
            match self.follow(record).await {
                Err(Error::Batch(error)) => stuck = stuck.or(Some(error)),
                other => other?,
            }
        }
        stuck.map_or(Ok(self.open.len() < before), |error| Err(error.into()))
    }

    async fn follow(&mut self, record: BatchRecord) -> Result<()> {
        let batch = match self.api.look_up(&record).await? {
            Lookup::Found(batch) => batch,
            Lookup::NeverMade => return self.close(&record).await,
            Lookup::Vanished => return Err(BatchError::Vanished(record.name().into()).into()),
        };
        let record = BatchRecord { batch_id: Some(batch.id.clone()), ..record };
        self.engine.cache.save_batch(&record)?;
        if !batch.is_final() {
            self.seen_running.extend(batch.can_be_cancelled().then(|| batch.id.clone()));
            self.engine.counts.finished_in_batches += batch.finished();
            self.open
                .iter_mut()
                .filter(|own| own.file_name == record.file_name)
                .for_each(|own| own.clone_from(&record));
            return Ok(());
        }

        self.store_results(&batch, &record).await?;
        let refusal = batch.refusal();
        if refusal.is_none() {
            self.waves.ran();
            for sent in self.take_lines(&record) {
                self.engine.settle(sent, Failure::NotRun.into(), None);
            }
        }
        self.close(&record).await?;
        // Only once the record is closed: until then a later run would look for them.
        for file_id in batch.result_files() {
            self.api.delete(file_id).await;
        }
        if let Some(refusal) = refusal {
            self.refused(&record, refusal);
        } else if batch.status.starts_with("cancel") && self.seen_running.contains(&batch.id) {
            self.engine.halt(BatchError::Cancelled(batch.id).into());
        }
        Ok(())
    }

    /// Queues again whatever of it is still out, and waits for it no more.
    pub(super) async fn close(&mut self, record: &BatchRecord) -> Result<()> {
        self.api.delete_upload(record).await;
        self.engine.cache.save_batch(&record.as_closed())?;
        self.open.retain(|own| own.file_name != record.file_name);
        self.recall_lines(record);
        Ok(())
    }

    pub(super) fn recall_lines(&mut self, record: &BatchRecord) {
        for sent in self.take_lines(record) {
            self.engine.recall(sent);
        }
    }

    fn take_lines(&mut self, record: &BatchRecord) -> Vec<Sent> {
        record.custom_ids.iter().filter_map(|custom_id| self.out.remove(custom_id)).collect()
    }

    /// Fails unless every result is on disk, since the files are deleted next.
    async fn store_results(&mut self, batch: &Batch, record: &BatchRecord) -> Result<()> {
        let mut download = Download::default();
        for file_id in batch.result_files() {
            let content = self.api.download(file_id).await?;
            download.is_gone |= content.is_none() && batch.is_output_file(file_id);
            for line in content.iter().flat_map(|content| content.lines()).filter(|line| !line.trim().is_empty()) {
                match serde_json::from_str(line) {
                    Ok(result) => self.store_line(&result, &mut download)?,
                    Err(_) => download.unstored += 1,
                }
            }
        }
        self.engine.batch_has_replies(download.answered > 0);
        for (sent, outcome) in download.failed.drain(..) {
            self.engine.settle(sent, outcome, None);
        }

        if let Some(error) = self.engine.stop.take_if(|stop| matches!(stop, Error::Cache(_))) {
            return Err(error);
        }
        self.engine.cache.sync()?;
        if download.is_gone {
            return Err(BatchError::ResultsGone(batch.id.clone()).into());
        }
        if !download.is_whole(batch, record) {
            return Err(BatchError::PartialResults(batch.id.clone()).into());
        }
        Ok(())
    }

    fn store_line(&mut self, result: &ResultLine, download: &mut Download) -> Result<()> {
        let Some(line) = self.engine.cache.batch_line(&result.custom_id)? else {
            download.unstored += usize::from(result.is_completed());
            return Ok(());
        };
        download.known.insert(line.custom_id.clone());
        download.completed.extend(result.is_completed().then(|| line.custom_id.clone()));
        match self.out.remove(&line.custom_id) {
            Some(sent) if sent.shape.rows == line.prompts.len() => {
                let outcome = result.outcome(self.engine.cut_text(sent.shape.rows));
                if outcome.result.is_ok() {
                    download.answered += 1;
                    self.engine.settle(sent, outcome, Some(&line.custom_id));
                } else {
                    download.failed.push((sent, outcome));
                }
                Ok(())
            }
            // The job has changed since it was sent, or a part of it is stored already. It is paid for all the same.
            sent => {
                let Outcome { usage, result } = result.outcome(lines::cut_text(&line));
                if let Ok(completion) = result {
                    lines::store(&mut self.engine.cache, &line, completion, usage)?;
                }
                self.engine.settle_stored(sent, usage)
            }
        }
    }
}
