//! Following the open batches, and storing what the ended ones produced.

use std::time::Instant;

use super::Driver;
use crate::batch::api::Batch;
use crate::batch::lines::{self, Imported, ResultLine};
use crate::session::Sent;
use crate::{Error, Job, Result};

impl<J: Job> Driver<'_, '_, J> {
    /// Returns whether any batch has ended.
    pub(super) async fn poll(&mut self) -> Result<bool> {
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
    pub(super) async fn close(&mut self, index: usize, batch: Option<&Batch>) -> Result<()> {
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
}
