//! What a subcommand hands back to `main`.

use idkgen_client::Progress;
use serde_json::Value;

use crate::terminal::advice;

pub struct Done {
    /// For `--json`.
    pub summary: Value,
    /// For a person.
    pub text: String,
    pub incomplete: bool,
    /// Why it ended early. The summary is still printed, since money may have been spent.
    pub stop: Option<anyhow::Error>,
}

impl Done {
    pub fn new(summary: Value, text: String) -> Self {
        Self { summary, text, incomplete: false, stop: None }
    }

    pub fn stopped(mut summary: Value, text: String, stop: anyhow::Error) -> Self {
        summary["stopped"] = advice::on_error(&stop).into();
        Self { stop: Some(stop), ..Self::new(summary, text) }
    }
}

/// Adds the keys of one object to another.
pub fn merge(mut summary: Value, more: Value) -> Value {
    if let (Some(summary), Value::Object(more)) = (summary.as_object_mut(), more) {
        summary.extend(more);
    }
    summary
}

pub fn spend(progress: &Progress) -> String {
    let Progress { requests, cache_hits, usage, .. } = progress;
    let mut text = format!(
        "{requests} requests, {cache_hits} questions from the cache, {} prompt and {} completion tokens",
        usage.prompt_tokens, usage.completion_tokens
    );
    if let Some(cost) = progress.cost_usd {
        text += &format!(", ${cost:.4}");
    }
    if let Some(unsure) = progress.possibly_billed_usd.filter(|&unsure| unsure > 0.0) {
        text += &format!(", of which ${unsure:.4} is an estimate for requests that gave no count of tokens");
    }
    text + "."
}
