//! What to do about a failure: retry, adapt, split, skip or stop. [`Policy::decide`] is a pure function, and `tests.rs`
//! has it as a table. A reply that a job rejects is no failure, and is the engine's business.

mod blame;
mod facts;
mod reaction;
#[cfg(test)]
mod tests;
mod trouble;

use std::time::Duration;

use blame::Suspects;
pub use facts::{Attempt, Evidence, Overruns, Phase, Route, Streak, Tries};
pub use reaction::{Change, Reaction, Retry, Stop};
pub use trouble::{Trouble, may_be_billed};

use crate::wire::{Failure, Field, Fields, Thinking};
use crate::{Limits, Model, OnCutOff};

/// For faults that are not the row's own. At one fault in five, 12 in a row hit 1 row in 240 million.
const MOST_FAULTS: u32 = 12;
const MOST_THROTTLES: u8 = 40;
/// When this many rows fail with no reply between them, the cause is unlikely to be theirs.
const SUSPICIOUS_ROWS: u32 = 10;
/// A server that was never reached is more likely misnamed than restarting.
const FIRST_CONTACT_PATIENCE: Duration = Duration::from_secs(15);
/// Any limit for a minute has room again after this.
const THROTTLE_PATIENCE: Duration = Duration::from_secs(62);
/// Few throttles come as a 400, so an unknown refusal gets less.
const REFUSAL_PATIENCE: Duration = Duration::from_secs(8);

/// The user's settings that bear on failures.
#[derive(Clone, Copy)]
pub struct Policy {
    pub patience: Duration,
    pub paid_attempts: u8,
    pub on_cut_off: OnCutOff,
}

#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub trouble: Trouble,
    pub reaction: Reaction,
}

impl Policy {
    pub fn new(model: &Model, limits: &Limits) -> Self {
        Self { patience: limits.patience(), paid_attempts: limits.attempts.max(1), on_cut_off: model.on_cut_off }
    }

    pub fn decide(&self, failure: &Failure, phase: Phase, attempt: &Attempt) -> Decision {
        let trouble = match Trouble::of(failure, attempt.prompt) {
            // The URL and the model were right a moment ago, so the server is being restarted.
            Trouble::Fatal(Stop::BadUrl | Stop::BadModel) if attempt.evidence.replies > 0 => Trouble::Broken,
            trouble => trouble,
        };
        let case = Case { policy: self, failure, trouble, phase, attempt };
        let reaction = match attempt.route {
            Route::BatchApi => case.batch_api(),
            _ => case.adaptation().map(Reaction::Adapt).unwrap_or_else(|| case.prompt()),
        };
        Decision { trouble, reaction }
    }
}

struct Case<'a> {
    policy: &'a Policy,
    failure: &'a Failure,
    trouble: Trouble,
    phase: Phase,
    attempt: &'a Attempt<'a>,
}

impl Case<'_> {
    /// A change to all requests that may cure it.
    fn adaptation(&self) -> Option<Change> {
        let Attempt { route, shape, prompt, evidence, .. } = *self.attempt;
        // While everything fails, another server may have taken over.
        let accepted = if self.phase == Phase::Failing { Fields::empty() } else { evidence.accepted };
        let suspects = Suspects { sent: shape.fields, accepted, prompt };
        if let Some(field) = self.failure.reply().and_then(|reply| suspects.blamed_by(reply, self.trouble)) {
            return Some(Change::Drop(field));
        }
        let is_starting = matches!(self.phase, Phase::Unproven | Phase::Resuming) && !self.is_beside_good_lines();
        let Overruns { count, replies, are_incurable } = evidence.overruns;
        match self.trouble {
            // Azure's batch deployments take no online requests, and online limits do not bind batches.
            Trouble::Refused | Trouble::TooLarge | Trouble::Fatal(Stop::BadUrl | Stop::DailyCap)
                if route == Route::Probe =>
            {
                Some(Change::SkipProbe)
            }
            Trouble::Throttled if route == Route::Probe && self.streak().tries.throttled >= 2 => {
                Some(Change::SkipProbe)
            }
            Trouble::TooLarge if shape.dialect.room() > evidence.accepted_room => Some(Change::GiveUpOnThinking),
            Trouble::Refused | Trouble::TooLarge if is_starting && shape.rows > 1 => Some(Change::HalvePacks),
            // One reply's cap may fit a token limit that two do not.
            Trouble::TooLarge if is_starting && shape.choices > 1 => Some(Change::Drop(Field::Choices)),
            _ if are_incurable => None,
            // A rare overrun is cheaper to ask again than to make room for.
            Trouble::Thinking if replies == 0 || count >= 1 && (count + 1) * 10 >= replies => {
                Some(self.against_thinking())
            }
            // With no sign of reasoning it takes more to suspect it.
            Trouble::CutOff if self.policy.on_cut_off == OnCutOff::SuspectReasoning => {
                let in_a_row = if self.is_beside_good_lines() { 0 } else { self.streak().tries.billed };
                let is_common = in_a_row >= if is_starting { 2 } else { 5 } || count >= 8 && count * 4 >= replies;
                is_common.then(|| self.against_thinking())
            }
            _ => None,
        }
    }

    fn against_thinking(&self) -> Change {
        let dialect = self.attempt.shape.dialect;
        match (dialect.off_switch(), dialect.room()) {
            (Some(useless), _) => Change::Drop(useless),
            (None, 0) => Change::Thinking(Thinking::Off),
            (None, room) if room < Thinking::MOST_ROOM => Change::Thinking(Thinking::Room(room * 4)),
            (None, _) => Change::GiveUpOnThinking,
        }
    }

    fn prompt(&self) -> Reaction {
        match self.trouble {
            Trouble::Fatal(stop) => Reaction::Stop(stop),
            Trouble::Throttled | Trouble::QueueFull => self.throttled(),
            Trouble::ThrottledOrNoCredit => self.throttled_or_no_credit(),
            Trouble::Unreachable if self.attempt.route != Route::Batch => self.unreachable(),
            _ if self.phase == Phase::ImageCheck => self.retry_row_if(self.streak().tries.faults() < 2),
            _ if self.phase == Phase::Control => self.control_failed(),
            _ if self.phase == Phase::Leftovers && self.attempt.evidence.rows_own.has_kind_of(self.trouble) => {
                if self.is_pack() { Reaction::Split } else { Reaction::Skip }
            }
            Trouble::Unreachable | Trouble::Broken | Trouble::TimedOut => self.broken(),
            Trouble::Unusable | Trouble::CutOff | Trouble::Thinking => self.billed(),
            Trouble::Forbidden if self.phase == Phase::Unproven => Reaction::Stop(Stop::BadKey),
            _ if self.is_pack() => Reaction::Split,
            Trouble::Filtered | Trouble::TooLarge => self.refused_for_a_reason(),
            Trouble::Forbidden | Trouble::Refused => self.refused(),
        }
    }

    fn throttled(&self) -> Reaction {
        let asked = self.failure.wait().unwrap_or_default();
        let retry_row = self.retry_row_if(self.attempt.tries.throttled + 1 < MOST_THROTTLES);
        if self.attempt.route == Route::Batch {
            retry_row
        } else if self.streak().lasted > (self.policy.patience + asked) * 2 {
            Reaction::Stop(Stop::Throttled)
        } else if matches!(self.phase, Phase::Running | Phase::Leftovers) {
            // The pacer slows the others down.
            retry_row
        } else {
            Reaction::Retry(Retry::AfterPause(self.short_pause().max(asked)))
        }
    }

    /// What passes on a patient retry was a throttle.
    fn throttled_or_no_credit(&self) -> Reaction {
        if self.attempt.route == Route::Batch {
            Reaction::Stop(Stop::NoCredit)
        } else if self.phase == Phase::Running && self.streak().tries.throttled < 2 {
            self.throttled()
        } else {
            self.patient_retry(THROTTLE_PATIENCE).unwrap_or(Reaction::Stop(Stop::NoCredit))
        }
    }

    fn unreachable(&self) -> Reaction {
        if self.attempt.evidence.has_connected {
            self.wait_for_server(self.policy.patience).unwrap_or(Reaction::Stop(Stop::Down))
        } else {
            self.wait_for_server(FIRST_CONTACT_PATIENCE).unwrap_or(Reaction::Stop(Stop::NeverReached))
        }
    }

    fn broken(&self) -> Reaction {
        let faults = self.attempt.tries.faults() + 1;
        if self.is_widespread() {
            self.wait_for_server(self.policy.patience).unwrap_or_else(|| self.control_or_stop())
        } else if self.is_pack() && faults > if self.trouble == Trouble::TimedOut { 1 } else { 5 } {
            Reaction::Split
        } else {
            self.retry_row_if(faults < MOST_FAULTS)
        }
    }

    /// Each try costs money, so there are few, and no waiting for better times.
    fn billed(&self) -> Reaction {
        let Attempt { tries, evidence, .. } = *self.attempt;
        if self.is_widespread() || self.phase == Phase::Unproven && self.streak().tries.billed >= 3 {
            self.control_or_stop()
        } else if self.is_pack() && tries.billed > 0 {
            Reaction::Split
        } else {
            let may_pay_again = evidence.rows_recover || tries.billed + 1 < self.policy.paid_attempts;
            self.retry_row_if(self.is_pack() || may_pay_again && tries.faults() + 1 < MOST_FAULTS)
        }
    }

    fn refused_for_a_reason(&self) -> Reaction {
        if self.is_widespread() { self.control_or_stop() } else { Reaction::Skip }
    }

    /// It costs nothing, so the row gets a second try in case the refusal was a passing one.
    fn refused(&self) -> Reaction {
        if self.phase == Phase::Unproven && self.streak().tries.refused >= 2 {
            self.control_or_stop()
        } else if self.is_widespread() {
            self.patient_retry(REFUSAL_PATIENCE).unwrap_or_else(|| self.control_or_stop())
        } else {
            self.retry_row_if(self.attempt.tries.refused == 0)
        }
    }

    fn control_failed(&self) -> Reaction {
        let is_passing = matches!(self.trouble, Trouble::Broken | Trouble::TimedOut);
        let wait = self.wait_for_server(self.policy.patience).filter(|_| is_passing);
        wait.unwrap_or(Reaction::Stop(self.reason_to_stop()))
    }

    fn control_or_stop(&self) -> Reaction {
        match self.phase {
            Phase::Unproven => Reaction::Stop(self.reason_to_stop()),
            _ => Reaction::Retry(Retry::AfterControl),
        }
    }

    fn reason_to_stop(&self) -> Stop {
        match self.trouble {
            Trouble::Refused | Trouble::Forbidden if self.attempt.evidence.replies > 0 => Stop::Account,
            Trouble::Refused => Stop::Settings,
            Trouble::Forbidden => Stop::BadKey,
            Trouble::Filtered => Stop::Filtered,
            Trouble::TooLarge => Stop::TooLarge,
            Trouble::CutOff | Trouble::Thinking => Stop::CutOff,
            Trouble::Unusable => Stop::Unusable,
            Trouble::TimedOut => Stop::TimedOut,
            // A wrong URL or model that was taken for a restart.
            _ => match Trouble::of(self.failure, self.attempt.prompt) {
                Trouble::Fatal(stop) => stop,
                _ => Stop::Down,
            },
        }
    }

    fn batch_api(&self) -> Reaction {
        match self.trouble {
            Trouble::Fatal(stop) if !matches!(stop, Stop::BadUrl | Stop::BadModel) => Reaction::Stop(stop),
            Trouble::Forbidden => Reaction::Stop(Stop::BadKey),
            Trouble::ThrottledOrNoCredit => {
                self.patient_retry(THROTTLE_PATIENCE).unwrap_or(Reaction::Stop(Stop::NoCredit))
            }
            Trouble::QueueFull if self.attempt.tries.throttled >= 12 => Reaction::Stop(Stop::QueueFull),
            Trouble::QueueFull => Reaction::Adapt(Change::SmallerWaves),
            Trouble::Throttled | Trouble::Unreachable | Trouble::Broken | Trouble::TimedOut => {
                self.wait_for_server(self.policy.patience).unwrap_or(Reaction::Stop(Stop::Down))
            }
            _ => Reaction::Stop(Stop::BatchRefused),
        }
    }

    /// Whether too many rows have failed in a row for it to be their fault.
    fn is_widespread(&self) -> bool {
        let new_rows = self.streak().new_rows + u32::from(self.attempt.tries.faults() == 0);
        let has_only_expired = matches!(self.failure, Failure::NotRun);
        new_rows >= SUSPICIOUS_ROWS && !self.is_beside_good_lines() && !has_only_expired
    }

    /// A batch lists its failures together, so once it has a good line, a run of them means nothing.
    fn is_beside_good_lines(&self) -> bool {
        self.attempt.route == Route::Batch && self.attempt.evidence.batch_has_replies
    }

    /// `None` when it has been too long.
    fn wait_for_server(&self, patience: Duration) -> Option<Reaction> {
        self.pause_within(patience, self.short_pause())
    }

    /// Loses little time once the server is back.
    fn short_pause(&self) -> Duration {
        (self.streak().lasted / 4).clamp(Duration::from_millis(200), Duration::from_secs(4))
    }

    /// Tries a few times, each much later than the last.
    fn patient_retry(&self, patience: Duration) -> Option<Reaction> {
        self.pause_within(patience, (self.streak().lasted * 2).max(Duration::from_millis(500)))
    }

    fn pause_within(&self, patience: Duration, pause: Duration) -> Option<Reaction> {
        let left =
            patience.min(self.policy.patience).checked_sub(self.streak().lasted).filter(|left| !left.is_zero())?;
        let asked = self.failure.wait().unwrap_or_default().min(self.policy.patience);
        Some(Reaction::Retry(Retry::AfterPause(pause.min(left).max(asked))))
    }

    fn retry_row_if(&self, has_tries_left: bool) -> Reaction {
        // A throttle that asks for too long a wait has been taken for a daily cap.
        let longest = if self.trouble == Trouble::Throttled { Duration::MAX } else { self.policy.patience };
        let at_least = self.failure.wait().map(|asked| asked.min(longest));
        if has_tries_left { Reaction::Retry(Retry::Row { at_least }) } else { Reaction::Skip }
    }

    fn is_pack(&self) -> bool {
        self.attempt.shape.rows > 1
    }

    fn streak(&self) -> Streak {
        self.attempt.evidence.streak
    }
}
