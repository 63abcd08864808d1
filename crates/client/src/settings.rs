use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Prices;

/// The model and how it is sampled. `name`, `temperature`, `top_p`, `seed` and `body` are part of the cache key.
#[derive(Clone, Debug, Default, Serialize)]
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
    /// Ask for log-probabilities, and record a confidence.
    pub logprobs: bool,
    /// Keep a reply that reached the cap. By default it is dropped and asked again.
    pub keep_cut_off: bool,
    /// With none, costs are not known.
    pub prices: Option<Prices>,
}

/// Ceilings and patience. The pace below the ceilings is learned from the server.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Requests a minute, retries included.
    pub rpm: Option<u64>,
    /// Tokens a minute, counting each prompt and the cap on its replies.
    pub tpm: Option<u64>,
    /// Requests in flight.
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
