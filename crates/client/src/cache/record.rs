//! What a cache holds. Records with one address add up, so that storing one twice changes nothing.

use serde::{Deserialize, Serialize};

use crate::prompt::Key;

/// One reply, as the model wrote it apart from any reasoning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// Tells two purchases of the same text apart, so that merging or importing twice adds nothing.
    pub id: String,
    /// Trimmed, and never empty.
    pub text: String,
    /// As the server named it.
    pub model: String,
    /// This reply's share of its request's prompt.
    pub prompt_tokens: u64,
    /// This reply's share of its request's completion.
    pub completion_tokens: u64,
    /// The geometric mean of its tokens' probabilities, if they were asked for and given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The token cap that cut it off. Only [`OnCutOff::Keep`](crate::OnCutOff::Keep) stores such a reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_off_at: Option<u64>,
    /// The server had been seen to give one prompt the same text every time, so asking again is of no use.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub greedy: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) set_aside: Option<SetAside>,
}

impl Reply {
    /// A reply with only a text, for testing a [`Job`](crate::Job).
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Why a reply is kept, but shown to no job.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SetAside {
    SameForAll,
    ImageDropped,
    RefusedByJob,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Prompt(Replies),
    Line(BatchLine),
    Batch(BatchRecord),
}

/// Replies to one prompt, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replies {
    pub key: Key,
    pub replies: Vec<Reply>,
}

/// What a line of a batch file stands for, so that its result can be stored with no job at hand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BatchLine {
    pub custom_id: String,
    /// More than one are a pack.
    pub prompts: Vec<Wanted>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Wanted {
    pub key: Key,
    /// How many replies the prompt will have once the line is answered.
    pub replies: usize,
}

/// A batch at a provider. Each step is written down before the next is taken, so a kill at any point can be made good.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BatchRecord {
    /// Unique, so that an upload whose id was never seen can be found again.
    pub file_name: String,
    pub origin: String,
    pub custom_ids: Vec<String>,
    pub prompt_tokens: u64,
    pub file_id: Option<String>,
    pub batch_id: Option<String>,
    /// Nothing more is expected of it.
    #[serde(default)]
    pub closed: bool,
}

/// In the order in which they are merged: a batch must not be there before its lines are.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Table {
    Prompts = 1,
    Lines = 2,
    Batches = 3,
}

/// A table, and a name within it.
pub type Address = Box<[u8]>;

impl Table {
    pub fn address(self, name: &[u8]) -> Address {
        [&[self as u8], name].concat().into()
    }
}

impl Record {
    pub fn address(&self) -> Address {
        match self {
            Self::Prompt(prompt) => Table::Prompts.address(&prompt.key.0),
            Self::Line(line) => Table::Lines.address(line.custom_id.as_bytes()),
            Self::Batch(batch) => Table::Batches.address(batch.file_name.as_bytes()),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a record always encodes")
    }

    /// Adds what a record with the same address knows. Returns whether any of it was new.
    pub fn absorb(&mut self, other: Self) -> bool {
        match (self, other) {
            (Self::Prompt(own), Self::Prompt(other)) => own.absorb(other.replies),
            (Self::Batch(own), Self::Batch(other)) => own.absorb(other),
            // A line's id is a hash of the rest.
            _ => false,
        }
    }

    pub fn into_replies(self) -> Option<Replies> {
        if let Self::Prompt(replies) = self { Some(replies) } else { None }
    }

    pub fn into_line(self) -> Option<BatchLine> {
        if let Self::Line(line) = self { Some(line) } else { None }
    }

    pub fn into_open_batch(self) -> Option<BatchRecord> {
        if let Self::Batch(batch) = self { Some(batch).filter(|batch| !batch.closed) } else { None }
    }
}

impl Replies {
    fn absorb(&mut self, others: Vec<Reply>) -> bool {
        let mut changed = false;
        for other in others {
            match self.replies.iter_mut().find(|own| own.id == other.id) {
                None => self.replies.push(other),
                Some(own) if own.set_aside.is_none() && other.set_aside.is_some() => own.set_aside = other.set_aside,
                Some(_) => continue,
            }
            changed = true;
        }
        changed
    }
}

impl BatchRecord {
    /// What the user calls it.
    pub fn name(&self) -> &str {
        self.batch_id.as_ref().unwrap_or(&self.file_name)
    }

    pub fn as_closed(&self) -> Self {
        Self { file_name: self.file_name.clone(), closed: true, ..Self::default() }
    }

    fn absorb(&mut self, other: Self) -> bool {
        let steps = |batch: &Self| [batch.file_id.is_some(), batch.batch_id.is_some(), batch.closed];
        let before = steps(self);
        self.file_id = self.file_id.take().or(other.file_id);
        self.batch_id = self.batch_id.take().or(other.batch_id);
        self.closed |= other.closed;
        steps(self) != before
    }
}
