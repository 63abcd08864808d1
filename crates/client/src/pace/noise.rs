//! Refusals that come however slowly requests go, as from an overloaded provider. Slowing down for them would never end.

use std::time::{Duration, Instant};

use super::history::{History, Run};

/// Rates are compared once this many more requests have been accepted, and this long has passed.
const STEP: u64 = 30;
const STEP_TIME: Duration = Duration::from_secs(1);

/// The rate's fall since it last rose.
#[derive(Clone, Copy)]
struct Slide {
    /// As a logarithm.
    depth: f64,
    /// Where it began.
    accepted: u64,
    refusals: u64,
    /// At its last step.
    rate: f64,
    accepted_by_step: u64,
    stepped_at: Instant,
}

#[derive(Default)]
pub struct Noise {
    share: f64,
    slide: Option<Slide>,
}

impl Noise {
    pub fn share(&self) -> f64 {
        self.share
    }

    pub fn accepted(&mut self) {
        // It fades, and so is measured again now and then.
        self.share = if self.share > 0.002 { self.share * 0.9998 } else { 0.0 };
    }

    /// Chance gives no long runs, so the cuts before one were for a real limit.
    pub fn see(&mut self, run: &Run) {
        if run.length >= 7 {
            self.slide = None;
        }
    }

    /// Whether it accounts for the refusals up to that of this request.
    pub fn explains(&self, history: &History, number: u64) -> bool {
        let is_usual = |count: usize| {
            let expected = self.share * count as f64;
            history.refused_up_to(number, count) as f64 <= expected + 3.0 * expected.sqrt() + 1.0
        };
        self.share > 0.0 && is_usual(12) && is_usual(100)
    }

    /// A real limit is found in a cut or two, and then refusals are rare. So if many small cuts have nearly halved the
    /// rate, the refusals do not depend on it.
    pub fn is_shown_by(&mut self, rate: f64, history: &History, now: Instant) -> bool {
        let (accepted, refusals) = (history.issued - history.refusals, history.refusals);
        let fresh = Slide { depth: 0.0, accepted, refusals, rate, accepted_by_step: accepted, stepped_at: now };
        let slide = *self.slide.get_or_insert(fresh);
        if accepted < slide.accepted_by_step + STEP || now < slide.stepped_at + STEP_TIME {
            return false;
        }
        let depth = slide.depth + (rate / slide.rate).max(0.88).ln();
        self.slide = Some(if depth < 0.0 {
            Slide { depth, rate, accepted_by_step: accepted, stepped_at: now, ..slide }
        } else {
            fresh
        });
        let refused = (refusals - slide.refusals) as f64;
        let share = refused / (refused + (accepted - slide.accepted) as f64);
        if depth > 0.6f64.ln() || share > 0.35 {
            return false;
        }
        tracing::debug!("{:.0}% of requests are refused at any rate", share * 100.0);
        (self.share, self.slide) = (share, None);
        true
    }
}
