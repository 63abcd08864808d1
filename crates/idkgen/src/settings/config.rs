//! What a config holds. docs/configuration.md lists its keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use idkgen_abstain::things::TwinSettings;
use idkgen_abstain::{PhraseLists, Phrases, Thresholds};
use idkgen_client::{Auth, CapField, Limits, Prices, Reasoning};
use idkgen_data::read::{ColumnNames, ReadOptions};
use idkgen_data::select::Rule;
use serde::{Deserialize, Serialize};

use crate::settings::flags::{DEFAULT_CACHE, MAX_REPLIES};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub writer: Writer,
    pub prompts: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub endpoint: EndpointConfig,
    pub headers: BTreeMap<String, String>,
    pub body: serde_json::Map<String, serde_json::Value>,
    pub sampling: Sampling,
    pub limits: Limits,
    pub prices: BTreeMap<String, Prices>,
    pub models: BTreeMap<String, ModelConfig>,
    pub selection: Selection,
    pub votes: Thresholds,
    pub twins: TwinSettings,
    pub phrases: PhraseLists,
    pub columns: ColumnNames,
    /// For messages.
    #[serde(skip)]
    pub name: String,
    /// The folders of the config files beside which the prompt set is looked for.
    #[serde(skip)]
    pub prompts_near: Vec<PathBuf>,
    /// Each file's `phrases`, since a list may add to the one before it.
    #[serde(skip)]
    pub phrase_layers: Vec<PhraseLayer>,
}

pub struct PhraseLayer {
    pub file: String,
    pub lists: PhraseLists,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Writer {
    #[default]
    Model,
    Template,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EndpointConfig {
    pub base_url: Option<String>,
    pub model: Option<String>,
    pub api_key_env: Option<String>,
    pub auth: Auth,
}

/// What belongs to one model, and so goes with its name. What is left out comes from the built-in `openai` config.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    pub reasoning: Option<Reasoning>,
    pub cap_field: Option<CapField>,
    pub cache_breakpoint: Option<bool>,
    pub body: serde_json::Map<String, serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    pub temperature: f64,
    pub top_p: Option<f64>,
    pub seed: Option<i64>,
    pub max_tokens: Option<u32>,
    /// For each question.
    pub replies: usize,
}

impl Default for Sampling {
    fn default() -> Self {
        // Warm enough that two answers differ. It is part of every cache key.
        Self { temperature: 0.8, top_p: None, seed: None, max_tokens: None, replies: 2 }
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    pub rule: Rule,
    /// By default 1 under `balanced`, and otherwise 0.
    pub answerable: Option<f64>,
    pub max_answer_words: Option<usize>,
    pub image_template: Option<String>,
}

impl Config {
    pub(super) fn check(&self) -> Result<()> {
        let each_price =
            |prices: &Prices| [Some(prices.input), prices.cached_input, prices.cache_write, Some(prices.output)];
        let prices = self.prices.values().flat_map(each_price).flatten();
        let ranges = [
            ("temperature", self.sampling.temperature, 0.0, 2.0),
            ("top_p", self.sampling.top_p.unwrap_or(1.0), 0.0, 1.0),
            ("answerable", self.selection.answerable.unwrap_or(0.0), 0.0, 1e6),
            ("clear_share", self.votes.clear_share, 0.0, 1.0),
            ("plain_share", self.votes.plain_share, 0.0, 1.0),
            ("likely_share", self.votes.likely_share, 0.0, 1.0),
            ("absent_share", self.votes.absent_share, 0.0, 1.0),
            ("scattered_share", self.votes.scattered_share, 0.0, 1.0),
            ("near_share", self.twins.near_share.unwrap_or(0.0), 0.0, 1.0),
            ("replies", self.sampling.replies as f64, 1.0, MAX_REPLIES as f64),
            ("patience", self.limits.patience, 0.0, 1e7),
            ("max_cost", self.limits.max_cost.unwrap_or(0.0), 0.0, 1e9),
            ("max_tokens", self.sampling.max_tokens.unwrap_or(1).into(), 1.0, 1e7),
            ("attempts", self.limits.attempts.into(), 1.0, 100.0),
            ("rpm", self.limits.rpm.unwrap_or(1) as f64, 1.0, 1e15),
            ("tpm", self.limits.tpm.unwrap_or(1) as f64, 1.0, 1e15),
            ("concurrency", self.limits.concurrency.unwrap_or(1) as f64, 1.0, 1e9),
        ];
        for (key, value, low, high) in ranges.into_iter().chain(prices.map(|price| ("a price", price, 0.0, 1e9))) {
            ensure!((low..=high).contains(&value), "{key} is {value}; give a number from {low} to {high}");
        }
        let bodies = || self.models.values().map(|model| &model.body).chain([&self.body]);
        if let Some(key) = ["model", "messages", "n", "stream", "max_tokens", "max_completion_tokens"]
            .iter()
            .find(|key| bodies().any(|body| body.contains_key(**key)))
        {
            bail!(
                "[body] cannot set `{key}`, which idkgen sets itself; the model is under [endpoint], and max_tokens under [sampling]"
            );
        }
        Ok(())
    }

    pub fn phrases(&self) -> Result<Phrases> {
        let lay_over =
            |phrases: Phrases, layer: &PhraseLayer| phrases.with(&layer.lists).with_context(|| layer.file.clone());
        self.phrase_layers.iter().try_fold(Phrases::english(), lay_over)
    }

    pub fn read_options(&self, image_template: Option<&str>) -> Result<ReadOptions> {
        let template = image_template.or(self.selection.image_template.as_deref());
        Ok(ReadOptions {
            columns: self.columns.clone(),
            image_template: template.map(str::parse).transpose()?,
            other_columns: Vec::new(),
        })
    }

    pub fn cache_folder(&self, flag: Option<&Path>) -> PathBuf {
        flag.or(self.cache.as_deref()).unwrap_or(Path::new(DEFAULT_CACHE)).into()
    }
}
