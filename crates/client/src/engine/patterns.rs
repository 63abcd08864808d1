//! Faults that no one reply shows, but many together do.

use std::collections::BTreeSet;

use crate::{Error, Rejected, Reply};

/// The first replies to each prompt, a hundred at a time.
#[derive(Default)]
pub struct Sample {
    replies: usize,
    rejected: Vec<Rejected>,
}

impl Sample {
    const SIZE: usize = 100;
    const EXAMPLES: usize = 5;

    /// Fails when nine in ten of a whole sample were rejected.
    pub fn add(&mut self, replies: usize, rejected: Vec<Rejected>) -> Result<(), Error> {
        self.replies += replies;
        self.rejected.extend(rejected);
        if self.replies < Self::SIZE {
            return Ok(());
        }
        let Self { replies, rejected: all } = std::mem::take(self);
        let rejected = all.len();
        if rejected * 10 < replies * 9 {
            return Ok(());
        }
        let examples = all.into_iter().step_by(rejected / Self::EXAMPLES).take(Self::EXAMPLES).collect();
        Err(Error::MostlyRejected { replies, rejected, examples })
    }
}

/// The prompts that have had one text as their reply, with no other text between them.
#[derive(Default)]
pub struct Sameness {
    text: String,
    prompts: BTreeSet<usize>,
    /// The text that made a run long enough.
    pub canned: Option<String>,
}

impl Sameness {
    /// A model that gives half of all prompts its stock sentence does this once in four billion rows.
    pub const PROMPTS: usize = 32;

    /// Takes a prompt's new replies. Returns the text, the first time that enough prompts have had it.
    pub fn add(&mut self, prompt: usize, replies: &[Reply]) -> Option<String> {
        for reply in replies {
            if reply.text != self.text {
                self.text.clone_from(&reply.text);
                self.prompts.clear();
            }
        }
        if replies.is_empty() || replies.iter().any(|reply| reply.text != self.text) {
            return None;
        }
        self.prompts.insert(prompt);
        let is_news = self.prompts.len() >= Self::PROMPTS && self.canned.is_none();
        is_news.then(|| self.canned.insert(self.text.clone()).clone())
    }
}

/// Whether asking again gives the same text.
#[derive(Default)]
pub struct Greed {
    /// Prompts that were asked twice and got one text.
    pub repeated: u64,
    /// Times that a prompt was seen with two texts.
    pub varied: u64,
}

impl Greed {
    /// A model that samples repeats a short reply often, so one reply that differs outweighs many that do not.
    pub fn is_greedy(&self) -> bool {
        self.repeated >= 16 + 20 * self.varied
    }
}
