//! The provider's `/files` and `/batches`.

use std::time::{Duration, Instant};

use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::lines::CHAT_PATH;
use super::record::Open;
use crate::session::stop_for;
use crate::wire::{Failure, Kind, Response};
use crate::{Endpoint, Error, Result, retry};

const AZURE_CHAT_PATH: &str = "/chat/completions";
const CALL_DEADLINE: Duration = Duration::from_secs(120);
const TRANSFER_DEADLINE: Duration = Duration::from_secs(3600);
const MAX_DOWNLOAD: usize = 2 << 30;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Batch {
    pub id: String,
    #[serde(deserialize_with = "lower_case")]
    pub status: String,
    pub input_file_id: Option<String>,
    output_file_id: Option<String>,
    error_file_id: Option<String>,
    request_counts: Value,
    errors: Value,
}

impl Batch {
    pub fn is_final(&self) -> bool {
        matches!(&*self.status, "completed" | "failed" | "expired" | "cancelled" | "canceled")
    }

    pub fn can_be_cancelled(&self) -> bool {
        matches!(&*self.status, "validating" | "in_progress")
    }

    pub fn finished(&self) -> u64 {
        ["completed", "failed"].iter().filter_map(|count| self.request_counts[count].as_u64()).sum()
    }

    pub fn completed(&self) -> usize {
        self.request_counts["completed"].as_u64().unwrap_or(0) as usize
    }

    /// Azure sends an empty string for a file that does not exist.
    pub fn result_files(&self) -> impl Iterator<Item = &str> {
        [&self.output_file_id, &self.error_file_id].into_iter().filter_map(Option::as_deref).filter(|id| !id.is_empty())
    }

    /// Why the batch as a whole failed.
    pub fn error(&self) -> Option<String> {
        let first = &self.errors["data"][0];
        (self.status == "failed").then(|| {
            format!(
                "{}: {}",
                first["code"].as_str().unwrap_or("failed"),
                first["message"].as_str().unwrap_or("no reason given").escape_debug()
            )
        })
    }
}

pub struct Api<'a> {
    endpoint: &'a Endpoint,
    patience: Duration,
}

impl<'a> Api<'a> {
    pub fn new(endpoint: &'a Endpoint, patience: Duration) -> Self {
        Self { endpoint, patience }
    }

    /// For calls that are safe to repeat.
    async fn call(
        &self,
        request: impl Fn() -> RequestBuilder,
        deadline: Duration,
    ) -> std::result::Result<String, Failure> {
        // Counted in waits made, not on the clock, so that a laptop's sleep does not use it up.
        let mut waited = Duration::ZERO;
        for tries in 1.. {
            match self.endpoint.send(request(), deadline, MAX_DOWNLOAD).await.and_then(Response::ok) {
                Err(failure) if is_passing(&failure) && waited < self.patience => {
                    tracing::debug!("trying again after: {}", failure.message);
                    let (start, delay) = (Instant::now(), retry::delay(tries, failure.wait));
                    tokio::time::sleep(delay).await;
                    waited += start.elapsed().min(delay);
                }
                outcome => return outcome,
            }
        }
        unreachable!("the loop returns")
    }

    async fn json<T: serde::de::DeserializeOwned>(
        &self,
        doing: &str,
        request: impl Fn() -> RequestBuilder,
        deadline: Duration,
    ) -> Result<T> {
        let body = self.call(request, deadline).await.map_err(|failure| stop(doing, &failure))?;
        serde_json::from_str(&body).map_err(|error| {
            Error::Setup(format!("cannot {doing}: the reply is not what a Batch API sends ({error}); check --base-url"))
        })
    }

    pub async fn upload(&self, name: &str, content: Vec<u8>) -> Result<String> {
        let content = bytes::Bytes::from(content);
        let request = || {
            let file = Part::stream_with_length(content.clone(), content.len() as u64).file_name(name.to_owned());
            self.endpoint
                .request(Method::POST, &["files"])
                .multipart(Form::new().text("purpose", "batch").part("file", file))
        };
        let mut file: Value = self.json("upload the batch file", request, TRANSFER_DEADLINE).await?;
        let id = file["id"]
            .as_str()
            .ok_or_else(|| Error::Setup("the upload got no file id; check that this endpoint has a Batch API".into()))?
            .to_owned();
        // Azure imports a file before a batch may use it.
        for tries in (1..200).take_while(|_| self.endpoint.is_azure()) {
            if !matches!(file["status"].as_str(), Some("pending" | "running")) {
                break;
            }
            tokio::time::sleep(retry::delay(tries, None)).await;
            file = self
                .json("check the uploaded file", || self.endpoint.request(Method::GET, &["files", &id]), CALL_DEADLINE)
                .await?;
        }
        Ok(id)
    }

    /// Never repeated blindly: a request that broke may still have made the batch.
    pub async fn create(&self, file_id: &str) -> std::result::Result<Batch, Failure> {
        let path = if self.endpoint.is_azure() { AZURE_CHAT_PATH } else { CHAT_PATH };
        let body = json!({"input_file_id": file_id, "endpoint": path, "completion_window": "24h"});
        let request = self
            .endpoint
            .request(Method::POST, &["batches"])
            .header("content-type", "application/json")
            .body(body.to_string());
        let batch = self.endpoint.send(request, CALL_DEADLINE, MAX_DOWNLOAD).await?.json()?;
        serde_json::from_value(batch)
            .ok()
            .filter(|batch: &Batch| !batch.id.is_empty())
            .ok_or_else(|| Failure::dropped("the reply names no batch".into()))
    }

    /// By its id or, if that was never recorded, by its file. `None` if it was never made.
    pub async fn look_up(&self, open: &Open) -> Result<Option<Batch>> {
        if let Some(id) = &open.batch_id {
            return self
                .json(
                    "check a batch that batches.json in the cache lists",
                    || self.endpoint.request(Method::GET, &["batches", id]),
                    CALL_DEADLINE,
                )
                .await
                .map(Some);
        }
        let Some(file_id) = &open.file_id else { return Ok(None) };
        let found = self.find("batches", |batch| batch["input_file_id"] == **file_id).await?;
        Ok(found.and_then(|batch| serde_json::from_value(batch).ok()))
    }

    async fn find(&self, list: &str, is_wanted: impl Fn(&Value) -> bool) -> Result<Option<Value>> {
        let mut after = None::<String>;
        loop {
            let page: Value = self
                .json(&format!("list the {list}"), || self.endpoint.page(list, after.as_deref()), CALL_DEADLINE)
                .await?;
            let items = page["data"].as_array().map_or(&[][..], Vec::as_slice);
            let last = items.last().and_then(|item| item["id"].as_str()).map(String::from);
            match items.iter().find(|item| is_wanted(item)) {
                None if page["has_more"] == true && last.is_some() && last != after => after = last,
                found => return Ok(found.cloned()),
            }
        }
    }

    pub async fn cancel(&self, id: &str) -> Result<Batch> {
        self.json("cancel a batch", || self.endpoint.request(Method::POST, &["batches", id, "cancel"]), CALL_DEADLINE)
            .await
    }

    /// `None` if the provider no longer has it.
    pub async fn download(&self, file_id: &str) -> Result<Option<String>> {
        let request = || self.endpoint.request(Method::GET, &["files", file_id, "content"]);
        match self.call(request, TRANSFER_DEADLINE).await {
            Err(failure) if failure.message.starts_with("HTTP 404") && !failure.message.contains("HTML") => Ok(None),
            content => content.map(Some).map_err(|failure| stop("download a batch's results", &failure)),
        }
    }

    /// A file that is left behind costs storage but no replies, so a failure is only logged.
    pub async fn delete_upload(&self, open: &Open) {
        let found = match &open.file_id {
            Some(id) => Some(id.clone()),
            None => self
                .find("files", |file| file["filename"] == *open.file_name)
                .await
                .ok()
                .flatten()
                .and_then(|file| Some(file["id"].as_str()?.into())),
        };
        if let Some(id) = found {
            self.delete(&id).await;
        }
    }

    pub async fn delete(&self, file_id: &str) {
        match self.call(|| self.endpoint.request(Method::DELETE, &["files", file_id]), CALL_DEADLINE).await {
            Err(failure) if failure.kind != Kind::BadUrl => {
                tracing::warn!("could not delete the file {file_id} at the provider: {}", failure.message)
            }
            _ => {}
        }
    }
}

/// The `url` of each line. Azure's current guide has `/v1` here, but not in the batch's `endpoint`.
pub fn line_path(endpoint: &Endpoint) -> &'static str {
    if endpoint.is_older_azure() { AZURE_CHAT_PATH } else { CHAT_PATH }
}

fn lower_case<'de, D: serde::Deserializer<'de>>(parser: D) -> std::result::Result<String, D::Error> {
    String::deserialize(parser).map(|status| status.to_lowercase())
}

pub fn is_passing(failure: &Failure) -> bool {
    matches!(failure.kind, Kind::RateLimited | Kind::Unreachable | Kind::Transient | Kind::TimedOut)
}

pub fn stop(doing: &str, failure: &Failure) -> Error {
    let known = stop_for(failure, "").filter(|_| !matches!(failure.kind, Kind::BadUrl | Kind::BadModel));
    known.unwrap_or_else(|| {
        Error::Setup(format!(
            "cannot {doing} ({}); check that this endpoint has a Batch API, then run the same command again",
            failure.message
        ))
    })
}
