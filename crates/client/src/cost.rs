//! Tokens and dollars.

use serde::{Deserialize, Serialize};

/// What OpenAI and Anthropic charge for a write to the prompt cache, as a multiple of the input price.
const USUAL_WRITE_PREMIUM: f64 = 1.25;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    /// Prompt tokens.
    pub input: f64,
    /// Prompt tokens that are read from the provider's prompt cache. As `input` if `None`.
    pub cached_input: Option<f64>,
    /// Prompt tokens that the provider reports as written to its prompt cache. 1.25 times `input` if `None`.
    pub cache_write: Option<f64>,
    /// Completion tokens, reasoning included.
    pub output: f64,
}

impl Prices {
    /// The online price in US dollars.
    pub fn of(&self, usage: Usage) -> f64 {
        let read = usage.cached_tokens.min(usage.prompt_tokens);
        let written = usage.cache_write_tokens.min(usage.prompt_tokens - read);
        let plain = usage.prompt_tokens - read - written;
        let micro_dollars = plain as f64 * self.input
            + read as f64 * self.cached_input.unwrap_or(self.input)
            + written as f64 * self.cache_write.unwrap_or(self.input * USUAL_WRITE_PREMIUM)
            + usage.completion_tokens as f64 * self.output;
        micro_dollars / 1e6
    }
}

/// Tokens as the server counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Those read from the prompt cache and written to it are included.
    pub prompt_tokens: u64,
    /// Read from the provider's prompt cache.
    pub cached_tokens: u64,
    /// Written to the provider's prompt cache.
    pub cache_write_tokens: u64,
    /// Reasoning included.
    pub completion_tokens: u64,
    /// Of those, the reasoning that only the server's total showed. A token cap may not hold it.
    pub hidden_reasoning_tokens: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.prompt_tokens = self.prompt_tokens.saturating_add(other.prompt_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.completion_tokens = self.completion_tokens.saturating_add(other.completion_tokens);
        self.hidden_reasoning_tokens = self.hidden_reasoning_tokens.saturating_add(other.hidden_reasoning_tokens);
    }
}

/// What the rows that the cache lacks will take, if no reply is rejected.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Rows in one request.
    pub pack: usize,
    /// Requests to send.
    pub requests: u64,
    /// At four bytes a token.
    pub prompt_tokens: u64,
    /// If every reply reaches its cap.
    pub max_completion_tokens: u64,
    /// The sum of those two, which is what a token quota is charged.
    pub quota_tokens: u64,
    /// In US dollars, if no prompt hits the provider's cache and every reply reaches its cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost_usd: Option<f64>,
    /// The same, if every prefix that has a cache breakpoint is read from the cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost_usd_if_cached: Option<f64>,
    /// At the `rpm` and `tpm` ceilings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
}
