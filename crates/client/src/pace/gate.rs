use std::time::{Duration, Instant};

/// Timers wake late. Lateness up to this much is made up for, so that it does not add up.
const CATCH_UP: Duration = Duration::from_millis(50);
/// Whatever a header says, look again this often.
const LONGEST_GAP: f64 = 120.0;

/// Spaces requests evenly at a rate that may change at any moment, which governor's cannot.
#[derive(Default)]
pub struct Gate {
    /// Weight a second. With none, the gate is open.
    pub rate: Option<f64>,
    last: Option<Passed>,
}

#[derive(Clone, Copy)]
struct Passed {
    at: Instant,
    weight: f64,
}

impl Gate {
    pub fn due(&self) -> Option<Instant> {
        let Passed { at, weight } = self.last?;
        Some(at + Duration::from_secs_f64((weight / self.rate?).min(LONGEST_GAP)))
    }

    pub fn pass(&mut self, weight: f64, now: Instant) {
        let at = match self.due() {
            Some(due) if now < due + CATCH_UP => due,
            Some(_) if self.rate.is_some_and(|rate| weight / rate < CATCH_UP.as_secs_f64() / 2.0) => now - CATCH_UP,
            _ => now,
        };
        self.last = Some(Passed { at, weight });
    }
}
