//! The bill: `gpt-6-luna`'s prices for every model, and its prompt cache as OpenAI's guide describes it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::writer;

/// US dollars a million tokens.
const INPUT: f64 = 0.10;
const CACHE_READ: f64 = 0.01;
const CACHE_WRITE: f64 = 0.125;
const OUTPUT: f64 = 0.50;
const SHORTEST_CACHED: u64 = 1024;

#[derive(Clone, Copy, Default)]
pub struct CacheUse {
    pub read: u64,
    pub written: u64,
}

/// The online price of a reply's `usage`.
pub fn dollars(usage: &Value) -> f64 {
    let count = |value: &Value| value.as_f64().unwrap_or(0.0);
    let (prompt, details) = (count(&usage["prompt_tokens"]), &usage["prompt_tokens_details"]);
    let (read, written) = (count(&details["cached_tokens"]), count(&details["cache_write_tokens"]));
    let output = count(&usage["total_tokens"]) - prompt;
    ((prompt - read - written) * INPUT + read * CACHE_READ + written * CACHE_WRITE + output * OUTPUT) / 1e6
}

struct Breakpoint {
    /// Of the cache key and everything before this point.
    hash: u64,
    tokens: u64,
}

#[derive(Default)]
pub struct PromptCache {
    prefixes: HashSet<u64>,
    /// By cache key: the times of its requests in the last minute.
    traffic: HashMap<String, VecDeque<f64>>,
}

impl PromptCache {
    /// Reads the longest prefix that is held, and writes the rest up to the last breakpoint.
    /// A key that passes `key_rpm` reads nothing, as if its request had gone to another machine.
    pub fn visit(&mut self, body: &Value, now: f64, key_rpm: Option<usize>) -> CacheUse {
        let key = body["prompt_cache_key"].as_str().unwrap_or_default();
        let spills = key_rpm.is_some_and(|most| {
            let recent = self.traffic.entry(key.into()).or_default();
            recent.drain(..recent.partition_point(|&at| at < now - 60.0));
            recent.push_back(now);
            recent.len() > most
        });
        let points = breakpoints(body, key);
        let held = points.iter().rfind(|point| !spills && self.prefixes.contains(&point.hash));
        let read = held.map_or(0, |point| point.tokens);
        self.prefixes.extend(points.iter().map(|point| point.hash));
        CacheUse { read, written: points.last().map_or(0, |point| point.tokens - read) }
    }
}

pub fn has_breakpoint(message: &Value) -> bool {
    message["content"].as_array().into_iter().flatten().any(|part| part.get("prompt_cache_breakpoint").is_some())
}

/// A schema counts as the start of the prompt. Unless the mode is explicit, the last message has a breakpoint too.
fn breakpoints(body: &Value, key: &str) -> Vec<Breakpoint> {
    let messages = body["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let is_implicit = body["prompt_cache_options"]["mode"] != "explicit";
    let (mut hasher, mut tokens, mut points) = (DefaultHasher::new(), writer::schema_tokens(body), Vec::new());
    (key, body["response_format"].to_string()).hash(&mut hasher);
    for (index, message) in messages.iter().enumerate() {
        writer::text_of(message).hash(&mut hasher);
        tokens += writer::message_tokens(message);
        if (has_breakpoint(message) || is_implicit && index + 1 == messages.len()) && tokens >= SHORTEST_CACHED {
            points.push(Breakpoint { hash: hasher.finish(), tokens });
        }
    }
    points
}
