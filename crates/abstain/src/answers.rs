//! What people answered to one question.

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A list of answers in one allocation, since a data set holds millions of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers(Box<str>);

impl Answers {
    /// Ends each answer. Readers turn control characters into spaces, so no answer holds it.
    pub const END: char = '\u{1f}';

    /// Takes clean text in which `END` follows each answer.
    pub fn from_terminated(text: &str) -> Self {
        Self(text.into())
    }

    /// Adds the other's answers after these.
    pub fn append(&mut self, other: &Self) {
        self.0 = [&*self.0, &*other.0].concat().into();
    }

    /// All answers in one string, for a search that must not match across two of them.
    pub fn joined(&self) -> &str {
        &self.0
    }

    /// In the order in which they were read.
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        // For so few letters, a list of patterns is searched faster than one.
        self.0.split_terminator([Self::END])
    }

    /// Counts them, in a time that grows with their length.
    pub fn len(&self) -> usize {
        self.0.bytes().filter(|&byte| byte == Self::END as u8).count()
    }

    /// Whether nobody answered.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Answers {
    fn from_iter<I: IntoIterator<Item = S>>(answers: I) -> Self {
        let mut text = String::new();
        for answer in answers {
            crate::text::push_clean(&mut text, answer.as_ref());
            text.push(Self::END);
        }
        Self(text.into())
    }
}

impl Serialize for Answers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Answers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<CompactString>::deserialize(deserializer)?.into_iter().collect())
    }
}
