//! Which field of a request an error is about.

use super::Trouble;
use crate::wire::{ErrorReply, Field, Fields};

/// Old llama.cpp sends the first of these as a 500.
const ONE_CHOICE: [&str; 5] =
    ["only one completion choice", "multiple candidates", "n_cmpl", "candidatecount", "candidate_count"];
/// OpenRouter sends a 404 for a format that no upstream has.
const NO_UPSTREAM: [&str; 2] = ["can handle the requested parameters", "support the requested parameters"];

pub struct Suspects<'a> {
    /// All that the request had.
    pub sent: Fields,
    /// Those that the server has taken before. Only its `param` can outweigh that.
    pub accepted: Fields,
    /// The row's own text, which servers quote.
    pub prompt: &'a str,
}

impl Suspects<'_> {
    pub fn blamed_by(&self, reply: &ErrorReply, trouble: Trouble) -> Option<Field> {
        let (message, prompt) = (reply.message.to_lowercase(), self.prompt.to_lowercase());
        let says = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
        let untried = self.sent - self.accepted;
        if says(&ONE_CHOICE) && self.sent.contains(Field::Choices) {
            return Some(Field::Choices);
        }
        if says(&NO_UPSTREAM) {
            return (untried & (Field::JsonSchema | Field::JsonObject | Field::OF_REASONING)).iter().next();
        }
        if !matches!(trouble, Trouble::Refused | Trouble::Forbidden) {
            return None;
        }
        let by_param = words(&reply.param).find_map(|word| named(self.sent, word));
        let mut own_words = words(&message).filter(|word| words(&prompt).all(|quoted| quoted != *word));
        let by_words = || own_words.find_map(|word| named(untried, word));
        // A field for reasoning is a guess of ours, so it is at fault if the server took the request without it.
        let by_novelty = || (untried & Field::OF_REASONING).iter().next().filter(|_| trouble == Trouble::Refused);
        by_param.or_else(by_words).or_else(|| by_novelty().filter(|_| !self.accepted.is_empty()))
    }
}

fn named(fields: Fields, word: &str) -> Option<Field> {
    fields.iter().find(|field| field.key() == word || field.other_names().contains(&word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
