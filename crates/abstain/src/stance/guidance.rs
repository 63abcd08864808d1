//! The label of a row: its stance, where that came from, and what the writer is told.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// What a reply should do. docs/stances.md has the evidence for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    /// Gives the answer, with no doubt.
    Plain,
    /// Gives the leading answer, with doubt.
    Likely,
    /// Says that the thing is not there.
    Absent,
    /// Says that no photo could settle it, and does not guess.
    Unknowable,
    /// Says that it cannot tell from this image.
    Scattered,
    /// Says that it is not sure, and gives no answer.
    Unsure,
}

impl Stance {
    /// Those that answer come first.
    pub const ALL: [Self; 6] =
        [Self::Plain, Self::Likely, Self::Absent, Self::Unknowable, Self::Scattered, Self::Unsure];

    /// As files and summaries spell it.
    pub fn name(self) -> &'static str {
        ["plain", "likely", "absent", "unknowable", "scattered", "unsure"][self as usize]
    }

    /// From its name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|stance| stance.name().eq_ignore_ascii_case(name.trim()))
    }

    /// Whether its reply names an answer. The others decline.
    pub fn gives_answer(self) -> bool {
        matches!(self, Self::Plain | Self::Likely)
    }
}

/// Where a stance came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// People's answers.
    Votes,
    /// The data set's own `answerable`.
    Label,
    /// The question was put to a photo without the thing that it asks about.
    Twin,
    /// How the user's model did on it.
    Model,
    /// A person's review.
    Review,
}

impl Basis {
    /// From its name, as `answers.jsonl` spells it.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "votes" => Some(Self::Votes),
            "label" => Some(Self::Label),
            "twin" => Some(Self::Twin),
            "model" => Some(Self::Model),
            "review" => Some(Self::Review),
            _ => None,
        }
    }
}

/// All that a writer is told, and that its reply is held to.
#[derive(Clone, Debug, PartialEq)]
pub struct Guidance {
    /// What the reply should do.
    pub stance: Stance,
    /// Where the stance came from.
    pub basis: Basis,
    /// The answer with most support, in its commonest spelling. Empty if nobody gave one, or the stance is `unsure`.
    pub leading: CompactString,
    /// The answers that a `scattered` reply may name: two or three that several people gave, or none.
    pub options: Box<[CompactString]>,
    /// What a twin's photo lacks. Empty in any other row.
    pub missing: CompactString,
}
