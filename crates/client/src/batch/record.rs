//! The batches that are out. Each step is written down before it is taken, so a kill at any point can be made good.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Endpoint, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Open {
    /// Unique, so that an upload whose id was never seen can be found again.
    pub file_name: String,
    pub origin: String,
    pub custom_ids: Vec<String>,
    pub prompt_tokens: u64,
    pub file_id: Option<String>,
    pub batch_id: Option<String>,
}

pub struct Record {
    path: PathBuf,
    pub open: Vec<Open>,
}

impl Record {
    pub fn load(cache: &Path) -> Result<Self> {
        let path = cache.join("batches.json");
        let open = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        let open = open.map_err(|error| {
            Error::Cache(format!("{}: the record of open batches cannot be read ({error}). Download their results from the provider, load them with `batch import`, then remove this file", path.display()))
        })?;
        Ok(Self { path, open })
    }

    pub fn save(&self) -> Result<()> {
        crate::cache::write_json(&self.path, &self.open).map_err(|error| {
            Error::Cache(format!("cannot write {}: {error}; free some space and run again", self.path.display()))
        })
    }

    pub fn check_origin(&self, endpoint: &Endpoint) -> Result<()> {
        match self.open.iter().find(|open| open.origin != endpoint.origin()) {
            Some(open) => Err(Error::Setup(format!(
                "this cache has batches open at {}; use that endpoint to collect or cancel them first",
                open.origin
            ))),
            None => Ok(()),
        }
    }
}
