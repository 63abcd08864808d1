//! A request, and what is kept of it while it is out.

use std::time::Instant;

use super::queue::SlotId;
use super::survey::Known;
use crate::policy::Route;
use crate::wire::Shape;

pub struct Request {
    pub sent: Sent,
    pub body: Vec<u8>,
}

/// When the next request may be built.
pub enum Turn {
    Now,
    At(Instant),
    AfterReply,
}

/// What a request is for.
pub(super) enum Purpose {
    Rows(Vec<SlotId>),
    Control(Known),
    ImageCheck(SlotId),
}

/// What is kept of a request while it is out.
pub struct Sent {
    pub(super) purpose: Purpose,
    pub shape: Shape,
    pub(super) route: Route,
    /// US dollars.
    pub(super) reserved: f64,
    /// An earlier session sent it, so `shape` is a guess.
    pub(super) is_adopted: bool,
}

impl Sent {
    pub(super) fn slots(&self) -> &[SlotId] {
        if let Purpose::Rows(slots) = &self.purpose { slots } else { &[] }
    }
}
