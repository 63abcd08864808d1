//! What a failure is a sign of. The status alone is not enough: an empty account is a 429 at one provider, a 402 at
//! another and a 400 at a third. Wording that is not here is left to the evidence of other requests.

use std::time::Duration;

use super::Stop;
use crate::wire::{ErrorReply, Failure, Flaw};

/// A wait longer than this is a daily cap by another name.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// Too fast.
    Throttled,
    /// OpenAI's words for an empty account, and Alibaba's for too many tokens in a minute.
    ThrottledOrNoCredit,
    /// Too many tokens are waiting in batches.
    QueueFull,
    /// The server is down or loading, which is never a row's fault.
    Unreachable,
    /// An error page or a broken connection.
    Broken,
    TimedOut,
    /// Billed, with no text to use.
    Unusable,
    CutOff,
    Thinking,
    Filtered,
    TooLarge,
    /// A 403, which may be about the key or about one row.
    Forbidden,
    /// A refusal in no known words. It may be about the row, the settings or the account.
    Refused,
    Fatal(Stop),
}

impl Trouble {
    /// `prompt` is the row's own text. Servers quote it, so a sign that is in it says nothing.
    pub fn of(failure: &Failure, prompt: &str) -> Self {
        match failure {
            Failure::Answered(reply) => match Self::of_reply(reply, &prompt.to_lowercase()) {
                Self::Throttled if reply.wait.is_some_and(|wait| wait > LONGEST_WAIT) => Self::Fatal(Stop::DailyCap),
                trouble => trouble,
            },
            Failure::Unreachable(_) => Self::Unreachable,
            Failure::Certificate(_) => Self::Fatal(Stop::Certificate),
            Failure::Handshake(_) => Self::Fatal(Stop::BadUrl),
            Failure::Broken(_) | Failure::NotRun => Self::Broken,
            Failure::TimedOut(_) => Self::TimedOut,
            Failure::Unusable(Flaw::Filtered) => Self::Filtered,
            Failure::Unusable(Flaw::CutOff) => Self::CutOff,
            Failure::Unusable(Flaw::Thinking) => Self::Thinking,
            Failure::Unusable(_) => Self::Unusable,
        }
    }

    fn of_reply(reply: &ErrorReply, prompt: &str) -> Self {
        let body = reply.body.to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| body.contains(sign) && !prompt.contains(sign));
        let is_json = body.trim_start().starts_with(['{', '[']);
        match reply.status {
            300..400 => Self::Fatal(Stop::BadUrl),
            402 if says(&["in_flight_budget"]) => Self::Throttled,
            402 => Self::Fatal(Stop::NoCredit),
            _ if says(NO_CREDIT) => Self::Fatal(Stop::NoCredit),
            429 | 200 if says(&["insufficient_quota"]) => Self::ThrottledOrNoCredit,
            _ if says(&["insufficient_quota"]) => Self::Fatal(Stop::NoCredit),
            400 | 429 if says(&["token_limit_exceeded", "enqueued token"]) => Self::QueueFull,
            413 => Self::TooLarge,
            _ if says(&["request too large"]) => Self::TooLarge,
            // The word "quota" decides nothing: Gemini uses it for limits that reset in a minute.
            429 if says(DAILY_CAP) => Self::Fatal(Stop::DailyCap),
            429 => Self::Throttled,
            401 | 407 => Self::Fatal(Stop::BadKey),
            _ if is_json && says(FILTERED) => Self::Filtered,
            // A firewall's page is no word on the key.
            403 if is_json || body.is_empty() => Self::Forbidden,
            400 if says(&["output limit was reached"]) => Self::Thinking,
            400 if says(&["max_tokens", "max_completion_tokens"])
                && says(&["too large", "at most", "must be less"]) =>
            {
                Self::TooLarge
            }
            _ if says(CONTEXT_IS_FULL) => Self::TooLarge,
            400 if says(BAD_KEY) => Self::Fatal(Stop::BadKey),
            400 | 404 if says(BAD_MODEL) => Self::Fatal(Stop::BadModel),
            404 if is_json && says(&["model", "endpoints found"]) => Self::Fatal(Stop::BadModel),
            404 | 405 => Self::Fatal(Stop::BadUrl),
            503 if says(&["loading model"]) => Self::Unreachable,
            200 if says(&["rate_limit", "rate limit"]) => Self::Throttled,
            408 | 409 | 425 | 498 | 499 => Self::Broken,
            400..500 => Self::Refused,
            _ => Self::Broken,
        }
    }
}

/// Whether the model may have worked on a request that failed, and so may have been paid for.
pub fn may_be_billed(failure: &Failure, trouble: Trouble) -> bool {
    match failure {
        Failure::TimedOut(_) | Failure::Broken(_) | Failure::Unusable(_) => true,
        // A 200 with an error in it broke off after generation had begun. The rest are timeouts on the way.
        Failure::Answered(reply) if trouble == Trouble::Broken => {
            reply.came_as_success || matches!(reply.status, 408 | 504 | 524)
        }
        _ => trouble == Trouble::Thinking,
    }
}

const NO_CREDIT: &[&str] = &[
    // OpenAI
    "credit_balance_exhausted",
    "spend_limit_",
    "usage_limit_exceeded",
    "billing_hard_limit",
    // Anthropic
    "credit balance is too low",
    "specified api usage limits",
    "specified workspace api usage limits",
    // Groq
    "blocked_api_access",
    // OpenRouter
    "key limit exceeded",
    // Alibaba
    "arrearage",
    "freetieronly",
    // LiteLLM
    "budget_exceeded",
];
const DAILY_CAP: &[&str] = &["per day", "(tpd)", "(rpd)", "per-day", "perday"];
const FILTERED: &[&str] = &[
    "content_filter",
    "responsibleaipolicyviolation",
    "moderation",
    "flagged",
    "content_policy",
    "data_inspection_failed",
];
const CONTEXT_IS_FULL: &[&str] = &[
    "context_length",
    "context length",
    "context size",
    "context_size",
    "context window",
    "prompt is too long",
    "maximum model length",
    "string_above_max_length",
];
const BAD_KEY: &[&str] = &["api key not valid", "api_key_invalid", "invalid_api_key", "valid api key"];
const BAD_MODEL: &[&str] = &[
    "model_not_found",
    "deploymentnotfound",
    "model not exist",
    "not a valid model",
    "invalid model",
    "model_decommissioned",
];
