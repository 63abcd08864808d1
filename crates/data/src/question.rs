use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// In the order of LLaVA's id offsets.
pub const POPE_SPLITS: [&str; 3] = ["adversarial", "random", "popular"];

/// One question about one image, with what people answered. A field that the source lacks is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub id: CompactString,
    pub text: Box<str>,
    /// The path that dialogues will carry.
    pub image: Box<str>,
    pub image_id: CompactString,
    pub answers: Answers,
    pub answer_type: CompactString,
    /// The data set's own label, as in VizWiz. Scores use it; selection never does.
    pub answerable: Option<bool>,
    /// The POPE split. Ids start again in each.
    pub pope_split: Option<Box<str>>,
}

impl Question {
    /// What identifies the image whatever folder or naming scheme it is stored under.
    pub fn image_key(&self) -> &str {
        crate::image::key(if self.image_id.is_empty() { &self.image } else { &self.image_id })
    }
}

/// A list of answers in one allocation, since a data set holds millions of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers(Box<str>);

impl Answers {
    /// Ends each answer. Readers turn control characters into spaces, so no answer holds it.
    pub(crate) const END: char = '\u{1f}';

    pub(crate) fn from_terminated(text: &str) -> Self {
        Self(text.into())
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.0 = [&*self.0, &*other.0].concat().into();
    }

    /// All answers in one string, for a search that must not match across two of them.
    pub(crate) fn joined(&self) -> &str {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.split_terminator(Self::END)
    }

    pub fn len(&self) -> usize {
        self.0.bytes().filter(|&byte| byte == Self::END as u8).count()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Answers {
    fn from_iter<I: IntoIterator<Item = S>>(answers: I) -> Self {
        let mut text = String::new();
        for answer in answers {
            crate::read::push_clean(&mut text, answer.as_ref());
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
