//! Looking at a cache's open batches, cancelling them, and giving up on one.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::api::{Api, Lookup};
use crate::cache::BatchRecord;
use crate::policy::Policy;
use crate::{Archive, BatchError, Cache, Endpoint, Limits, Model, Result};

/// Someone is waiting at a terminal.
const PATIENCE_SECONDS: f64 = 10.0;

/// A batch whose results are not in the cache yet.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct BatchStatus {
    /// The provider's id. `None` if the run stopped before it was known.
    pub id: Option<String>,
    /// What [`forget_batch`] takes: the id or, with none, the name of its file.
    pub name: String,
    /// Where it was sent.
    pub origin: String,
    /// How far it has come.
    pub status: BatchState,
    /// Its lines.
    pub requests: usize,
    /// Lines that have succeeded or failed.
    pub finished: u64,
}

/// What is known of a batch.
#[derive(Debug, PartialEq)]
pub enum BatchState {
    /// In the provider's own word.
    Reported(String),
    /// The run stopped before the provider had it.
    NotCreated,
    /// The provider does not know it.
    Missing,
    /// The provider was not asked.
    Unknown,
}

impl fmt::Display for BatchState {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Reported(word) => word,
            Self::NotCreated => "not created",
            Self::Missing => "missing",
            Self::Unknown => "unknown",
        })
    }
}

impl Serialize for BatchState {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Look,
    Cancel,
}

/// Lists the open batches of the cache in this folder, which may be in use. Those sent to `endpoint` are looked up there.
pub async fn batch_status(cache: &Path, endpoint: Option<&Endpoint>) -> Result<Vec<BatchStatus>> {
    visit(Archive::open(cache)?.open_batches()?, endpoint, Visit::Look).await
}

/// Asks the provider to stop those that were sent to it. What they finished is collected by the next run.
pub async fn cancel_batches(cache: &Path, endpoint: &Endpoint) -> Result<Vec<BatchStatus>> {
    let open = Archive::open(cache)?.open_batches()?;
    match open.first() {
        Some(first) if open.iter().all(|batch| batch.origin != endpoint.origin()) => {
            Err(BatchError::Elsewhere { id: first.name().into(), origin: first.origin.clone() }.into())
        }
        _ => visit(open, Some(endpoint), Visit::Cancel).await,
    }
}

/// Stops waiting for a batch, so that its rows are asked for again. Nothing is done at the provider, and should the
/// results turn up, [`import_batch`](crate::import_batch) still takes them. Returns the number of its lines.
pub fn forget_batch(cache: &mut Cache, name: &str) -> Result<usize> {
    let found = cache.open_batches()?.into_iter().find(|batch| batch.name() == name);
    let batch = found.ok_or_else(|| BatchError::NotOpen(name.into()))?;
    cache.save_batch(&batch.as_closed())?;
    Ok(batch.custom_ids.len())
}

async fn visit(open: Vec<BatchRecord>, endpoint: Option<&Endpoint>, visit: Visit) -> Result<Vec<BatchStatus>> {
    let policy = Policy::new(&Model::new(""), &Limits { patience: PATIENCE_SECONDS, ..Limits::default() });
    let mut all = Vec::new();
    for record in open {
        let mut status = BatchStatus {
            id: record.batch_id.clone(),
            name: record.name().into(),
            origin: record.origin.clone(),
            status: BatchState::Unknown,
            requests: record.custom_ids.len(),
            finished: 0,
        };
        if let Some(endpoint) = endpoint.filter(|endpoint| endpoint.origin() == record.origin) {
            let api = Api::new(endpoint, policy);
            match api.look_up(&record).await? {
                Lookup::Found(mut batch) => {
                    if visit == Visit::Cancel && batch.can_be_cancelled() {
                        batch = api.cancel(&batch.id).await?;
                    }
                    (status.finished, status.id, status.status) =
                        (batch.finished(), Some(batch.id), BatchState::Reported(batch.status));
                }
                Lookup::NeverMade => status.status = BatchState::NotCreated,
                Lookup::Vanished => status.status = BatchState::Missing,
            }
        }
        all.push(status);
    }
    Ok(all)
}
