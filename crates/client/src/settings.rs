use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Prices;

/// The model and how it is asked. `name`, `temperature`, `top_p`, `seed` and `body` are part of the cache key.
#[derive(Clone, Debug, Serialize)]
pub struct Model {
    /// As the server knows it.
    pub name: String,
    /// Left to the server if `None`, as are the next two.
    pub temperature: Option<f64>,
    /// The share of probability that is sampled from.
    pub top_p: Option<f64>,
    /// Each request sends this plus the number of replies that its row already has.
    pub seed: Option<i64>,
    /// More fields for every request body. They may hold secrets, so they are not serialised.
    #[serde(skip)]
    pub body: Map<String, Value>,
    /// The cap on one reply. Providers reserve it against the token quota, so keep it small.
    pub max_tokens: u32,
    /// The name under which the cap is sent first. If that is refused, the other is tried.
    pub cap_field: CapField,
    /// What to do with a reply that reaches the cap.
    pub on_cut_off: OnCutOff,
    /// What to do about a model that reasons. If `body` says anything of reasoning, that stands.
    pub reasoning: Reasoning,
    /// Mark the end of each prefix for the provider's prompt cache, as OpenAI's models want from GPT-5.6 on.
    pub cache_breakpoint: bool,
    /// Ask for log-probabilities, and record a confidence.
    pub logprobs: bool,
    /// Make sure, with one more request, that the server does not drop images.
    pub check_images: bool,
    /// With none, costs are not known.
    pub prices: Option<Prices>,
}

impl Model {
    /// The server's own sampling, and a cap of 1,024 tokens.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            temperature: None,
            top_p: None,
            seed: None,
            body: Map::new(),
            max_tokens: 1024,
            cap_field: CapField::default(),
            on_cut_off: OnCutOff::default(),
            reasoning: Reasoning::default(),
            cache_breakpoint: false,
            logprobs: false,
            check_images: true,
            prices: None,
        }
    }
}

/// The two names of the token cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CapField {
    /// The default, since Ollama ignores the other without a word.
    #[default]
    MaxTokens,
    /// OpenAI's reasoning models take only this.
    MaxCompletionTokens,
}

/// What to do with a reply that reaches the token cap with no sign of reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OnCutOff {
    /// Ask again. If the first replies are all cut off, take them for reasoning that has no tags.
    #[default]
    SuspectReasoning,
    /// Ask again, and do no more.
    AskAgain,
    /// Store it, marked by [`Reply::cut_off_at`](crate::Reply::cut_off_at).
    Keep,
}

/// What to do about a model that reasons before it replies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reasoning {
    /// If it uses up the token cap, turn it off. If that cannot be done, raise the cap.
    #[default]
    Auto,
    /// As `Auto`, but ask for none from the first request on.
    Off,
    /// Never turn it off, and raise the cap as it needs.
    Keep,
}

/// Ceilings and patience. The pace below the ceilings is learned from the server.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Requests a minute, retries included.
    pub rpm: Option<u64>,
    /// Tokens a minute, counting each prompt and the cap on its replies.
    pub tpm: Option<u64>,
    /// Requests in flight. It is never above 2,048, or the process's limit on open files, which is left as it is.
    pub concurrency: Option<usize>,
    /// Seconds for one request, from connecting to its last byte.
    pub timeout: f64,
    /// Seconds to wait for a server that has stopped answering.
    pub patience: f64,
    /// Paid requests for a row whose replies keep being rejected.
    pub attempts: u8,
    /// Rows in one request.
    pub pack: usize,
    /// US dollars for this session. Needs prices.
    pub max_cost: Option<f64>,
    /// Prompt tokens that may be queued in batches at once. Learned from refusals if `None`.
    pub batch_queue_tokens: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            rpm: None,
            tpm: None,
            concurrency: None,
            timeout: 120.0,
            patience: 120.0,
            attempts: 4,
            pack: 1,
            max_cost: None,
            batch_queue_tokens: None,
        }
    }
}

impl Limits {
    pub(crate) fn timeout(&self) -> Duration {
        duration(self.timeout)
    }

    pub(crate) fn patience(&self) -> Duration {
        duration(self.patience)
    }
}

/// Whatever the number is, the result can be added to a time.
fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(1e9)).unwrap_or_default()
}
