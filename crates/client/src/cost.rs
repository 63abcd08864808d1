//! Tokens and dollars: estimated before a request, and counted after it.

use serde::{Deserialize, Serialize};

/// Batch APIs charge this share of the online price.
pub(crate) const BATCH_DISCOUNT: f64 = 0.5;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    /// Prompt tokens.
    pub input: f64,
    /// Prompt tokens that hit the provider's prompt cache. As `input` if `None`.
    pub cached_input: Option<f64>,
    /// Completion tokens.
    pub output: f64,
}

impl Prices {
    pub(crate) fn of(&self, usage: Usage) -> f64 {
        let cached = usage.cached_tokens.min(usage.prompt_tokens);
        let input = (usage.prompt_tokens - cached) as f64 * self.input
            + cached as f64 * self.cached_input.unwrap_or(self.input);
        (input + usage.completion_tokens as f64 * self.output) / 1e6
    }
}

/// Tokens as the server counted them.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Usage {
    /// Cached ones included.
    pub prompt_tokens: u64,
    /// Read from the provider's prompt cache.
    pub cached_tokens: u64,
    /// Reasoning included.
    pub completion_tokens: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.prompt_tokens += other.prompt_tokens;
        self.cached_tokens += other.cached_tokens;
        self.completion_tokens += other.completion_tokens;
    }
}

/// What the rows that the cache lacks will take, if no reply is rejected.
#[derive(Clone, Debug, Default, Serialize)]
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
    /// In US dollars, with no discount for cached prompts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost_usd: Option<f64>,
    /// At the `rpm` and `tpm` ceilings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
}

/// A request's size before it is sent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    /// By `rough_tokens`.
    pub rough_prompt: f64,
    pub max_completion: u64,
}

/// Learns how the server's token count relates to ours.
#[derive(Default)]
pub(crate) struct Meter {
    rough: f64,
    counted: f64,
    highest_ratio: Option<f64>,
}

impl Meter {
    pub fn learn(&mut self, size: Size, usage: Usage) {
        // A count far below ours is a cut prompt or a placeholder, and says nothing about the charge.
        let ratio = (usage.prompt_tokens as f64 / size.rough_prompt).clamp(0.5, 100.0);
        self.rough = self.rough * 0.98 + size.rough_prompt;
        self.counted = self.counted * 0.98 + size.rough_prompt * ratio;
        self.highest_ratio = Some(self.highest_ratio.map_or(ratio, |highest| highest.max(ratio)));
    }

    pub fn likely(&self, size: Size) -> Usage {
        Self::scaled(size, if self.rough > 0.0 { self.counted / self.rough } else { 1.0 })
    }

    /// What to set aside so that a spending cap holds.
    pub fn at_most(&self, size: Size) -> Usage {
        Self::scaled(size, self.highest_ratio.map_or(1.5, |ratio| ratio * 1.05))
    }

    fn scaled(size: Size, ratio: f64) -> Usage {
        Usage {
            prompt_tokens: (size.rough_prompt * ratio).round() as u64,
            cached_tokens: 0,
            completion_tokens: size.max_completion,
        }
    }
}
