//! The parts of a request that servers differ on. Nothing here is part of the cache key.

use enumset::{EnumSet, EnumSetType, enum_set};

use crate::{Model, Reasoning};

/// A part of a request that can be left out.
#[derive(Debug, EnumSetType)]
pub enum Field {
    Choices,
    MaxTokens,
    MaxCompletionTokens,
    Temperature,
    TopP,
    Seed,
    Logprobs,
    JsonSchema,
    JsonObject,
    PromptCache,
    /// The ways to turn reasoning off, in the order in which they are tried: OpenAI's, DeepSeek's, and vLLM's.
    NoEffort,
    ThinkingDisabled,
    TemplateSwitch,
    /// Goes with a raised cap.
    LowEffort,
}

pub type Fields = EnumSet<Field>;

impl Field {
    pub const OFF_SWITCHES: Fields = enum_set!(Self::NoEffort | Self::ThinkingDisabled | Self::TemplateSwitch);
    pub const OF_REASONING: Fields =
        enum_set!(Self::NoEffort | Self::ThinkingDisabled | Self::TemplateSwitch | Self::LowEffort);

    /// Its key in the body.
    pub fn key(self) -> &'static str {
        match self {
            Self::Choices => "n",
            Self::MaxTokens => "max_tokens",
            Self::MaxCompletionTokens => "max_completion_tokens",
            Self::Temperature => "temperature",
            Self::TopP => "top_p",
            Self::Seed => "seed",
            Self::Logprobs => "logprobs",
            Self::JsonSchema | Self::JsonObject => "response_format",
            Self::PromptCache => "prompt_cache_options",
            Self::NoEffort | Self::LowEffort => "reasoning_effort",
            Self::ThinkingDisabled => "thinking",
            Self::TemplateSwitch => "chat_template_kwargs",
        }
    }

    /// What else a server may call it.
    pub fn other_names(self) -> &'static [&'static str] {
        match self {
            Self::Logprobs => &["logprob"],
            Self::JsonSchema | Self::JsonObject => &["json_schema", "json_object", "schema"],
            Self::PromptCache => &["prompt_cache_breakpoint", "prompt_cache_key"],
            Self::TemplateSwitch => &["enable_thinking"],
            _ => &[],
        }
    }

    /// What a request does without it.
    pub fn instead(self) -> &'static str {
        match self {
            Self::Choices => "asking for one reply a request",
            Self::MaxTokens | Self::MaxCompletionTokens => "sending the cap under its other name, if that is taken",
            Self::JsonSchema => "asking for a JSON object without a schema",
            Self::JsonObject => "asking for JSON in the prompt alone",
            Self::PromptCache => "sending no cache breakpoint, so prompts may cost more",
            _ => "leaving it out, so the server's default applies",
        }
    }
}

/// The steps that are taken when reasoning uses up the token cap, in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thinking {
    #[default]
    AsServed,
    /// By the first switch that has not been dropped.
    Off,
    /// The cap is higher by this many tokens.
    Room(u32),
}

impl Thinking {
    pub const LEAST_ROOM: u32 = 1024;
    pub const MOST_ROOM: u32 = 16 * Self::LEAST_ROOM;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dialect {
    pub dropped: Fields,
    pub thinking: Thinking,
}

impl Dialect {
    pub fn new(model: &Model) -> Self {
        let mut own_keys = Field::OF_REASONING.iter().map(Field::key).chain(["reasoning", "enable_thinking"]);
        match model.reasoning {
            Reasoning::Keep => Self { dropped: Field::OF_REASONING, thinking: Thinking::AsServed },
            _ if own_keys.any(|key| model.body.contains_key(key)) => {
                Self { dropped: Field::OF_REASONING, thinking: Thinking::AsServed }
            }
            Reasoning::Off => Self { dropped: Fields::empty(), thinking: Thinking::Off },
            Reasoning::Auto => Self::default(),
        }
    }

    /// The switch that requests carry.
    pub fn off_switch(&self) -> Option<Field> {
        (Field::OFF_SWITCHES - self.dropped).iter().next().filter(|_| self.thinking == Thinking::Off)
    }

    /// The tokens that are added to the cap. With no switch left, reasoning cannot be off, and needs some.
    pub fn room(&self) -> u32 {
        match self.thinking {
            Thinking::Room(room) => room,
            Thinking::Off if self.off_switch().is_none() => Thinking::LEAST_ROOM,
            _ => 0,
        }
    }
}
