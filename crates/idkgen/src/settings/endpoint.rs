//! Works out the URL, the model and the key from the flags, the config and the default.
//! A key goes only to the origin that it was configured for.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use idkgen_client::{Auth, Endpoint, Limits, Model, OnCutOff};
use url::Url;

use crate::settings::config::Config;
use crate::settings::flags::EndpointFlags;
use crate::terminal::runtime::block_on;

const MAX_PACK: usize = 256;

pub struct Target {
    url: Url,
    model: Option<String>,
    key_variable: Option<String>,
    auth: Auth,
    headers: BTreeMap<String, String>,
    built_in: Config,
}

impl Target {
    pub fn new(config: &Config, flags: &EndpointFlags) -> Result<Self> {
        let (built_in, own) = (super::built_in_openai()?, &config.endpoint);
        let default = built_in.endpoint.clone();
        let default_url = parse_url(default.base_url.as_deref().unwrap_or_default(), "the default config")?;
        let mut target = Self {
            url: default_url.clone(),
            model: default.model,
            key_variable: default.api_key_env,
            auth: own.auth,
            headers: config.headers.clone(),
            built_in,
        };
        if let Some(url) = &own.base_url {
            target.move_to(parse_url(url, &format!("{}: base_url", config.name))?);
        }
        target.model = own.model.clone().or(target.model);
        target.key_variable = own.api_key_env.clone().or(target.key_variable);

        let from_flag = flags.base_url.as_deref().map(|url| parse_url(url, "--base-url")).transpose()?;
        let stays = from_flag.as_ref().is_some_and(|url| url.origin() == target.url.origin());
        let from_environment = std::env::var("OPENAI_BASE_URL").ok().filter(|url| !url.is_empty());
        if let Some(url) = from_environment.filter(|_| target.url == default_url && !stays) {
            target.follow_environment(parse_url(&url, "OPENAI_BASE_URL")?, config, flags);
        }
        if let Some(url) = from_flag
            && target.move_to(url)
        {
            target.leave_headers_behind(config, "--base-url");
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

    /// `OPENAI_BASE_URL` and `OPENAI_API_KEY` are a pair. A config's own key was meant for OpenAI.
    fn follow_environment(&mut self, url: Url, config: &Config, flags: &EndpointFlags) {
        if std::mem::replace(&mut self.url, url).origin() == self.url.origin() {
            return;
        }
        self.leave_headers_behind(config, "OPENAI_BASE_URL");
        let paired = &self.built_in.endpoint.api_key_env;
        if self.key_variable != *paired && self.key_variable.as_ref().is_some_and(|name| !name.is_empty()) {
            self.key_variable.clone_from(paired);
            if flags.api_key_env.is_none() && flags.base_url.is_none() {
                tracing::warn!(
                    "OPENAI_BASE_URL names another origin, so OPENAI_API_KEY is used and not the config's key; unset it, or give --api-key-env"
                );
            }
        }
    }

    /// Headers may hold keys too, but a config with no URL has tied them to none.
    fn leave_headers_behind(&mut self, config: &Config, cause: &str) {
        if config.endpoint.base_url.is_some() && !std::mem::take(&mut self.headers).is_empty() {
            tracing::warn!("{cause} names another origin, so the config's [headers] are not sent");
        }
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
        Ok(Endpoint::with_headers(self.url.clone(), key.as_deref(), self.auth, headers)?)
    }

    pub fn model(&self, config: &Config, flags: &EndpointFlags, default_max_tokens: u32) -> Result<Model> {
        let Some(name) = self.model.clone() else {
            let served = match if flags.dry_run { Ok(Vec::new()) } else { block_on(self.endpoint()?.models())? } {
                Ok(names) if names.is_empty() => String::new(),
                Ok(names) => format!(
                    ". It serves: {}",
                    names.iter().take(50).map(|name| name.escape_debug().to_string()).collect::<Vec<_>>().join(", ")
                ),
                Err(failure) => format!(". Its list of models could not be had ({})", failure.summary()),
            };
            bail!("no model is named for {}; give --model NAME{served}", self.shown_url());
        };
        let [own, built_in] =
            [config, &self.built_in].map(|config| config.models.get(&name).cloned().unwrap_or_default());
        let chosen_cap = flags.max_tokens.or(config.sampling.max_tokens);
        Ok(Model {
            prices: config.prices.get(&name).or(self.built_in.prices.get(&name)).copied(),
            temperature: Some(config.sampling.temperature),
            top_p: config.sampling.top_p,
            seed: config.sampling.seed,
            body: config.body.clone().into_iter().chain(own.body).collect(),
            max_tokens: chosen_cap.unwrap_or(default_max_tokens),
            // The default cap holds any good reply, so one that passes it may be thinking aloud. A lower one may not.
            on_cut_off: match chosen_cap {
                Some(cap) if cap < default_max_tokens => OnCutOff::AskAgain,
                _ => OnCutOff::SuspectReasoning,
            },
            cap_field: own.cap_field.or(built_in.cap_field).unwrap_or_default(),
            reasoning: own.reasoning.or(built_in.reasoning).unwrap_or_default(),
            cache_breakpoint: own.cache_breakpoint.or(built_in.cache_breakpoint).unwrap_or_default(),
            ..Model::new(name)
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
