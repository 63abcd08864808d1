//! The provider's `/files` and `/batches`.

use std::time::Duration;

use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::lines::CHAT_PATH;
use crate::cache::BatchRecord;
use crate::pace::retry_delay;
use crate::policy::{Attempt, Evidence, Phase, Policy, Reaction, Retry, Route, Stop, Streak, Tries};
use crate::wire::{Failure, Response, Shape};
use crate::{Endpoint, Error, Result};

/// Time for a request that broke, or that a killed run had on its way, to take effect.
pub const SETTLING: Duration = Duration::from_secs(2);
const AZURE_CHAT_PATH: &str = "/chat/completions";
const CALL_DEADLINE: Duration = Duration::from_secs(120);
const TRANSFER_DEADLINE: Duration = Duration::from_secs(3600);
const MAX_DOWNLOAD: usize = 2 << 30;
/// About a quarter of an hour.
const MOST_IMPORT_CHECKS: u32 = 200;

#[derive(Debug, Deserialize)]
pub struct Batch {
    pub id: String,
    #[serde(default, deserialize_with = "lower_case")]
    pub status: String,
    output_file_id: Option<String>,
    error_file_id: Option<String>,
    #[serde(default)]
    request_counts: Value,
    #[serde(default)]
    errors: Value,
}

#[derive(Deserialize)]
struct Upload {
    id: String,
    status: Option<String>,
}

pub enum Lookup {
    Found(Batch),
    NeverMade,
    /// It was made, and the provider says that there is none.
    Vanished,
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

    /// `None` if the provider does not count.
    pub fn completed(&self) -> Option<usize> {
        self.request_counts["completed"].as_u64().filter(|_| self.finished() > 0).map(|count| count as usize)
    }

    /// Azure sends an empty string for a file that does not exist.
    pub fn result_files(&self) -> impl Iterator<Item = &str> {
        [&self.output_file_id, &self.error_file_id].into_iter().filter_map(Option::as_deref).filter(|id| !id.is_empty())
    }

    pub fn is_output_file(&self, file_id: &str) -> bool {
        self.output_file_id.as_deref() == Some(file_id)
    }

    /// Why the batch as a whole failed, as if its creation had been refused.
    pub fn refusal(&self) -> Option<Failure> {
        let error = self.errors["data"].get(0).cloned().unwrap_or_else(|| json!({"message": "no reason was given"}));
        let response = Response { status: 400, headers: Default::default(), body: json!({"error": error}).to_string() };
        (self.status == "failed").then(|| Failure::of(&response))
    }
}

pub struct Api<'a> {
    endpoint: &'a Endpoint,
    policy: Policy,
}

impl<'a> Api<'a> {
    pub fn new(endpoint: &'a Endpoint, policy: Policy) -> Self {
        Self { endpoint, policy }
    }

    pub fn origin(&self) -> String {
        self.endpoint.origin()
    }

    /// The `url` of each line. Azure's current guide has `/v1` here, but not in the batch's `endpoint`.
    pub fn line_path(&self) -> &'static str {
        if self.endpoint.is_older_azure() { AZURE_CHAT_PATH } else { CHAT_PATH }
    }

    pub fn reaction(&self, failure: &Failure, tries: Tries, waited: Duration) -> Reaction {
        let evidence = Evidence { streak: Streak { lasted: waited, ..Streak::default() }, ..Evidence::default() };
        let attempt = Attempt { route: Route::BatchApi, shape: Shape::default(), prompt: "", tries, evidence };
        self.policy.decide(failure, Phase::Running, &attempt).reaction
    }

    /// For calls that are safe to repeat.
    async fn call(&self, request: impl Fn() -> RequestBuilder, deadline: Duration) -> Result<String> {
        // Counted in waits made, not on the clock, so that a laptop's sleep does not use it up.
        let mut waited = Duration::ZERO;
        loop {
            let failure = match self.endpoint.send(request(), deadline, MAX_DOWNLOAD).await.and_then(Response::text) {
                Ok(body) => return Ok(body),
                Err(failure) => failure,
            };
            match self.reaction(&failure, Tries::default(), waited) {
                Reaction::Retry(Retry::AfterPause(pause)) => {
                    tracing::debug!("trying again after: {}", failure.summary());
                    tokio::time::sleep(pause).await;
                    waited += pause;
                }
                Reaction::Stop(reason) => return Err(stop(reason, failure)),
                _ => return Err(stop(Stop::BatchRefused, failure)),
            }
        }
    }

    async fn json<T: DeserializeOwned>(&self, request: impl Fn() -> RequestBuilder, deadline: Duration) -> Result<T> {
        let body = self.call(request, deadline).await?;
        serde_json::from_str(&body).map_err(|error| stop(Stop::BatchRefused, Failure::Broken(error.into())))
    }

    pub async fn upload(&self, name: &str, content: Vec<u8>) -> Result<String> {
        let content = bytes::Bytes::from(content);
        let request = || {
            let file = Part::stream_with_length(content.clone(), content.len() as u64).file_name(name.to_owned());
            let form = Form::new().text("purpose", "batch").part("file", file);
            self.endpoint.request(Method::POST, &["files"]).multipart(form)
        };
        let mut file: Upload = self.json(request, TRANSFER_DEADLINE).await?;
        // Azure imports a file before a batch may use it.
        for checks in 1..MOST_IMPORT_CHECKS {
            if !self.endpoint.is_azure() || !matches!(file.status.as_deref(), Some("pending" | "running")) {
                break;
            }
            tokio::time::sleep(retry_delay(checks, None)).await;
            file = self.json(|| self.endpoint.request(Method::GET, &["files", &file.id]), CALL_DEADLINE).await?;
        }
        Ok(file.id)
    }

    /// The inner error is a refusal, after which there is surely no batch. A request that broke may have made one, so
    /// it is never repeated without a look.
    pub async fn create(&self, file_id: &str) -> Result<std::result::Result<Batch, Failure>> {
        let path = if self.endpoint.is_azure() { AZURE_CHAT_PATH } else { CHAT_PATH };
        let body = json!({"input_file_id": file_id, "endpoint": path, "completion_window": "24h"}).to_string();
        let mut waited = Duration::ZERO;
        loop {
            let request = self.endpoint.request(Method::POST, &["batches"]).header("content-type", "application/json");
            let response = self.endpoint.send(request.body(body.clone()), CALL_DEADLINE, MAX_DOWNLOAD).await;
            let failure = match response.and_then(Response::json) {
                Ok(batch) => return Ok(Ok(batch)),
                Err(failure) => failure,
            };
            let pause = match self.reaction(&failure, Tries::default(), waited) {
                Reaction::Retry(Retry::AfterPause(pause)) => pause.max(SETTLING),
                Reaction::Stop(Stop::Down) => return Err(stop(Stop::Down, failure)),
                _ => return Ok(Err(failure)),
            };
            tokio::time::sleep(pause).await;
            waited += pause;
            if let Some(batch) = self.batch_of_file(file_id).await? {
                return Ok(Ok(batch));
            }
        }
    }

    /// By its id or, if that was never recorded, by its file.
    pub async fn look_up(&self, record: &BatchRecord) -> Result<Lookup> {
        match (&record.batch_id, &record.file_id) {
            (Some(id), _) => {
                let batch = self.json(|| self.endpoint.request(Method::GET, &["batches", id]), CALL_DEADLINE).await;
                Ok(unless_gone(batch)?.map_or(Lookup::Vanished, Lookup::Found))
            }
            (None, Some(file_id)) => Ok(self.batch_of_file(file_id).await?.map_or(Lookup::NeverMade, Lookup::Found)),
            (None, None) => Ok(Lookup::NeverMade),
        }
    }

    async fn batch_of_file(&self, file_id: &str) -> Result<Option<Batch>> {
        let found = self.find("batches", |batch| batch["input_file_id"] == file_id).await?;
        let batch = found.map(serde_json::from_value).transpose();
        batch.map_err(|error| stop(Stop::BatchRefused, Failure::Broken(error.into())))
    }

    async fn find(&self, list: &str, is_wanted: impl Fn(&Value) -> bool) -> Result<Option<Value>> {
        let mut after = None::<String>;
        loop {
            let page: Value = self.json(|| self.endpoint.page(list, after.as_deref()), CALL_DEADLINE).await?;
            let items = page["data"].as_array().map_or(&[][..], Vec::as_slice);
            let last = items.last().and_then(|item| item["id"].as_str()).map(String::from);
            match items.iter().find(|item| is_wanted(item)) {
                None if page["has_more"] == true && last.is_some() && last != after => after = last,
                found => return Ok(found.cloned()),
            }
        }
    }

    pub async fn cancel(&self, id: &str) -> Result<Batch> {
        self.json(|| self.endpoint.request(Method::POST, &["batches", id, "cancel"]), CALL_DEADLINE).await
    }

    /// `None` if the provider no longer has it.
    pub async fn download(&self, file_id: &str) -> Result<Option<String>> {
        let request = || self.endpoint.request(Method::GET, &["files", file_id, "content"]);
        unless_gone(self.call(request, TRANSFER_DEADLINE).await)
    }

    pub async fn delete_upload(&self, record: &BatchRecord) {
        if let Some(id) = &record.file_id {
            return self.delete(id).await;
        }
        let found = self.find("files", |file| file["filename"] == *record.file_name).await.unwrap_or_default();
        if let Some(id) = found.as_ref().and_then(|file| file["id"].as_str()) {
            self.delete(id).await;
        }
    }

    /// A file that is left behind costs storage but no replies, so a failure is only logged.
    pub async fn delete(&self, file_id: &str) {
        let deleted = self.call(|| self.endpoint.request(Method::DELETE, &["files", file_id]), CALL_DEADLINE).await;
        if let Err(Error::Server { failure, .. }) = unless_gone(deleted) {
            tracing::warn!("could not delete the file {file_id} at the provider: {}", failure.summary());
        }
    }
}

fn stop(reason: Stop, failure: Failure) -> Error {
    Error::Server { reason, failure: failure.into() }
}

/// `None` for the API's own 404. A gateway's page says nothing about the file or the batch.
fn unless_gone<T>(result: Result<T>) -> Result<Option<T>> {
    let is_gone = |failure: &Failure| {
        failure.reply().is_some_and(|reply| reply.status == 404 && !reply.body.trim_start().starts_with('<'))
    };
    match result {
        Err(Error::Server { failure, .. }) if is_gone(&failure) => Ok(None),
        result => result.map(Some),
    }
}

fn lower_case<'de, D: serde::Deserializer<'de>>(parser: D) -> std::result::Result<String, D::Error> {
    String::deserialize(parser).map(|status| status.to_lowercase())
}
