//! Faults that no one reply shows, but many together do.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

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

/// Whether nearly all of the latest prompts got one text.
#[derive(Default)]
pub struct Sameness {
    latest: VecDeque<Answered>,
    hasher: RandomState,
    /// The text that they did get.
    pub canned: Option<String>,
}

struct Answered {
    prompt: u32,
    /// A hash of its replies' text, if they all have the same.
    text: Option<u64>,
}

impl Sameness {
    /// A model that gives a third of all prompts its stock sentence does this once in a billion rows.
    pub const PROMPTS: usize = 32;
    pub const OF: usize = 40;

    /// Takes a prompt's new replies. Returns the text, the first time that enough prompts have had it.
    pub fn add(&mut self, prompt: u32, replies: &[Reply]) -> Option<String> {
        let first = &replies.first()?.text;
        if self.canned.is_some() || self.latest.iter().any(|answered| answered.prompt == prompt) {
            return None;
        }
        let text = replies.iter().all(|reply| reply.text == *first).then(|| self.hasher.hash_one(first));
        if self.latest.len() == Self::OF {
            self.latest.pop_front();
        }
        self.latest.push_back(Answered { prompt, text });
        let alike = self.latest.iter().filter(|answered| text.is_some() && answered.text == text).count();
        self.canned = (alike >= Self::PROMPTS).then(|| first.clone());
        self.canned.clone()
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
