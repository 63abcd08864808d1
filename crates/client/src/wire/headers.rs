//! Limits and waits as providers spell them. Anything negative, missing or unparsable is unknown.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;
use serde_json::Value;

/// Keeps sums of waits from overflowing.
const YEAR: Duration = Duration::from_secs(365 * 86_400);

/// What the account may use each second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quota {
    pub requests: Option<f64>,
    pub tokens: Option<f64>,
}

impl Quota {
    pub fn read(headers: &HeaderMap) -> Self {
        let lowest = |unit| {
            let limits = headers.keys().filter_map(|name| per_minute(headers, name.as_str(), unit));
            limits.reduce(f64::min).map(|limit| limit / 60.0)
        };
        let positive = |name| number(headers, name).filter(|&limit| limit > 0.0);
        // Together counts by the second. OpenRouter uses the same name for longer windows, with a reset since the epoch.
        let by_second = || {
            positive("x-ratelimit-limit").filter(|_| {
                headers.contains_key("x-tokenlimit-limit")
                    || number(headers, "x-ratelimit-reset").is_some_and(|reset| reset <= 1.0)
            })
        };
        Self {
            requests: lowest("-requests").or_else(by_second),
            tokens: lowest("-tokens").or_else(|| positive("x-tokenlimit-limit")),
        }
    }
}

/// The limit in the header of this name, if it is one. OpenAI's are `x-ratelimit-limit-requests` and
/// `-limit-project-tokens`, LiteLLM puts a scope such as `model_per_key` before `limit`, and Anthropic leaves `limit` out.
fn per_minute(headers: &HeaderMap, name: &str, unit: &str) -> Option<f64> {
    let middle = name.strip_prefix("x-ratelimit")?.strip_suffix(unit)?;
    let (before, after) = middle.split_once("-limit").or(middle.is_empty().then_some(("", "")))?;
    let limit = number(headers, name).filter(|&limit| limit > 0.0)?;
    let sibling = |word| ["x-ratelimit", before, word, after, unit].concat();
    // The same names also carry daily limits. How slowly the used part refills gives that away.
    let used = number(headers, &sibling("-remaining")).map(|remaining| limit - remaining).filter(|&used| used > 0.0);
    let reset = text(headers, &sibling("-reset")).and_then(duration).map(|reset| reset.as_secs_f64());
    // A count that is reset each minute, or a reset rounded up to seconds, would look slow too.
    let is_daily = used.zip(reset).is_some_and(|(used, reset)| {
        let window = reset * limit / used;
        reset > 61.0 && window > 3600.0 || reset > 1.0 && (window / 86_400.0 - 1.0).abs() < 0.02
    });
    (!is_daily).then_some(limit)
}

pub fn wait(headers: &HeaderMap, status: u16) -> Option<Duration> {
    let milliseconds = number(headers, "retry-after-ms").and_then(|ms| Duration::try_from_secs_f64(ms / 1e3).ok());
    let milliseconds = milliseconds.map(|wait| wait.min(YEAR));
    let named = |name| duration(text(headers, name)?);
    milliseconds.or_else(|| named("retry-after")).or_else(|| named("x-ratelimit-reset").filter(|_| status == 429))
}

/// Gemini's `retryDelay`, OpenRouter's copied headers, or a message such as "try again in 4.77s".
pub fn wait_in_body(error: &Value, message: &str) -> Option<Duration> {
    let details = error["details"].as_array().into_iter().flatten().filter_map(|detail| detail["retryDelay"].as_str());
    let copied = error["metadata"]["headers"]["X-RateLimit-Reset"].as_str();
    details.chain(copied).find_map(duration).or_else(|| {
        let message = message.to_lowercase();
        let rest =
            ["try again in ", "retry after ", "retry in "].iter().find_map(|lead| Some(message.split_once(lead)?.1))?;
        let mut words = rest.split(' ').map(|word| word.trim_end_matches(['.', ',']));
        let amount = words.next()?;
        duration(&format!("{amount} {}", words.next().unwrap_or_default())).or_else(|| duration(amount))
    })
}

/// Bare seconds, a moment since the epoch, Go's `4m12.172s`, RFC 3339 or an HTTP date.
fn duration(text: &str) -> Option<Duration> {
    let until = |moment: Timestamp| Duration::try_from(Timestamp::now().duration_until(moment)).unwrap_or_default();
    let found = match text.trim().parse::<f64>() {
        Ok(number) if number > 1e12 => until(Timestamp::from_millisecond(number as i64).ok()?),
        Ok(number) if number > 1e9 => until(Timestamp::from_second(number as i64).ok()?),
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => match text.trim().parse::<SignedDuration>() {
            Ok(span) => span.try_into().ok()?,
            Err(_) => {
                until(text.parse().or_else(|_| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text)).ok()?)
            }
        },
    };
    Some(found.min(YEAR))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn number(headers: &HeaderMap, name: &str) -> Option<f64> {
    text(headers, name)?.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}
