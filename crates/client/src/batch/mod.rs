//! The same loop through files of requests: a provider's Batch API, or `vllm run-batch` with no network.

mod api;
mod driver;
mod lines;
mod record;

use std::path::Path;

use serde::Serialize;

use crate::{Endpoint, Result};
use api::Api;
pub use lines::{Imported, import_batch};
use record::Record;

/// A batch whose results are not in the cache yet.
#[derive(Debug, Serialize)]
pub struct BatchStatus {
    /// The provider's id. `None` if the run stopped before it was known.
    pub id: Option<String>,
    /// Where it was sent.
    pub origin: String,
    /// As the provider says, or `unknown` if it was not asked.
    pub status: String,
    /// Its lines.
    pub requests: usize,
    /// Lines that have succeeded or failed.
    pub finished: u64,
}

/// Lists the open batches of the cache in this folder, which may be in use. Those sent to `endpoint` are looked up there.
pub async fn batch_status(cache: &Path, endpoint: Option<&Endpoint>) -> Result<Vec<BatchStatus>> {
    visit(cache, endpoint, false).await
}

/// Asks the provider to stop them. What they finished is collected by the next run.
pub async fn cancel_batches(cache: &Path, endpoint: &Endpoint) -> Result<Vec<BatchStatus>> {
    Record::load(cache)?.check_origin(endpoint)?;
    visit(cache, Some(endpoint), true).await
}

async fn visit(cache: &Path, endpoint: Option<&Endpoint>, cancel: bool) -> Result<Vec<BatchStatus>> {
    let mut all = Vec::new();
    for open in Record::load(cache)?.open {
        let mut found = None;
        if let Some(endpoint) = endpoint.filter(|endpoint| endpoint.origin() == open.origin) {
            let api = Api::new(endpoint, std::time::Duration::from_secs(10));
            found = api.look_up(&open).await?;
            if let Some(batch) = found.as_ref().filter(|batch| cancel && batch.can_be_cancelled()) {
                found = Some(api.cancel(&batch.id).await?);
            }
        }
        all.push(BatchStatus {
            finished: found.as_ref().map_or(0, api::Batch::finished),
            id: found.as_ref().map(|batch| batch.id.clone()).or(open.batch_id),
            status: found.map_or("unknown".into(), |batch| batch.status),
            origin: open.origin,
            requests: open.custom_ids.len(),
        });
    }
    Ok(all)
}
