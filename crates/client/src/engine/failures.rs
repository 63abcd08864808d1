//! Asks the policy about each failure, and does what it says.

use std::sync::Arc;
use std::time::Instant;

use super::{Engine, Purpose, Sent};
use crate::pace::retry_delay;
use crate::policy::{Attempt, Change, Decision, Overruns, Phase, Reaction, Retry, Tries, Trouble};
use crate::{Error, Failure, Job, Notice, RowError};

impl<J: Job> Engine<J> {
    /// To be said before a batch's failures are settled.
    pub fn batch_has_replies(&mut self, has_replies: bool) {
        self.health.evidence.batch_has_replies = has_replies;
    }

    pub(super) fn decide(&mut self, sent: &Sent, failure: &Failure) -> Decision {
        self.health.failed(Instant::now());
        self.health.evidence.has_connected |= !matches!(failure, Failure::Unreachable(_));
        let phase = match (self.health.phase, &sent.purpose) {
            // These were sent before the phase began.
            (Phase::Control, Purpose::Rows(_)) => Phase::Failing,
            (Phase::ImageCheck, Purpose::Rows(_)) => Phase::Running,
            (phase, _) => phase,
        };
        // Only an error that a server sent can quote the prompt.
        let draft = failure.reply().and_then(|_| self.draft(&sent.purpose).ok());
        let attempt = Attempt {
            route: sent.route,
            shape: sent.shape,
            prompt: draft.as_ref().map_or("", |draft| &draft.prompt.text),
            tries: self.tries(sent),
            evidence: self.health.evidence,
        };
        let decision = self.policy.decide(failure, phase, &attempt);
        tracing::debug!("{phase:?}, {decision:?}: {}", failure.summary());
        decision
    }

    pub(super) fn react(&mut self, sent: &Sent, failure: Failure, Decision { trouble, reaction }: Decision) {
        self.learn_from_failure(sent, trouble, reaction);
        let (slots, now) = (sent.slots(), Instant::now());
        match reaction {
            Reaction::Retry(Retry::Row { at_least }) => {
                let tries = self.count_try(sent, trouble);
                let due = now + retry_delay(tries, at_least);
                if slots.is_empty() { self.health.pause(due) } else { self.queue.put_off(slots, due) }
            }
            Reaction::Retry(Retry::AfterPause(pause)) => {
                self.health.count(trouble, self.tries(sent));
                self.health.enter_failing(&failure);
                self.health.pause(now + pause);
                self.queue.put_last(slots);
            }
            Reaction::Retry(Retry::AfterControl) => {
                self.count_try(sent, trouble);
                self.health.call_for_control(trouble);
                self.queue.put_last(slots);
            }
            Reaction::Adapt(change) => self.adapt(sent, change, trouble, &failure),
            Reaction::Split => self.queue.split(slots),
            Reaction::Skip if matches!(sent.purpose, Purpose::ImageCheck(_)) => drop(self.conclude_image_check(None)),
            Reaction::Skip => {
                let error = RowError::Failed { tries: self.count_try(sent, trouble), failure: Arc::new(failure) };
                slots.iter().for_each(|&slot| self.results.give_up(self.queue.rows_of(slot), &error));
            }
            Reaction::Stop(reason) => {
                self.queue.put_first(slots);
                self.halt(Error::Server { reason, failure: failure.into() });
            }
        }
    }

    fn learn_from_failure(&mut self, sent: &Sent, trouble: Trouble, reaction: Reaction) {
        let evidence = &mut self.health.evidence;
        match trouble {
            Trouble::Throttled | Trouble::ThrottledOrNoCredit => self.counts.refused += 1,
            _ if sent.is_adopted => {}
            Trouble::Unusable => evidence.accept(&sent.shape),
            Trouble::Thinking | Trouble::CutOff => {
                evidence.accept(&sent.shape);
                evidence.overruns.count += u64::from(sent.shape.dialect == self.adaptation.current);
            }
            Trouble::Refused | Trouble::Forbidden | Trouble::TooLarge if !matches!(reaction, Reaction::Adapt(_)) => {
                self.adaptation.disproved_by(sent.shape.dialect);
            }
            _ => {}
        }
    }

    fn adapt(&mut self, sent: &Sent, change: Change, trouble: Trouble, failure: &Failure) {
        let before = self.adaptation.current;
        match change {
            Change::Drop(field) => self.adaptation.drop_field(field, failure.summary()),
            Change::Thinking(thinking) => self.adaptation.advance(thinking),
            Change::GiveUpOnThinking => {
                self.adaptation.undo_steps_against_thinking();
                self.health.evidence.overruns.are_incurable = true;
            }
            Change::HalvePacks if sent.shape.rows / 2 < self.pack => {
                self.pack = sent.shape.rows / 2;
                self.tell(Notice::PacksShrunk { rows: self.pack, said: failure.summary() });
            }
            Change::SkipProbe => {
                self.wants_probe = false;
                if self.is_cautious() {
                    self.tell(Notice::NoOnlineProbe(failure.summary()));
                }
            }
            Change::HalvePacks | Change::SmallerWaves => {}
        }
        if matches!(trouble, Trouble::Thinking | Trouble::CutOff) {
            if self.adaptation.current != before {
                let overruns = &mut self.health.evidence.overruns;
                *overruns = Overruns { count: 0, replies: 0, ..*overruns };
            }
            // Another row goes next, lest one that the model broods on be taken for all.
            self.queue.put_last(sent.slots());
        } else {
            // The same row goes next, to show whether the change cured it.
            self.queue.put_first(sent.slots());
        }
    }

    /// Those of a pack are those of its first row.
    fn tries(&self, sent: &Sent) -> Tries {
        sent.slots().first().map(|&slot| self.queue.slots[slot].tries).unwrap_or_default()
    }

    /// Holds the failure against its rows. Returns how often they have failed.
    fn count_try(&mut self, sent: &Sent, trouble: Trouble) -> u32 {
        let before = self.tries(sent);
        sent.slots().iter().for_each(|&slot| self.queue.slots[slot].tries.count(trouble));
        let after = self.tries(sent);
        self.health.count(trouble, before);
        after.faults() + u32::from(after.throttled)
    }
}
