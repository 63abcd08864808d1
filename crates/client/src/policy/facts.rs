//! All that the policy is told, besides the failure.

use std::time::Duration;

use super::Trouble;
use crate::wire::{Fields, Shape};

/// Where a session stands with its server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// No row has ever been answered, so the settings are likelier to be wrong than a row.
    Unproven,
    /// Some rows are cached, but none has been answered in this session.
    Resuming,
    /// Replies are coming.
    Running,
    /// Everything fails. One request at a time finds out whether that passes.
    Failing,
    /// It did not pass. A row that once worked is sent again, to tell a broken server from rows that always fail.
    Control,
    /// That row worked, so the rows that go on failing in that way are at fault themselves.
    Leftovers,
    /// A row is sent without its image, to see whether the image counts.
    ImageCheck,
}

/// How a request travels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Online,
    /// Online, to try the settings of a batch run.
    Probe,
    /// As a line of a batch.
    Batch,
    /// It is no prompt, but a call about files or batches.
    BatchApi,
}

/// Failures by their kind.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tries {
    pub throttled: u8,
    pub broken: u8,
    pub billed: u8,
    pub refused: u8,
}

impl Tries {
    pub fn count(&mut self, trouble: Trouble) {
        let count = self.of_kind(trouble);
        *count = count.saturating_add(1);
    }

    pub fn has_kind_of(mut self, trouble: Trouble) -> bool {
        *self.of_kind(trouble) > 0
    }

    fn of_kind(&mut self, trouble: Trouble) -> &mut u8 {
        match trouble {
            Trouble::Throttled | Trouble::ThrottledOrNoCredit | Trouble::QueueFull => &mut self.throttled,
            Trouble::Unreachable | Trouble::Broken | Trouble::TimedOut | Trouble::Fatal(_) => &mut self.broken,
            Trouble::Unusable | Trouble::CutOff | Trouble::Thinking => &mut self.billed,
            Trouble::Filtered | Trouble::TooLarge | Trouble::Forbidden | Trouble::Refused => &mut self.refused,
        }
    }

    /// Being too fast is no fault of a row's.
    pub fn faults(&self) -> u32 {
        [self.broken, self.billed, self.refused].into_iter().map(u32::from).sum()
    }
}

/// The failures since the last usable reply.
#[derive(Clone, Copy, Debug, Default)]
pub struct Streak {
    pub tries: Tries,
    /// Requests among them that were a row's first fault. A row that fails again says nothing new about the server.
    pub new_rows: u32,
    pub lasted: Duration,
}

/// What the session has seen of the server.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    pub streak: Streak,
    pub has_connected: bool,
    /// Usable replies.
    pub replies: u64,
    /// The fields of every request that the model has worked on.
    pub accepted: Fields,
    /// The most that the cap was raised by in one of them.
    pub accepted_room: u32,
    pub overruns: Overruns,
    /// The failures that a control has shown to be the rows' own.
    pub rows_own: Tries,
    /// The batch whose failures are being settled has a good line too.
    pub batch_has_replies: bool,
    /// Many rows got a reply after a billed fault, so such faults are the server's and not the rows'.
    pub rows_recover: bool,
}

impl Evidence {
    /// The model has worked on a request of this shape.
    pub fn accept(&mut self, shape: &Shape) {
        self.accepted |= shape.fields;
        self.accepted_room = self.accepted_room.max(shape.dialect.room());
    }
}

/// How often the token cap has been used up of late, and since anything was last done about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overruns {
    pub count: u64,
    pub replies: u64,
    /// All has been tried.
    pub are_incurable: bool,
}

/// The request that failed, and what came before it.
#[derive(Clone, Copy, Debug)]
pub struct Attempt<'a> {
    pub route: Route,
    pub shape: Shape,
    /// Its last message.
    pub prompt: &'a str,
    /// The row's earlier failures.
    pub tries: Tries,
    pub evidence: Evidence,
}
