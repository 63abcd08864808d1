//! The config file. docs/configuration.md lists its keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use idkgen_abstain::{PhraseLists, Phrases, Thresholds};
use idkgen_client::{Auth, CapField, Limits, Prices, Reasoning};
use idkgen_data::read::{self, ColumnNames, ReadOptions};
use idkgen_data::select::Rule;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::builtin;
use crate::flags::{ConfigFlags, DEFAULT_CACHE};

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
    pub phrases: PhraseLists,
    pub columns: ColumnNames,
    /// For messages.
    #[serde(skip)]
    pub name: String,
    /// What its paths are relative to. `None` for a built-in one.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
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
}

impl Default for Sampling {
    fn default() -> Self {
        // Warm enough that two answers differ. It is part of every cache key.
        Self { temperature: 0.8, top_p: None, seed: None, max_tokens: None }
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    pub rule: Rule,
    pub answerable: f64,
    pub max_answer_words: Option<usize>,
    pub image_template: Option<String>,
}

impl Config {
    pub fn load(flags: &ConfigFlags) -> Result<Self> {
        let mut config = match &flags.config {
            Some(name) => Self::named(name)?,
            None => Self { name: "the default config".into(), ..Self::default() },
        };
        let mut columns = ColumnNames::default();
        for mapping in &flags.column {
            let (field, name) =
                mapping.split_once('=').with_context(|| format!("--column {mapping:?}: write FIELD=NAME"))?;
            columns.add(field, name).with_context(|| format!("--column {mapping:?}"))?;
        }
        config.columns.override_with(columns);
        Ok(config)
    }

    pub fn named(name: &Path) -> Result<Self> {
        let shown = name.display().to_string();
        let built_in = builtin::text(&builtin::CONFIGS, &format!("{shown}.toml"));
        let text = match built_in {
            Some(text) => text.into(),
            None if name.exists() => read::read_text(name)?,
            None => bail!("there is no config {shown}; give a file, or one of: {}", builtin::names(&builtin::CONFIGS)),
        };
        let folder = built_in.is_none().then(|| name.parent().unwrap_or(Path::new("")).into());
        let config = Self { name: shown.clone(), folder, ..parse_toml(&text, &shown)? };
        config.check().with_context(|| shown)?;
        Ok(config)
    }

    fn check(&self) -> Result<()> {
        let each_price =
            |prices: &Prices| [Some(prices.input), prices.cached_input, prices.cache_write, Some(prices.output)];
        let prices = self.prices.values().flat_map(each_price).flatten();
        let ranges = [
            ("temperature", self.sampling.temperature, 0.0, 2.0),
            ("top_p", self.sampling.top_p.unwrap_or(1.0), 0.0, 1.0),
            ("answerable", self.selection.answerable, 0.0, 1e6),
            ("clear_share", self.votes.clear_share, 0.0, 1.0),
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
        Phrases::english().with(&self.phrases).with_context(|| self.name.clone())
    }

    pub fn read_options(&self, image_template: Option<&str>) -> Result<ReadOptions> {
        let template = image_template.or(self.selection.image_template.as_deref());
        Ok(ReadOptions { columns: self.columns.clone(), image_template: template.map(str::parse).transpose()? })
    }

    pub fn cache_folder(&self, flag: Option<&Path>) -> PathBuf {
        let own = || Some(self.folder.as_deref()?.join(self.cache.as_ref()?));
        flag.map(PathBuf::from).or_else(own).unwrap_or_else(|| DEFAULT_CACHE.into())
    }
}

/// The error names the line without quoting it, and shows no value that could be a key pasted there.
pub fn parse_toml<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let line = text.get(..span.start).unwrap_or_default().matches('\n').count() + 1;
        let at_fault = text.get(span).unwrap_or_default().trim_matches(['"', '\'']);
        let could_be_a_key = at_fault.len() >= 16 && at_fault.contains(|c: char| !c.is_ascii_lowercase() && c != '_');
        let message =
            if could_be_a_key { error.message().replace(at_fault, "[hidden]") } else { error.message().into() };
        anyhow!("{file}: line {line}: {}", message.trim())
    })
}
