//! What the handlers share.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use crate::batch_store::Batches;
use crate::{Action, Seen, Settings, billing, quota, writer};

/// Decides a request's fate from its number and content. With `None`, the settings do.
pub(crate) type Script = Box<dyn FnMut(usize, &Seen) -> Option<Action> + Send>;

/// All that the simulator knows.
pub struct State {
    /// A test may change these while it runs.
    pub settings: Settings,
    /// Every request, in order.
    pub log: Vec<Seen>,
    /// The Batch API's files and batches.
    pub batches: Batches,
    pub(crate) script: Option<Script>,
    pub(crate) started: Instant,
    pub(crate) random: fastrand::Rng,
    pub(crate) allowances: [quota::Allowance; 2],
    pub(crate) prompt_cache: billing::PromptCache,
    pub(crate) writer: writer::Writer,
    pub(crate) in_flight: usize,
    pub(crate) slots: Option<Arc<tokio::sync::Semaphore>>,
}

#[derive(Clone)]
pub(crate) struct Shared(pub Arc<Mutex<State>>);

impl Shared {
    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}
