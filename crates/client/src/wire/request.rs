//! A request body, in the dialect that this server has been seen to accept.

use serde::Serialize;
use serde_json::json;

use super::{Dialect, Field, Fields, pack};
use crate::prompt::rough_tokens;
use crate::{CapField, Model, Prompt, Result};

/// A starting guess, which the first reply's `usage` corrects.
const IMAGE_TOKENS: f64 = 800.0;

/// What is to be asked for.
pub struct Order<'a> {
    pub model: &'a Model,
    pub prompt: &'a Prompt,
    /// How many rows the prompt holds. More than one are a pack.
    pub rows: usize,
    /// For each row.
    pub replies: u32,
    /// Is added to the seed.
    pub replies_held: usize,
    /// Tells apart the `prompt_cache_key`s of one prefix.
    pub cache_lane: u64,
}

/// What is kept of a request once its bytes have gone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    pub dialect: Dialect,
    pub fields: Fields,
    pub rows: usize,
    pub choices: u32,
    /// On each choice, whether or not the server would take it.
    pub cap: u64,
    /// By `rough_tokens`, as is the next.
    pub prompt_tokens: f64,
    pub prefix_tokens: f64,
    pub has_image: bool,
}

impl Shape {
    pub fn completion_tokens(&self) -> u64 {
        self.cap * u64::from(self.choices)
    }

    pub fn text_tokens(&self) -> f64 {
        self.prompt_tokens - if self.has_image { IMAGE_TOKENS } else { 0.0 }
    }

    pub fn is_capped(&self) -> bool {
        !self.fields.is_disjoint(Field::MaxTokens | Field::MaxCompletionTokens)
    }
}

impl Order<'_> {
    pub fn shape(&self, dialect: Dialect) -> Shape {
        let Self { model, prompt, rows, replies, .. } = *self;
        let is_pack = rows > 1;
        let caps = match model.cap_field {
            CapField::MaxTokens => [Field::MaxTokens, Field::MaxCompletionTokens],
            CapField::MaxCompletionTokens => [Field::MaxCompletionTokens, Field::MaxTokens],
        };
        let is_allowed = |field: &Field| !dialect.dropped.contains(*field) && !model.body.contains_key(field.key());
        let wanted = [
            (!is_pack && replies > 1).then_some(Field::Choices),
            caps.into_iter().find(is_allowed),
            model.temperature.and(Some(Field::Temperature)),
            model.top_p.and(Some(Field::TopP)),
            model.seed.and(Some(Field::Seed)),
            model.logprobs.then_some(Field::Logprobs),
            [Field::JsonSchema, Field::JsonObject].into_iter().find(is_allowed).filter(|_| is_pack),
            model.cache_breakpoint.then_some(Field::PromptCache),
            dialect.off_switch(),
            (dialect.room() > 0).then_some(Field::LowEffort),
        ];
        let fields: Fields = wanted.into_iter().flatten().filter(is_allowed).collect();
        let cap = if is_pack { pack::token_cap(rows, replies, model.max_tokens) } else { model.max_tokens.into() };
        let image = if prompt.image.is_some() { IMAGE_TOKENS } else { 0.0 };
        Shape {
            dialect,
            fields,
            rows,
            choices: if fields.contains(Field::Choices) { replies } else { 1 },
            cap: cap + u64::from(dialect.room()),
            prompt_tokens: prompt.prefix.tokens + rough_tokens(&prompt.text) + image,
            prefix_tokens: prompt.prefix.tokens,
            has_image: prompt.image.is_some(),
        }
    }

    pub fn body(&self, shape: &Shape) -> Result<Vec<u8>> {
        let Self { model, prompt, .. } = *self;
        let has_breakpoint = shape.fields.contains(Field::PromptCache);
        let prefix = if has_breakpoint { &prompt.prefix.json_with_breakpoint } else { &prompt.prefix.json };
        let mut body = Body(Vec::with_capacity(prefix.len() + prompt.text.len() + 384));
        body.raw(r#"{"model":"#).value(&model.name);
        body.raw(r#","messages":["#).raw(prefix).raw(r#"{"role":"user","content":"#);
        match &prompt.image {
            Some(image) => {
                body.raw(r#"[{"type":"image_url","image_url":{"url":""#).raw(&image.data_url()?).raw(r#""}},"#);
                body.value(&json!({"type": "text", "text": prompt.text})).raw("]")
            }
            None => body.value(&prompt.text),
        };
        body.raw("}]");
        for field in shape.fields {
            self.write_value(body.key(field.key()), field, shape);
        }
        if has_breakpoint && !model.body.contains_key("prompt_cache_key") {
            let prefix = String::from(prompt.prefix.digest);
            body.key("prompt_cache_key").value(&format!("idk-{}-{}", &prefix[..16], self.cache_lane));
        }
        for (key, value) in &model.body {
            body.key(key).value(value);
        }
        body.raw("}");
        Ok(body.0)
    }

    fn write_value(&self, body: &mut Body, field: Field, shape: &Shape) {
        match field {
            Field::Choices => body.value(&shape.choices),
            Field::MaxTokens | Field::MaxCompletionTokens => body.value(&shape.cap),
            Field::Temperature => body.value(&self.model.temperature),
            Field::TopP => body.value(&self.model.top_p),
            Field::Seed => body.value(&self.model.seed.map(|seed| seed.saturating_add(self.replies_held as i64))),
            Field::Logprobs => body.raw("true"),
            Field::JsonSchema => body.value(&pack::schema(self.rows, self.replies)),
            Field::JsonObject => body.raw(r#"{"type":"json_object"}"#),
            // The automatic breakpoint is after the last message, so each row would pay for a write that is never read.
            Field::PromptCache => body.raw(r#"{"mode":"explicit"}"#),
            Field::NoEffort => body.raw(r#""none""#),
            Field::LowEffort => body.raw(r#""low""#),
            Field::ThinkingDisabled => body.raw(r#"{"type":"disabled"}"#),
            Field::TemplateSwitch => body.raw(r#"{"enable_thinking":false}"#),
        };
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

    fn key(&mut self, key: &str) -> &mut Self {
        self.raw(",").value(&key).raw(":")
    }
}
