//! `/files` and `/batches`. A batch runs, and is billed, when it is created; its results show after a delay.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use axum::extract::{self, Multipart, Path, Query};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::batch_store::Batch;
use crate::state::Shared;
use crate::{Action, Seen, State, writer};

/// Small, so that clients must follow `has_more`.
const PAGE: usize = 2;

type Reply = Result<Json<Value>, (StatusCode, Json<Value>)>;
type Sim = extract::State<Shared>;

pub(crate) fn routes() -> Router<Shared> {
    Router::new()
        .route(
            "/files",
            post(upload).get(async |shared: Sim, query: Query<BTreeMap<String, String>>| {
                page(shared.lock().batches.files.iter().map(file_object).collect(), &query)
            }),
        )
        .route(
            "/files/{id}",
            get(async |shared: Sim, Path(id): Path<String>| {
                found(shared.lock().batches.files.get_key_value(&id).map(file_object))
            })
            .delete(delete),
        )
        .route(
            "/files/{id}/content",
            get(async |shared: Sim, Path(id): Path<String>| {
                shared.lock().batches.files.get(&id).map(|(_, content)| content.clone()).ok_or(StatusCode::NOT_FOUND)
            }),
        )
        .route(
            "/batches",
            post(create).get(async |shared: Sim, query: Query<BTreeMap<String, String>>| {
                page(shared.lock().batches.all.iter().rev().map(Batch::view).collect(), &query)
            }),
        )
        .route(
            "/batches/{id}",
            get(async |shared: Sim, Path(id): Path<String>| {
                found(shared.lock().batches.find(&id).map(|batch| batch.view()))
            }),
        )
        .route("/batches/{id}/cancel", post(cancel))
}

fn file_object((id, (name, content)): (&String, &(String, String))) -> Value {
    json!({"id": id, "object": "file", "filename": name, "bytes": content.len(), "created_at": 0, "purpose": "batch", "status": "processed"})
}

fn found(object: Option<Value>) -> Reply {
    object.map(Json).ok_or_else(|| {
        (StatusCode::NOT_FOUND, Json(json!({"error": {"message": "No such object", "type": "invalid_request_error"}})))
    })
}

fn page(items: Vec<Value>, query: &BTreeMap<String, String>) -> Json<Value> {
    let start =
        query.get("after").and_then(|after| items.iter().position(|item| item["id"] == **after)).map_or(0, |at| at + 1);
    Json(
        json!({"object": "list", "data": items[start..items.len().min(start + PAGE)], "has_more": start + PAGE < items.len()}),
    )
}

async fn upload(shared: Sim, mut form: Multipart) -> Reply {
    let (mut file, mut purpose) = (None, String::new());
    while let Ok(Some(field)) = form.next_field().await {
        match field.file_name().map(String::from) {
            Some(name) => file = field.text().await.ok().map(|content| (name, content)),
            None => purpose = field.text().await.unwrap_or_default(),
        }
    }
    let batches = &mut shared.lock().batches;
    let id = file
        .filter(|(_, content)| purpose == "batch" && content.len() <= 200_000_000)
        .map(|(name, content)| batches.add_file(&name, content));
    found(id.and_then(|id| batches.files.get_key_value(&id)).map(file_object))
}

async fn delete(shared: Sim, Path(id): Path<String>) -> Reply {
    found(shared.lock().batches.files.remove(&id).map(|_| json!({"id": id, "object": "file", "deleted": true})))
}

async fn cancel(shared: Sim, Path(id): Path<String>) -> Reply {
    found(shared.lock().batches.find(&id).map(|batch| {
        (batch.ended["status"], batch.ends_at) = ("cancelled".into(), Instant::now());
        batch.view()
    }))
}

async fn create(shared: Sim, Json(request): Json<Value>) -> Reply {
    let (view, delay) = {
        let mut state = shared.lock();
        (state.run_batch(&request), state.settings.batch.create_delay)
    };
    tokio::time::sleep(Duration::from_secs_f64(delay)).await;
    found(view)
}

impl State {
    fn run_batch(&mut self, request: &Value) -> Option<Value> {
        let (_, content) = self.batches.files.get(request["input_file_id"].as_str()?)?;
        let lines: Vec<Value> = content.lines().map(|line| serde_json::from_str(line).unwrap_or_default()).collect();
        let tokens: u64 = lines.iter().map(|line| writer::prompt_tokens(&line["body"], &self.settings)).sum();
        let queued: u64 =
            self.batches.all.iter().filter(|batch| Instant::now() < batch.ends_at).map(|batch| batch.tokens).sum();
        let mut ended = json!({
            "id": format!("batch_{}", self.batches.all.len() + 1), "object": "batch", "created_at": 0, "status": "failed",
            "endpoint": request["endpoint"], "input_file_id": request["input_file_id"], "completion_window": request["completion_window"],
        });
        let ids: HashSet<_> = lines
            .iter()
            .filter(|line| line["method"] == "POST" && line["url"] == request["endpoint"])
            .filter_map(|line| line["custom_id"].as_str())
            .collect();
        let error = match self.settings.batch.queue_tokens {
            _ if ids.len() != lines.len() || lines.len() > 50_000 => {
                Some(("invalid_request", "A line is malformed or repeated, or there are too many.".into()))
            }
            Some(limit) if queued + tokens > limit => {
                Some(("token_limit_exceeded", format!("Enqueued token limit reached. Limit: {limit} enqueued tokens.")))
            }
            _ => None,
        };
        let seconds = if error.is_some() { 0.0 } else { self.settings.batch.seconds };
        match error {
            Some((code, message)) => {
                ended["errors"] = json!({"object": "list", "data": [{"code": code, "message": message}]})
            }
            None => self.run_lines(lines, &mut ended),
        }
        self.batches.all.push(Batch { ended, ends_at: Instant::now() + Duration::from_secs_f64(seconds), tokens });
        self.batches.all.last().map(Batch::view)
    }

    fn run_lines(&mut self, mut lines: Vec<Value>, ended: &mut Value) {
        self.random.shuffle(&mut lines);
        let expires = self.settings.batch.expiries > 0;
        self.settings.batch.expiries -= u32::from(expires);
        let (total, mut files) = (lines.len(), [Vec::new(), Vec::new()]);
        for (index, mut line) in lines.into_iter().enumerate() {
            let mut result = json!({"id": format!("batch_req_{index}"), "custom_id": line["custom_id"], "response": null, "error": null});
            if expires && index >= total / 2 {
                result["error"] = json!({"code": "batch_expired", "message": "The batch's window ended first."});
            } else {
                let (status, body) =
                    match self.decide(Seen { body: line["body"].take(), in_batch: true, ..Seen::default() }) {
                        Action::Raw { status, body, .. } => {
                            (status, serde_json::from_str(&body).unwrap_or(Value::Null))
                        }
                        _ => (500, Value::Null),
                    };
                result["response"] = json!({"status_code": status, "request_id": "req", "body": body});
            }
            files[usize::from(result["response"]["status_code"] != 200)].push(format!("{result}\n"));
        }
        ended["status"] = if expires { "expired" } else { "completed" }.into();
        ended["request_counts"] = json!({"total": total, "completed": files[0].len(), "failed": files[1].len()});
        for (key, lines) in ["output_file_id", "error_file_id"].into_iter().zip(files) {
            ended[key] = json!((!lines.is_empty()).then(|| self.batches.add_file("results.jsonl", lines.concat())));
        }
    }
}
