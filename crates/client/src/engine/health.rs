//! The session's phase, and the evidence that the policy is given.

use std::time::{Duration, Instant};

use crate::Failure;
use crate::policy::{Evidence, Phase, Streak, Tries, Trouble};
use crate::wire::Shape;

/// A shorter outage is not worth a line in the log.
const NOTICEABLE: Duration = Duration::from_millis(500);

const RECENT_REPLIES: u64 = 200;

pub struct Health {
    pub phase: Phase,
    pub evidence: Evidence,
    pub paused_until: Option<Instant>,
    failing_since: Option<Instant>,
    /// What the control is being sent for.
    under_control: Option<Trouble>,
    has_told_of_outage: bool,
}

impl Health {
    pub fn new(phase: Phase) -> Self {
        Self {
            phase,
            evidence: Evidence::default(),
            paused_until: None,
            failing_since: None,
            under_control: None,
            has_told_of_outage: false,
        }
    }

    /// Whether each request must come back before the next is sent.
    pub fn is_cautious(&self) -> bool {
        !matches!(self.phase, Phase::Running | Phase::Leftovers)
    }

    /// A usable reply has come to a request of this session.
    pub fn answered(&mut self, shape: &Shape) {
        self.evidence.replies += 1;
        let overruns = &mut self.evidence.overruns;
        overruns.replies += 1;
        if overruns.replies >= RECENT_REPLIES {
            (overruns.count, overruns.replies) = (overruns.count / 2, overruns.replies / 2);
        }
        self.evidence.accept(shape);
        self.end_streak();
        (self.phase, self.evidence.rows_own) = (Phase::Running, Tries::default());
    }

    pub fn control_answered(&mut self, shape: &Shape) {
        let mut rows_own = self.evidence.rows_own;
        self.under_control.take().into_iter().for_each(|trouble| rows_own.count(trouble));
        self.answered(shape);
        (self.phase, self.evidence.rows_own) = (Phase::Leftovers, rows_own);
    }

    /// A line of an earlier session was sent in that session's dialect, and proves no more than a cached row does.
    pub fn earlier_line_answered(&mut self) {
        self.end_streak();
        if self.phase == Phase::Unproven {
            self.phase = Phase::Resuming;
        }
    }

    fn end_streak(&mut self) {
        if std::mem::take(&mut self.has_told_of_outage) {
            tracing::warn!("the server is answering again");
        }
        self.evidence.has_connected = true;
        (self.evidence.streak, self.paused_until, self.failing_since) = (Streak::default(), None, None);
    }

    pub fn call_for_control(&mut self, trouble: Trouble) {
        (self.phase, self.under_control) = (Phase::Control, Some(trouble));
    }

    /// Brings the streak's length up to date, before the policy is asked.
    pub fn failed(&mut self, now: Instant) {
        self.evidence.streak.lasted = now - *self.failing_since.get_or_insert(now);
    }

    /// `row` is the row's failures before this one.
    pub fn count(&mut self, trouble: Trouble, mut row: Tries) {
        if self.evidence.rows_own.has_kind_of(trouble) {
            return;
        }
        let was_faultless = row.faults() == 0;
        row.count(trouble);
        self.evidence.streak.tries.count(trouble);
        self.evidence.streak.new_rows += u32::from(was_faultless && row.faults() > 0);
    }

    pub fn pause(&mut self, until: Instant) {
        self.paused_until = self.paused_until.max(Some(until));
    }

    pub fn enter_failing(&mut self, failure: &Failure) {
        // The other phases send one request at a time as it is.
        if matches!(self.phase, Phase::Running | Phase::Leftovers | Phase::Control) {
            self.phase = Phase::Failing;
        }
        if self.evidence.streak.lasted >= NOTICEABLE && !std::mem::replace(&mut self.has_told_of_outage, true) {
            tracing::warn!("every request fails ({}); waiting to see whether that passes", failure.summary());
        }
    }

    /// Time for which the process was suspended is no time that the server was away.
    pub fn woke_up(&mut self) {
        self.failing_since = None;
    }
}
