//! Whether a reply takes its stance. Each stance needs positive evidence: nothing passes for want of a fault.

mod absence;
mod doubt;
mod naming;
mod sides;

pub use absence::{invented_absence, no_denial};
pub use doubt::{doubts, states_guess};
pub use naming::{non_answer_guess, unsupported_guess, wrong_answer};
