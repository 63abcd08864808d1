//! What the pacer needs to know about a request when it lands.

use std::time::Instant;

pub struct Ticket {
    pub(super) sent_at: Instant,
    pub(super) number: u64,
    pub(super) tokens: f64,
    /// The stated limit in tokens a second, if requests were being held to it.
    pub(super) pace: Option<f64>,
}
