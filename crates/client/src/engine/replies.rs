//! Stores each reply, has the job review it, and queues what is still missing.

use super::patterns::Sameness;
use super::queue::SlotId;
use super::results::Reviewed;
use super::survey::Known;
use super::{Engine, Purpose, Sent, replies_by_row, survey};
use crate::cache::SetAside;
use crate::policy::{Phase, Route};
use crate::wire::{Completion, Field, Shape};
use crate::{Error, Job, Notice, Reply, Result, RowError, Usage};

/// A model that leaves this many packs in a row unanswered gets no more.
const MOST_EMPTY_PACKS: u32 = 4;

impl<J: Job> Engine<J> {
    pub(super) fn answered(
        &mut self,
        sent: &Sent,
        completion: Completion,
        usage: Option<Usage>,
        receipt: Option<&str>,
    ) -> Result<()> {
        self.learn_from_reply(sent, &completion);
        let mut by_row = replies_by_row(completion, usage, sent.shape.rows, sent.shape.cap, receipt);
        match &sent.purpose {
            Purpose::ImageCheck(_) => self.conclude_image_check(usage),
            Purpose::Control(known) => {
                let replies = self.screened(by_row.swap_remove(0), &sent.shape);
                Ok(self.cache.add_replies(known.key, replies).map(drop)?)
            }
            Purpose::Rows(slots) => {
                if slots.len() > 1 {
                    self.count_pack(&by_row);
                }
                // Every row is stored, even after one has failed to be.
                for (&slot, replies) in slots.iter().zip(by_row) {
                    if let Err(error) = self.store(slot, replies, &sent.shape) {
                        self.halt(error);
                    }
                }
                if sent.shape.has_image && sent.route != Route::Batch {
                    self.watch_image(slots[0], &sent.shape, usage);
                }
                Ok(())
            }
        }
    }

    /// For a line whose replies were stored with no regard to this job, because the job has changed since it was sent.
    /// `sent` holds those of its rows that the job still has.
    pub fn settle_stored(&mut self, sent: Option<Sent>, usage: Option<Usage>) -> Result<()> {
        let Some(sent) = sent else { return Ok(()) };
        self.counts.in_flight -= 1;
        self.counts.usage += usage.unwrap_or_default();
        self.budget.release(sent.reserved);
        self.budget.charge_unmatched(sent.route, usage.unwrap_or_default());
        let as_pack = Shape { rows: sent.shape.rows.max(2), ..sent.shape };
        sent.slots().iter().try_for_each(|&slot| self.store(slot, Vec::new(), &as_pack))
    }

    fn learn_from_reply(&mut self, sent: &Sent, completion: &Completion) {
        match sent.purpose {
            _ if sent.is_adopted => return self.health.earlier_line_answered(),
            Purpose::Control(_) => self.health.control_answered(&sent.shape),
            _ => self.health.answered(&sent.shape),
        }
        if self.image_watch.suspect().is_some() {
            self.health.phase = Phase::ImageCheck;
        }
        self.wants_probe &= sent.route != Route::Probe;
        for notice in self.adaptation.confirmed_by(sent.shape.dialect) {
            self.tell(notice);
        }
        self.has_had_several_choices |= completion.received > 1;
        let ignores_n = completion.received < sent.shape.choices as usize && !self.has_had_several_choices;
        if ignores_n && self.adaptation.drop_ignored_field(Field::Choices) {
            self.tell(Notice::ChoicesIgnored);
        }
    }

    fn count_pack(&mut self, by_row: &[Vec<Reply>]) {
        self.empty_packs = if by_row.iter().all(Vec::is_empty) { self.empty_packs + 1 } else { 0 };
        if self.empty_packs >= MOST_EMPTY_PACKS && self.pack > 1 {
            self.pack = 1;
            self.tell(Notice::PacksAbandoned);
        }
    }

    /// Marks new replies with what is known of the server.
    fn screened(&mut self, mut replies: Vec<Reply>, shape: &Shape) -> Vec<Reply> {
        for reply in &mut replies {
            reply.greedy = shape.rows == 1 && self.greed.is_greedy();
            if self.sameness.canned.as_ref() == Some(&reply.text) {
                reply.set_aside = Some(SetAside::SameForAll);
            } else if let Err(error) = self.job.screen(reply) {
                reply.set_aside = Some(SetAside::RefusedByJob);
                self.halt(Error::Job(error));
            }
        }
        replies
    }

    fn store(&mut self, slot: SlotId, replies: Vec<Reply>, shape: &Shape) -> Result<()> {
        let replies = self.screened(replies, shape);
        let stored = self.cache.add_replies(self.queue.slots[slot].key, replies)?;
        let reviewed = Reviewed::new(&self.job, self.queue.rows_of(slot), stored.replies);
        let before = (self.queue.slots[slot].reviewed as usize).min(reviewed.replies.len());
        let (new, rejected) = (&reviewed.replies[before..], reviewed.rejected_from(before));
        self.results.provenance.add(new);
        if shape.rows == 1 {
            self.watch_for_greed(slot, &reviewed.replies);
        }
        // A text that the job rejects cannot reach the data, and the sample stops a run of those.
        let can_be_canned = self.job.replies_differ() && rejected.is_empty();
        let canned = can_be_canned.then(|| self.sameness.add(self.queue.slots[slot].rows.start, new)).flatten();
        self.requeue(slot, &reviewed, shape);
        let sampled = if before == 0 { self.sample.add(new.len(), rejected) } else { Ok(()) };
        self.results.record(self.queue.rows_of(slot), reviewed);
        if let Some(text) = canned {
            self.set_aside_everywhere(&text)?;
            return Err(Error::SameReply { text, prompts: Sameness::PROMPTS, of: Sameness::OF });
        }
        sampled
    }

    fn watch_for_greed(&mut self, slot: SlotId, replies: &[Reply]) {
        let slot = &mut self.queue.slots[slot];
        let was_asked_again = slot.reviewed > 0 && replies.len() > slot.reviewed as usize;
        if replies.iter().any(|reply| reply.text != replies[0].text) {
            self.greed.varied += 1;
        } else if was_asked_again && !std::mem::replace(&mut slot.has_repeated, true) {
            self.greed.repeated += 1;
        }
        if self.greed.is_greedy() {
            self.tell_once(Notice::Greedy);
        }
    }

    /// Brings the slot up to date with its review, and asks again unless it is done or has had its attempts.
    fn requeue(&mut self, id: SlotId, reviewed: &Reviewed<J::Output>, shape: &Shape) {
        let (row, is_pack, slots) = (self.queue.row(id), shape.rows > 1, self.queue.slots.len());
        let slot = &mut self.queue.slots[id];
        let new = &reviewed.replies[(slot.reviewed as usize).min(reviewed.replies.len())..];
        let last_rejection = reviewed.rejections().last();
        let was_rejected = last_rejection.is_some_and(|rejection| rejection.position >= slot.reviewed as usize);
        // Topping up after a server ignored `n` is no new attempt, and nor is being left out of a pack.
        let was_in_vain = reviewed.missing() >= slot.missing && !(is_pack && new.is_empty());
        slot.paid_attempts = slot.paid_attempts.saturating_add(u8::from(was_rejected || was_in_vain));
        slot.pack_misses = slot.pack_misses.saturating_add(u8::from(is_pack));
        (slot.held, slot.reviewed, slot.missing) = (reviewed.held, reviewed.replies.len() as u32, reviewed.missing());
        self.recovered += usize::from(slot.tries.billed > 0);
        self.health.evidence.rows_recover = self.recovered >= 3.max(slots / 200);
        self.control = Some(Known { row, key: slot.key });

        if slot.missing == 0 {
            return;
        }
        if slot.paid_attempts >= self.policy.paid_attempts || was_rejected && new.iter().all(|reply| reply.greedy) {
            let error =
                RowError::Rejected { attempts: slot.paid_attempts, last: last_rejection.map(|last| last.reason) };
            self.results.give_up(self.queue.rows_of(id), &error);
        } else if is_pack || was_rejected {
            // Last, so that a model whose replies are all rejected shows before any row has paid four times.
            self.queue.put_last(&[id]);
        } else {
            self.queue.put_first(&[id]);
        }
    }

    fn set_aside_everywhere(&mut self, text: &str) -> Result<()> {
        survey::set_aside(&self.job, &mut self.cache, &self.model, text)?;
        for slot in 0..self.queue.slots.len() {
            if self.queue.slots[slot].held > 0 {
                self.set_aside(slot, SetAside::SameForAll, |reply| reply.text == text)?;
            }
        }
        Ok(())
    }

    pub(super) fn set_aside(&mut self, id: SlotId, why: SetAside, is_bad: impl Fn(&Reply) -> bool) -> Result<()> {
        let key = self.queue.slots[id].key;
        let bad = self.cache.replies(&key)?.into_iter().filter(is_bad);
        let marked: Vec<_> = bad.map(|reply| Reply { set_aside: Some(why), ..reply }).collect();
        if marked.is_empty() {
            return Ok(());
        }
        let reviewed = Reviewed::new(&self.job, self.queue.rows_of(id), self.cache.add_replies(key, marked)?.replies);
        let slot = &mut self.queue.slots[id];
        let was_done = std::mem::replace(&mut slot.missing, reviewed.missing()) == 0;
        slot.reviewed = reviewed.replies.len() as u32;
        if was_done && slot.missing > 0 {
            self.queue.put_last(&[id]);
        }
        self.results.record(self.queue.rows_of(id), reviewed);
        Ok(())
    }
}
