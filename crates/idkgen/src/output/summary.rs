//! What a subcommand hands back to `main`.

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

    pub fn failed(error: anyhow::Error) -> Self {
        Self { stop: Some(error), ..Self::new(Value::Object(Default::default()), String::new()) }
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
