//! Works out the URL, the model and the key from the flags, the config and the default.
//! A key goes only to the origin that it was configured for.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use idkgen_client::{Auth, Endpoint, Limits, Model};
use url::Url;

use crate::config::Config;
use crate::drive::block_on;
use crate::flags::EndpointFlags;

const MAX_PACK: usize = 256;

pub struct Target {
    url: Url,
    model: Option<String>,
    key_variable: Option<String>,
    auth: Auth,
    headers: BTreeMap<String, String>,
}

impl Target {
    pub fn new(config: &Config, flags: &EndpointFlags) -> Result<Self> {
        let (default, own) = (Config::named(Path::new("openai"))?.endpoint, &config.endpoint);
        let default_url = parse_url(default.base_url.as_deref().unwrap_or_default(), "the default config")?;
        let mut target = Self {
            url: default_url.clone(),
            model: default.model,
            key_variable: default.api_key_env,
            auth: own.auth,
            headers: BTreeMap::new(),
        };
        if let Some(url) = &own.base_url {
            target.move_to(parse_url(url, &format!("{}: base_url", config.name))?);
        }
        target.model = own.model.clone().or(target.model);
        target.key_variable = own.api_key_env.clone().or(target.key_variable);
        target.headers = config.headers.clone();
        if let Some(url) =
            std::env::var("OPENAI_BASE_URL").ok().filter(|url| !url.is_empty() && target.url == default_url)
        {
            target.url = parse_url(&url, "OPENAI_BASE_URL")?;
        }
        if let Some(url) = &flags.base_url {
            // Headers may hold keys too, but a config with no URL has tied them to none.
            if target.move_to(parse_url(url, "--base-url")?)
                && own.base_url.is_some()
                && !std::mem::take(&mut target.headers).is_empty()
            {
                tracing::warn!("--base-url names another origin, so the config's [headers] are not sent");
            }
        }
        target.model = flags.model.clone().or(target.model).filter(|model| !model.is_empty());
        target.key_variable = flags.api_key_env.clone().or(target.key_variable).filter(|name| !name.is_empty());
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(
            target.key_variable.as_deref().is_none_or(is_name),
            "--api-key-env and api_key_env take the name of an environment variable, such as OPENAI_API_KEY, and not the key itself"
        );
        Ok(target)
    }

    /// Returns whether the origin changed.
    fn move_to(&mut self, url: Url) -> bool {
        let moved = url.origin() != self.url.origin();
        if moved {
            (self.model, self.key_variable) = (None, None);
        }
        self.url = url;
        moved
    }

    /// Without any password or query.
    pub fn shown_url(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path().trim_end_matches('/'))
    }

    /// The key is read only here, so that a job that the cache can finish needs none.
    pub fn endpoint(&self) -> Result<Endpoint> {
        ensure!(
            self.url.host_str() != Some("your-resource.invalid"),
            "the azure config has a placeholder URL; give --base-url, --model and --api-key-env, or edit a copy from `idkgen init`"
        );
        let read_key = |name: &String| {
            // Some keys are letters and digits alone, and would pass for a name.
            let shown =
                if name.len() >= 24 && name.contains(char::is_lowercase) || name.len() >= 32 && !name.contains('_') {
                    "the variable that --api-key-env names"
                } else {
                    name
                };
            std::env::var(name).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty()).with_context(|| {
                format!("there is no API key: {shown} is not set. Set it to use {}, or add `--config offline` to `run` to write the answers from templates, with no model", self.shown_url())
            })
        };
        let key = self.key_variable.as_ref().map(read_key).transpose()?;
        let headers = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        Ok(Endpoint::new(self.url.clone(), key.as_deref(), self.auth, headers)?)
    }

    pub fn model(&self, config: &Config, flags: &EndpointFlags, default_max_tokens: u32) -> Result<Model> {
        let Some(name) = self.model.clone() else {
            let served = match if flags.dry_run { Ok(Vec::new()) } else { block_on(self.endpoint()?.models())? } {
                Ok(names) if names.is_empty() => String::new(),
                Ok(names) => format!(
                    ". It serves: {}",
                    names.iter().take(50).map(|name| name.escape_debug().to_string()).collect::<Vec<_>>().join(", ")
                ),
                Err(error) => format!(". Its list of models could not be had ({error})"),
            };
            bail!("no model is named for {}; give --model NAME{served}", self.shown_url());
        };
        // The built-in prices are OpenAI's own.
        let built_in = Config::named(Path::new("openai"))?.prices;
        Ok(Model {
            prices: config.prices.get(&name).or(built_in.get(&name)).copied(),
            name,
            temperature: Some(config.sampling.temperature),
            top_p: config.sampling.top_p,
            seed: config.sampling.seed,
            body: config.body.clone(),
            max_tokens: flags.max_tokens.or(config.sampling.max_tokens).unwrap_or(default_max_tokens),
            ..Model::default()
        })
    }
}

pub fn limits(config: &Config, flags: &EndpointFlags, pack: Option<usize>) -> Result<Limits> {
    let own = &config.limits;
    let limits = Limits {
        rpm: flags.rpm.or(own.rpm),
        tpm: flags.tpm.or(own.tpm),
        concurrency: flags.concurrency.or(own.concurrency),
        timeout: flags.timeout.unwrap_or(own.timeout),
        max_cost: flags.max_cost.or(own.max_cost),
        pack: pack.unwrap_or(own.pack),
        ..own.clone()
    };
    ensure!(
        limits.timeout > 0.0 && limits.timeout <= 1e7,
        "the timeout is {}; give a number of seconds above 0, up to 10,000,000",
        limits.timeout
    );
    ensure!((1..=MAX_PACK).contains(&limits.pack), "pack is {}; give a number from 1 to {MAX_PACK}", limits.pack);
    Ok(limits)
}

fn parse_url(text: &str, source: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.with_context(|| format!("{source} is not an http or https URL; write it as in http://localhost:8000/v1"))
}
