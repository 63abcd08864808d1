use crate::{Prompt, Reply, Result};

/// A list of prompts, and the judge of their replies.
pub trait Job: Sync {
    /// How many rows there are. Rows with the same prompt share one request.
    fn rows(&self) -> usize;

    /// Called once for every row before anything is sent, and again when the row is asked.
    fn prompt(&self, row: usize) -> Result<Prompt>;

    /// Sees every reply ever bought for the row, oldest first, and keeps what it wants of them.
    /// Called at the start, from several threads if much is cached, and again after each new reply.
    fn review(&self, row: usize, replies: &[Reply]) -> Review;

    /// The last message of a packed request. `items` are labels (`q1`, `q2`, ...) with their prompts' text.
    /// With `None`, a plain English wording is used.
    fn packed_text(&self, _items: &[(String, String)], _replies: u32) -> Option<Result<String>> {
        None
    }
}

/// What a job makes of a row's replies.
#[derive(Debug, Default)]
pub struct Review {
    /// How many more replies the row needs. With 0 it is done.
    pub missing: u32,
    /// The position of each reply that is of no use, and why.
    pub rejected: Vec<(usize, &'static str)>,
}
