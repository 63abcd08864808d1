//! The log of requests.

use serde::Serialize;
use serde_json::Value;

use crate::writer;

/// One chat request, online or in a batch.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Seen {
    /// Seconds since the server started.
    pub at: f64,
    /// Of its response.
    pub status: u16,
    /// What it was charged against the quota.
    pub tokens: u64,
    /// Whether it was billed and gave usable replies.
    pub paid: bool,
    /// What it added to the bill.
    pub usd: f64,
    /// Requests under way when it came.
    pub in_flight: usize,
    /// Whether it was a line of a batch.
    pub in_batch: bool,
    /// Stands for the last message, so that two requests for one row can be matched.
    pub key: u64,
    /// Kept only with `keep_bodies`.
    #[serde(skip)]
    pub body: Value,
    /// Its path and query.
    #[serde(skip)]
    pub uri: String,
    /// As they came.
    #[serde(skip)]
    pub headers: axum::http::HeaderMap,
}

impl Seen {
    /// The text of the last message in its body.
    pub fn last_message(&self) -> &str {
        writer::last_message(&self.body)
    }
}
