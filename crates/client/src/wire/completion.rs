//! The usable text in a reply. No field is required, and none has a closed set of values.

use serde::Deserialize;
use serde_json::Value;

use super::{Failure, Kind, Response};
use crate::Usage;

#[derive(Debug, Default)]
pub struct Completion {
    /// The server's id for it, if any.
    pub id: String,
    pub model: String,
    pub choices: Vec<Choice>,
    /// How many choices came, usable or not.
    pub received: usize,
    pub usage: Option<Usage>,
}

#[derive(Debug)]
pub struct Choice {
    pub text: String,
    pub confidence: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    id: Value,
    model: Value,
    choices: Option<Vec<RawChoice>>,
    usage: Option<RawUsage>,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawChoice {
    message: Option<RawMessage>,
    finish_reason: Value,
    logprobs: Value,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawMessage {
    content: Value,
    refusal: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawUsage {
    prompt_tokens: Value,
    completion_tokens: Value,
    prompt_tokens_details: Value,
}

impl Completion {
    /// At least one usable choice, or the reason why there is none.
    pub fn read(response: &Response, keep_cut_off: bool) -> Result<Self, Failure> {
        let body = match serde_json::from_str::<Body>(&response.body) {
            Ok(body) if (200..300).contains(&response.status) && body.error.is_null() => body,
            _ => return Err(Failure::of(response)),
        };
        let count = |value: &Value| {
            value.as_f64().or_else(|| value.as_str()?.parse().ok()).map_or(0, |count| count.min(1e12) as u64)
        };
        let usage = body.usage.map(|usage| Usage {
            prompt_tokens: count(&usage.prompt_tokens),
            cached_tokens: count(&usage.prompt_tokens_details["cached_tokens"]),
            completion_tokens: count(&usage.completion_tokens),
        });
        let usage = usage.filter(|usage| usage.prompt_tokens > 0);
        let raw = body.choices.unwrap_or_default();
        let (received, mut choices, mut failure) = (raw.len(), Vec::new(), None);
        for choice in raw {
            match choice.read(keep_cut_off) {
                Ok(choice) => choices.push(choice),
                Err(found) => failure = Some(found),
            }
        }
        if choices.is_empty() {
            return Err(Failure {
                usage,
                ..failure.unwrap_or_else(|| Failure::unusable("the reply has no choices".into()))
            });
        }
        let text = |value: Value| if let Value::String(text) = value { text } else { String::new() };
        Ok(Self { id: text(body.id), model: text(body.model), choices, received, usage })
    }
}

impl RawChoice {
    fn read(self, keep_cut_off: bool) -> Result<Choice, Failure> {
        let message = self.message.unwrap_or_default();
        let finish = self.finish_reason.as_str().unwrap_or_default().to_ascii_lowercase();
        if finish.starts_with("content_filter")
            || finish == "safety"
            || message.refusal.as_str().is_some_and(|refusal| !refusal.is_empty())
        {
            return Err(Failure::new(Kind::Filtered, "the provider's content filter or the model refused it".into()));
        }
        if matches!(&*finish, "error" | "abort" | "insufficient_system_resource") || !self.error.is_null() {
            return Err(Failure::unusable(format!("generation broke off (finish_reason {finish:?})")));
        }
        let content = match message.content {
            Value::String(text) => text,
            Value::Array(parts) => {
                parts.iter().filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str()).collect()
            }
            _ => String::new(),
        };
        // A chat template may open the block itself, so that only its end shows.
        let text = content.rsplit("</think>").next().unwrap_or_default().trim();
        let (cut_off, thinking) = (matches!(&*finish, "length" | "max_tokens"), text.contains("<think>"));
        if cut_off && (text.is_empty() || thinking) {
            return Err(Failure::new(Kind::CutOff, "the model's reasoning used the whole token cap".into()));
        }
        if cut_off && !keep_cut_off {
            return Err(Failure::new(Kind::CutOff, "the reply was cut off at the token cap".into()));
        }
        if text.is_empty() || thinking {
            return Err(Failure::unusable("the reply has no text".into()));
        }
        Ok(Choice { text: text.into(), confidence: confidence(&self.logprobs) })
    }
}

/// The geometric mean of the tokens' probabilities, so that a long reply is not doubted for its length.
fn confidence(logprobs: &Value) -> Option<f64> {
    let tokens: Vec<f64> =
        logprobs["content"].as_array()?.iter().filter_map(|token| token["logprob"].as_f64()).collect();
    (!tokens.is_empty()).then(|| (tokens.iter().sum::<f64>() / tokens.len() as f64).exp().min(1.0))
}
