//! The usable text in a reply. No field is required, and none has a closed set of values.

use serde::Deserialize;
use serde_json::Value;

use super::{Failure, Flaw, Response};
use crate::Usage;

/// What came of a request.
#[derive(Debug)]
pub struct Outcome {
    /// A failure may be billed too.
    pub usage: Option<Usage>,
    pub result: Result<Completion, Failure>,
}

#[derive(Debug)]
pub struct Completion {
    /// The server's id for it, if any.
    pub id: String,
    pub model: String,
    /// At least one.
    pub choices: Vec<Choice>,
    /// How many choices came, usable or not.
    pub received: usize,
}

#[derive(Debug)]
pub struct Choice {
    pub text: String,
    pub confidence: Option<f64>,
    pub is_cut_off: bool,
}

/// Whether text that reached the token cap is of use.
#[derive(Clone, Copy, PartialEq)]
pub enum CutText {
    Useless,
    /// Unless reasoning had used up the room.
    Usable,
    /// It is a pack, whose whole entries are good in any case.
    UsableInPart,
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
    reasoning: Value,
    reasoning_content: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawUsage {
    prompt_tokens: Value,
    completion_tokens: Value,
    total_tokens: Value,
    prompt_tokens_details: Option<PromptDetails>,
    completion_tokens_details: Option<CompletionDetails>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PromptDetails {
    cached_tokens: Value,
    cache_write_tokens: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CompletionDetails {
    reasoning_tokens: Value,
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self { usage: None, result: Err(failure) }
    }
}

impl Outcome {
    pub fn read(response: &Response, cut_text: CutText) -> Self {
        let Ok(body) = serde_json::from_str::<Body>(&response.body) else { return Failure::of(response).into() };
        let counts = body.usage.unwrap_or_default();
        let usage = counts.usage();
        if !(200..300).contains(&response.status) || !body.error.is_null() {
            return Self { usage, result: Err(Failure::of(response)) };
        }
        let raw = body.choices.unwrap_or_default();
        let (received, mut choices, mut flaw) = (raw.len(), Vec::new(), Flaw::NoText);
        for choice in raw {
            match choice.read(cut_text, counts.shows_reasoning()) {
                Ok(choice) => choices.push(choice),
                Err(found) => flaw = found,
            }
        }
        let text = |value: Value| if let Value::String(text) = value { text } else { String::new() };
        let result = match choices.is_empty() {
            true => Err(Failure::Unusable(flaw)),
            false => Ok(Completion { id: text(body.id), model: text(body.model), choices, received }),
        };
        Self { usage, result }
    }
}

impl RawUsage {
    fn usage(&self) -> Option<Usage> {
        let details = self.prompt_tokens_details.as_ref();
        let usage = Usage {
            prompt_tokens: count(&self.prompt_tokens),
            cached_tokens: details.map_or(0, |details| count(&details.cached_tokens)),
            cache_write_tokens: details.map_or(0, |details| count(&details.cache_write_tokens)),
            completion_tokens: count(&self.completion_tokens) + self.only_in_total(),
            hidden_reasoning_tokens: self.only_in_total(),
        };
        (usage.prompt_tokens > 0).then_some(usage)
    }

    /// Gemini and xAI bill for reasoning that they count nowhere else.
    fn only_in_total(&self) -> u64 {
        count(&self.total_tokens).saturating_sub(count(&self.prompt_tokens) + count(&self.completion_tokens))
    }

    fn shows_reasoning(&self) -> bool {
        let stated = self.completion_tokens_details.as_ref().map_or(0, |details| count(&details.reasoning_tokens));
        stated + self.only_in_total() > 0
    }
}

fn count(value: &Value) -> u64 {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).map_or(0, |count| count.min(1e12) as u64)
}

impl RawChoice {
    fn read(self, cut_text: CutText, usage_shows_reasoning: bool) -> Result<Choice, Flaw> {
        let message = self.message.unwrap_or_default();
        let has_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        let finish = self.finish_reason.as_str().unwrap_or_default().to_ascii_lowercase();
        if finish.starts_with("content_filter") || finish == "safety" || has_text(&message.refusal) {
            return Err(Flaw::Filtered);
        }
        if matches!(&*finish, "error" | "abort" | "insufficient_system_resource") || !self.error.is_null() {
            return Err(Flaw::BrokeOff(finish));
        }
        let content = match message.content {
            Value::String(text) => text,
            Value::Array(parts) => {
                parts.iter().filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str()).collect()
            }
            _ => String::new(),
        };
        // A chat template may open the block itself, so that only its end shows. One in mid-line may be a stray token,
        // so that text is handed on whole.
        let ends_block =
            |(thought, text): &(&str, &str)| thought.contains("<think>") || text.is_empty() || text.starts_with('\n');
        let (thought, text) = content.rsplit_once("</think>").filter(ends_block).unwrap_or(("", &content));
        let text = text.trim();
        let is_answer = !text.is_empty() && !text.contains("<think>");
        let has_reasoned = usage_shows_reasoning
            || text.contains("</think>")
            || has_text(&message.reasoning)
            || has_text(&message.reasoning_content)
            || !thought.trim_start().trim_start_matches("<think>").trim().is_empty();
        let is_cut_off = matches!(&*finish, "length" | "max_tokens");
        if is_cut_off && (!is_answer || has_reasoned && cut_text != CutText::UsableInPart) {
            Err(Flaw::Thinking)
        } else if is_cut_off && cut_text == CutText::Useless {
            Err(Flaw::CutOff)
        } else if !is_answer {
            Err(Flaw::NoText)
        } else {
            Ok(Choice { text: text.into(), confidence: confidence(&self.logprobs), is_cut_off })
        }
    }
}

/// The geometric mean of the tokens' probabilities, so that a long reply is not doubted for its length.
fn confidence(logprobs: &Value) -> Option<f64> {
    let tokens: Vec<f64> =
        logprobs["content"].as_array()?.iter().filter_map(|token| token["logprob"].as_f64()).collect();
    (!tokens.is_empty()).then(|| (tokens.iter().sum::<f64>() / tokens.len() as f64).exp().min(1.0))
}
