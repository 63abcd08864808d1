//! Sorts every outcome that is not a reply. The status alone is not enough: an empty account is a 429 at one
//! provider, a 402 at another and a 400 at a third.

use std::time::Duration;

use serde_json::Value;

use super::{Response, headers};
use crate::Usage;

/// A wait longer than this is a daily cap by another name.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    // Retry.
    /// Too fast.
    RateLimited,
    /// The server is down or loading, which is no fault of the row's.
    Unreachable,
    /// An error page or a broken connection.
    Transient,
    TimedOut,
    /// Billed, but with no text to use.
    Unusable,
    CutOff,

    // Skip this row.
    Filtered,
    TooLarge,
    /// Refused for a reason that may be the row's own or the settings'.
    BadRequest,

    // Stop the run.
    BadKey,
    BadModel,
    BadUrl,
    NoCredit,
    DailyCap,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: Kind,
    /// On one line and short enough to print.
    pub message: String,
    pub wait: Option<Duration>,
    pub usage: Option<Usage>,
    /// The field that the server named.
    pub param: String,
}

impl Failure {
    pub fn new(kind: Kind, message: String) -> Self {
        Self { kind, message, wait: None, usage: None, param: String::new() }
    }

    pub fn unreachable(cause: String) -> Self {
        let is_permanent = cause.contains("certificate") || cause.contains("corrupt message");
        Self::new(if is_permanent { Kind::BadUrl } else { Kind::Unreachable }, format!("cannot connect: {cause}"))
    }

    pub fn dropped(cause: String) -> Self {
        Self::new(Kind::Transient, format!("the exchange broke: {cause}"))
    }

    pub fn timed_out(deadline: Duration) -> Self {
        Self::new(Kind::TimedOut, format!("no reply within the timeout of {} s", deadline.as_secs_f64()))
    }

    pub fn unusable(message: String) -> Self {
        Self::new(Kind::Unusable, message)
    }

    pub fn of(response: &Response) -> Self {
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        // Gemini wraps the error in an array, and older vLLM puts its fields at the top.
        let body = body.get(0).unwrap_or(&body);
        let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
        let code = error["code"]
            .as_u64()
            .or_else(|| error["code"].as_str()?.parse().ok())
            .filter(|code| (400..600).contains(code));
        let status = match response.status {
            200..300 => code.map_or(200, |code| code as u16),
            status => status,
        };
        let raw = &response.body[..response.body.floor_char_boundary(1 << 14)];
        let text = error["message"].as_str().or(error.as_str()).unwrap_or(raw);
        let wait = headers::wait(&response.headers).or_else(|| headers::wait_in_body(error, text));
        let kind = match sort(status, &raw.to_lowercase()) {
            Kind::RateLimited if wait.is_some_and(|wait| wait > LONGEST_WAIT) => Kind::DailyCap,
            kind => kind,
        };
        let text = match text.trim() {
            _ if (300..400).contains(&status) => "a redirect, which is not followed to another origin".into(),
            "" => "an empty body".into(),
            page if page.starts_with('<') => "an HTML page".into(),
            text => text
                .split(|c: char| c.is_whitespace() || c.is_control())
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join(" "),
        };
        let name = error["code"]
            .as_str()
            .filter(|name| name.len() < 60 && !text.contains(name))
            .map_or(String::new(), |name| format!(" ({})", name.escape_debug()));
        let message = format!("HTTP {}{name}: {}", response.status, &text[..text.floor_char_boundary(400)]);
        Self { kind, message, wait, usage: None, param: error["param"].as_str().unwrap_or_default().into() }
    }

    /// Which of the optional fields that were sent this failure is about.
    pub fn blamed_field(&self, sent: &[&'static str]) -> Option<&'static str> {
        let message = self.message.to_lowercase();
        let words: Vec<_> = message.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let says = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
        // Old llama.cpp sends this as a 500, and OpenRouter a 404 for a format that no upstream has.
        let one_choice =
            says(&["only one completion choice", "multiple candidates", "n_cmpl", "candidatecount", "candidate_count"]);
        let no_upstream = says(&["can handle the requested parameters", "support the requested parameters"]);
        if self.kind != Kind::BadRequest && !one_choice && !no_upstream {
            return None;
        }
        let names = |field: &str| match field {
            "json_schema" | "json_object" => vec!["response_format", "json_schema", "json_object", "schema"],
            "logprobs" => vec!["logprobs", "logprob"],
            "n" => vec!["n"],
            _ => sent.iter().copied().filter(|name| *name == field).collect(),
        };
        let by_param =
            sent.iter().find(|field| names(field).iter().any(|name| self.param.split('.').next() == Some(name)));
        let by_words = || {
            sent.iter()
                .filter_map(|field| Some((words.iter().position(|word| names(field).contains(word))?, field)))
                .min()
                .map(|(_, field)| field)
        };
        let by_wording =
            || sent.iter().rfind(|field| one_choice && **field == "n" || no_upstream && field.starts_with("json"));
        by_param.or_else(by_wording).or_else(by_words).copied()
    }
}

/// `body` is in lower case. The word "quota" decides nothing: Gemini uses it for limits that reset in a minute.
fn sort(status: u16, body: &str) -> Kind {
    let says = |signs: &[&str]| signs.iter().any(|sign| body.contains(sign));
    let is_json = body.trim_start().starts_with(['{', '[']);
    match status {
        300..400 => Kind::BadUrl,
        402 if says(&["in_flight_budget"]) => Kind::RateLimited,
        402 => Kind::NoCredit,
        _ if says(&[
            "insufficient_quota",
            "credit_balance_exhausted",
            "spend_limit_",
            "usage_limit_exceeded",
            "credit balance is too low",
            "billing_hard_limit",
        ]) =>
        {
            Kind::NoCredit
        }
        413 => Kind::TooLarge,
        _ if says(&["request too large"]) => Kind::TooLarge,
        429 if says(&["per day", "(tpd)", "(rpd)", "per-day", "perday"]) => Kind::DailyCap,
        429 => Kind::RateLimited,
        401 | 407 => Kind::BadKey,
        _ if is_json
            && says(&["content_filter", "responsibleaipolicyviolation", "moderation", "flagged", "content_policy"]) =>
        {
            Kind::Filtered
        }
        // A firewall's page may be about one row.
        403 if is_json || body.is_empty() => Kind::BadKey,
        400 if says(&["max_tokens", "max_completion_tokens"]) && says(&["too large", "at most", "must be less"]) => {
            Kind::TooLarge
        }
        _ if says(&[
            "context_length",
            "context length",
            "context size",
            "context_size",
            "context window",
            "prompt is too long",
            "maximum model length",
            "string_above_max_length",
        ]) =>
        {
            Kind::TooLarge
        }
        400 if says(&["api key not valid", "api_key_invalid", "invalid_api_key", "valid api key"]) => Kind::BadKey,
        400 | 404
            if says(&[
                "model_not_found",
                "deploymentnotfound",
                "model not exist",
                "not a valid model",
                "invalid model",
                "model_decommissioned",
            ]) =>
        {
            Kind::BadModel
        }
        404 if is_json && says(&["model", "endpoints found"]) => Kind::BadModel,
        404 | 405 => Kind::BadUrl,
        503 if says(&["loading model"]) => Kind::Unreachable,
        200 if says(&["rate_limit", "rate limit"]) => Kind::RateLimited,
        408 | 409 | 425 | 498 | 499 => Kind::Transient,
        400..500 => Kind::BadRequest,
        _ => Kind::Transient,
    }
}
