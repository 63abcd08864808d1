//! What to send next, and whether it may go.

use std::collections::HashMap;
use std::time::Instant;

use super::queue::SlotId;
use super::sent::{Request, Turn};
use super::{Engine, Purpose, Sent, image_check};
use crate::cache::{BatchLine, Wanted};
use crate::policy::{Phase, Route};
use crate::wire::{Order, Shape, pack};
use crate::{Error, Job, PackItem, Prompt, Result};

/// An [`Order`] that owns its prompt.
pub(super) struct Draft {
    pub prompt: Prompt,
    rows: usize,
    replies: u32,
    replies_held: usize,
}

impl<J: Job> Engine<J> {
    /// `in_flight` counts online requests.
    pub fn turn(&self, now: Instant, in_flight: usize) -> Turn {
        match self.health.paused_until {
            Some(until) if until > now => Turn::At(until),
            _ if self.is_cautious() && in_flight > 0 => Turn::AfterReply,
            _ => Turn::Now,
        }
    }

    /// Whether nothing shows at present that a request would be answered.
    pub fn is_cautious(&self) -> bool {
        self.health.is_cautious() || self.adaptation.is_on_trial()
    }

    /// Also after a batch that was billed for nothing.
    pub fn wants_trial_batch(&self) -> bool {
        let evidence = &self.health.evidence;
        self.is_cautious() || evidence.streak.tries.billed > 0 && !evidence.batch_has_replies
    }

    pub fn has_more_to_send(&self) -> bool {
        !self.queue.is_empty() || self.health.phase == Phase::ImageCheck
    }

    /// When a row that is waiting out its backoff can be taken.
    pub fn next_due(&self) -> Option<Instant> {
        self.queue.next_due()
    }

    /// The request must go to [`Engine::launch`] or [`Engine::put_back`].
    pub fn next_request(&mut self, route: Route, now: Instant) -> Result<Option<Request>> {
        let purpose = match (self.health.phase, self.control, self.image_watch.suspect()) {
            // One control is enough for a wave. Online, it goes alone in any case.
            (Phase::Control, ..) if route == Route::Batch && self.counts.in_flight > 0 => return Ok(None),
            (Phase::Control, Some(known), _) => Purpose::Control(known),
            (Phase::ImageCheck, _, Some(slot)) => Purpose::ImageCheck(slot),
            _ => match self.queue.take(self.pack, now) {
                slots if slots.is_empty() => return Ok(None),
                slots => Purpose::Rows(slots),
            },
        };
        let queued = (self.queue.ready.len() / self.pack) as u64;
        let cache_lane = if route == Route::Batch { 0 } else { self.lanes.next(queued, now) };
        let mut sent = Sent { purpose, shape: Shape::default(), route, reserved: 0.0, is_adopted: false };
        let body = self.draft(&sent.purpose).and_then(|draft| {
            let order = Order { cache_lane, ..self.order(&draft) };
            sent.shape = order.shape(self.adaptation.current);
            order.body(&sent.shape)
        });
        match body {
            Ok(body) => Ok(Some(Request { sent, body })),
            Err(error) => {
                self.put_back(sent);
                Err(error)
            }
        }
    }

    pub fn put_back(&mut self, unsent: Sent) {
        self.queue.put_first(unsent.slots());
    }

    /// Fails if, with all that is out, it could pass the limit on the cost.
    pub fn check_budget(&self, unsent: &Sent) -> Result<()> {
        self.budget.check(self.budget.at_most(&unsent.shape, unsent.route))
    }

    /// Counts a request as out. It must go to [`Engine::settle`] or [`Engine::recall`].
    pub fn launch(&mut self, sent: &mut Sent) {
        sent.reserved = self.budget.at_most(&sent.shape, sent.route);
        self.budget.reserve(sent.reserved);
        self.counts.in_flight += 1;
    }

    /// For a request that was launched, and that the provider never ran.
    pub fn recall(&mut self, sent: Sent) {
        self.budget.release(sent.reserved);
        self.counts.in_flight -= 1;
        self.queue.put_last(sent.slots());
    }

    /// What a token quota is charged for it: the prompt, and the cap.
    pub fn quota_tokens(&self, shape: &Shape) -> u64 {
        self.prompt_tokens(shape) + shape.completion_tokens()
    }

    pub fn prompt_tokens(&self, shape: &Shape) -> u64 {
        self.budget.meter.nominal(shape).prompt_tokens
    }

    /// The prompts that a request's replies belong to.
    pub fn wanted(&self, sent: &Sent) -> Vec<Wanted> {
        let of_slot = |&slot: &SlotId| {
            let slot = &self.queue.slots[slot];
            Wanted { key: slot.key, replies: (slot.held + slot.missing) as usize }
        };
        match &sent.purpose {
            Purpose::Rows(slots) => slots.iter().map(of_slot).collect(),
            Purpose::Control(known) => vec![Wanted { key: known.key, replies: 0 }],
            Purpose::ImageCheck(_) => Vec::new(),
        }
    }

    /// Launches the rows that lines of an earlier session hold. Returns those lines by their ids.
    pub fn adopt(&mut self, lines: Vec<BatchLine>) -> Result<HashMap<String, Sent>> {
        let mut free: HashMap<_, _> = self.queue.ready.iter().map(|&slot| (self.queue.slots[slot].key, slot)).collect();
        let mut adopted = HashMap::new();
        for line in lines {
            let slots: Vec<_> = line.prompts.iter().filter_map(|wanted| free.remove(&wanted.key)).collect();
            if !slots.is_empty() {
                let shape = self.shape_of(&slots)?;
                let mut sent =
                    Sent { purpose: Purpose::Rows(slots), shape, route: Route::Batch, reserved: 0.0, is_adopted: true };
                self.launch(&mut sent);
                adopted.insert(line.custom_id, sent);
            }
        }
        self.queue.ready.retain(|&slot| free.contains_key(&self.queue.slots[slot].key));
        Ok(adopted)
    }

    pub(super) fn shape_of(&self, slots: &[SlotId]) -> Result<Shape> {
        Ok(self.order(&self.draft_rows(slots)?).shape(self.adaptation.current))
    }

    pub(super) fn draft(&self, purpose: &Purpose) -> Result<Draft> {
        let single = |prompt, replies| Draft { prompt, rows: 1, replies, replies_held: 0 };
        match purpose {
            Purpose::Rows(slots) => self.draft_rows(slots),
            Purpose::Control(known) => {
                // It must be like the requests that fail.
                let replies = self.queue.slots.iter().map(|slot| slot.missing).max().unwrap_or(1);
                Ok(single(self.prompt(known.row)?, replies.max(1)))
            }
            &Purpose::ImageCheck(slot) => {
                let Prompt { prefix, text, .. } = self.prompt(self.queue.row(slot))?;
                Ok(single(Prompt::new(&prefix, text + image_check::PADDING), 1))
            }
        }
    }

    fn draft_rows(&self, slots: &[SlotId]) -> Result<Draft> {
        let each = || slots.iter().map(|&slot| &self.queue.slots[slot]);
        let replies = each().map(|slot| slot.missing).max().unwrap_or(1);
        let replies_held = each().map(|slot| slot.held as usize).max().unwrap_or(0);
        let mut prompt = self.prompt(self.queue.row(slots[0]))?;
        if slots.len() > 1 {
            let item = |(index, &slot)| {
                Ok(PackItem { label: pack::label(index), text: self.prompt(self.queue.row(slot))?.text })
            };
            let items = slots.iter().enumerate().map(item).collect::<Result<Vec<_>>>()?;
            let own_wording = self.job.packed_text(&items, replies).transpose().map_err(Error::Job)?;
            prompt.text = own_wording.unwrap_or_else(|| pack::plain_text(&items, replies));
        }
        Ok(Draft { prompt, rows: slots.len(), replies, replies_held })
    }

    fn order<'a>(&'a self, draft: &'a Draft) -> Order<'a> {
        let Draft { ref prompt, rows, replies, replies_held } = *draft;
        Order { model: &self.model, prompt, rows, replies, replies_held, cache_lane: 0 }
    }

    fn prompt(&self, row: usize) -> Result<Prompt> {
        self.job.prompt(row).map_err(Error::Job)
    }
}
