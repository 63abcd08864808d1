//! A request body, in the dialect that this server has been seen to accept.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use super::{Failure, pack};
use crate::cost::Size;
use crate::prompt::rough_tokens;
use crate::{Model, Prompt, Result};

/// A starting guess, which the first reply's `usage` corrects.
const IMAGE_TOKENS: f64 = 800.0;

/// Fields that the server has refused. Nothing here is part of the cache key.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    refused: BTreeSet<&'static str>,
}

pub struct Request {
    pub body: Vec<u8>,
    pub size: Size,
    /// How many choices it asks for.
    pub n: u32,
    /// The optional fields in it, any of which a server may refuse.
    pub fields: Vec<&'static str>,
}

impl Dialect {
    /// `pack` is the number of rows in the prompt, if it is packed. `position` offsets the seed.
    pub fn request(
        &self,
        model: &Model,
        prompt: &Prompt,
        replies: u32,
        pack: Option<usize>,
        position: usize,
    ) -> Result<Request> {
        let mut body = Body(Vec::with_capacity(prompt.prefix.json.len() + prompt.text.len() + 256));
        body.raw("{\"model\":")
            .value(&model.name)
            .raw(",\"messages\":[")
            .raw(&prompt.prefix.json)
            .raw("{\"role\":\"user\",\"content\":");
        match &prompt.image {
            Some(image) => body
                .raw("[{\"type\":\"image_url\",\"image_url\":{\"url\":\"")
                .raw(&image.data_url()?)
                .raw("\"}},")
                .value(&json!({"type": "text", "text": prompt.text}))
                .raw("]"),
            None => body.value(&prompt.text),
        };
        body.raw("}]");

        let n = if pack.is_some() || self.refused.contains("n") { 1 } else { replies };
        let cap = pack.map_or(u64::from(model.max_tokens), |rows| pack::token_cap(rows, replies, model.max_tokens));
        let mut fields = Vec::new();
        let mut offer = |name: &'static str, key: &str, value: Option<serde_json::Value>| {
            let value = value.filter(|_| !self.refused.contains(name) && !model.body.contains_key(key));
            value.map(|value| (body.field(key, &value), fields.push(name))).is_some()
        };
        offer("n", "n", (n > 1).then(|| n.into()));
        // Ollama ignores the newer name without a word, so the older one goes first.
        let _ = offer("max_tokens", "max_tokens", Some(cap.into()))
            || offer("max_completion_tokens", "max_completion_tokens", Some(cap.into()));
        offer("temperature", "temperature", model.temperature.map(Into::into));
        offer("top_p", "top_p", model.top_p.map(Into::into));
        offer("seed", "seed", model.seed.map(|base| base.saturating_add(position as i64).into()));
        offer("logprobs", "logprobs", model.logprobs.then_some(true.into()));
        if let Some(rows) = pack {
            let _ = offer("json_schema", "response_format", Some(pack::schema(rows, replies)))
                || offer("json_object", "response_format", Some(json!({"type": "json_object"})));
        }
        for (key, value) in &model.body {
            body.field(key, value);
        }
        body.raw("}");

        let image = if prompt.image.is_some() { IMAGE_TOKENS } else { 0.0 };
        let size = Size {
            rough_prompt: prompt.prefix.tokens + rough_tokens(&prompt.text) + image,
            max_completion: cap * u64::from(n),
        };
        Ok(Request { body: body.0, size, n, fields })
    }

    /// If the failure blames one of these fields, leaves it out from now on, and returns what to tell the user.
    pub fn learn(&mut self, sent: &[&'static str], failure: &Failure) -> Option<Option<String>> {
        let field = failure.blamed_field(sent)?;
        Some(self.refuse(field).then(|| {
            let change = match field {
                "n" => "asking for one reply a request",
                "max_tokens" => "sending max_completion_tokens in its place",
                "json_schema" => "asking for a JSON object without a schema",
                "json_object" => "asking for JSON in the prompt alone",
                _ => "leaving it out, so the server's default applies",
            };
            format!("the server refuses `{field}`; {change} ({})", failure.message)
        }))
    }

    /// Whether this is news.
    pub fn refuse(&mut self, field: &'static str) -> bool {
        self.refused.insert(field)
    }
}

/// Written by hand so that the long prefix is copied, not encoded again for every request.
struct Body(Vec<u8>);

impl Body {
    fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    fn value(&mut self, value: &impl Serialize) -> &mut Self {
        serde_json::to_writer(&mut self.0, value).expect("JSON values and strings always encode");
        self
    }

    fn field(&mut self, key: &str, value: &impl Serialize) {
        self.raw(",").value(&key).raw(":").value(value);
    }
}
