//! The provider's quotas, faults and habits.

use serde::Deserialize;

/// How the provider behaves. It can be changed while it runs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Each is a bucket that holds one second's worth. Tokens are charged on arrival as prompt + n x cap.
    pub rpm: Option<f64>,
    /// The limit on tokens a minute.
    pub tpm: Option<f64>,
    /// Count the limits in fixed windows of this many seconds instead.
    pub window: Option<f64>,
    /// Send the limits in OpenAI's headers.
    pub headers: bool,
    /// The median in seconds, and the sigma of its log-normal spread.
    pub latency: f64,
    /// The spread of the latency's logarithm.
    pub sigma: f64,
    /// Serve this many at once and queue the rest, as a local server does.
    pub slots: Option<usize>,
    /// The share of requests that meet one of `FAULTS`, and the share refused at any speed.
    pub faults: f64,
    /// The share of requests that are refused at random, within the quota.
    pub random_refusals: f64,
    /// Gives one reply, however many are asked for.
    pub ignore_n: bool,
    /// Give one prompt the same reply every time.
    pub greedy: bool,
    /// Answer as if no image had been sent, as servers do for a text model.
    pub drop_images: bool,
    /// Makes it a model that reasons before it replies.
    pub reasoning: Option<Reasoning>,
    /// Requests a minute that one `prompt_cache_key` takes before the rest miss the prompt cache.
    pub cache_key_rpm: Option<usize>,
    /// The `model` of a reply, in place of `sim-1`.
    pub served_name: Option<String>,
    /// For all that is random.
    pub seed: u64,
    /// Keep each request's body and headers in the log.
    pub keep_bodies: bool,
    /// How the Batch API behaves.
    pub batch: BatchSettings,
}

/// How the Batch API behaves.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BatchSettings {
    /// Until a batch ends.
    pub seconds: f64,
    /// This many batches expire with half of their lines done.
    pub expiries: u32,
    /// Prompt tokens that may be queued at once.
    pub queue_tokens: Option<u64>,
    /// Between making a batch and saying so, which is when a kill does most harm.
    pub create_delay: f64,
}

/// A model that reasons before each reply.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reasoning {
    /// What the reasoning takes, for each reply.
    pub tokens: u64,
    /// The request field that turns it off, if one does.
    pub switch: Option<String>,
    /// What happens when that passes the cap.
    pub overrun: Overrun,
}

/// What happens when the reasoning is longer than the token cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Overrun {
    /// A 200 with no content.
    #[default]
    Empty,
    /// A 400, billed all the same.
    Error,
    /// A 200 whose content is the start of the reasoning, with no tag.
    Untagged,
    /// Nothing: it is outside the cap, and only `total_tokens` counts it.
    Uncapped,
}
