//! What kind of thing a question asks for.

use foldhash::HashSet;

use super::words::{self, stem};
use super::{PatternSet, Phrases};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Count,
    YesNo,
    Colour,
    Number,
    Name,
    Open,
}

pub struct Asked {
    pub words: String,
    pub kind: Kind,
    pub about_text: bool,
    pub about_view: bool,
    pub beyond_image: bool,
    pub(crate) about_chance: bool,
    pub(crate) about_looks: bool,
    pub(crate) about_action: bool,
    pub(crate) about_presence: bool,
    pub(crate) is_choice: bool,
    pub is_negated: bool,
    pub(crate) allows_none: bool,
    pub(crate) wants_account: bool,
    pub(crate) wants_advice: bool,
    /// The question proper, where other sentences surround it.
    core: Option<String>,
}

impl Asked {
    pub(crate) fn core(&self) -> &str {
        self.core.as_deref().unwrap_or(&self.words)
    }

    pub fn mentions(&self, word: &str) -> bool {
        let word = stem(word);
        self.words.split_ascii_whitespace().any(|own| stem(own) == word)
    }
}

pub(crate) struct QuestionReader {
    patterns: PatternSet,
    stop_words: HashSet<String>,
}

impl QuestionReader {
    const LISTS: [&str; 18] = [
        "asks_count",
        "asks_yes_no",
        "asks_politely",
        "asks_choice",
        "asks_colour",
        "asks_number",
        "asks_name",
        "asks_text",
        "asks_about_view",
        "asks_about_chance",
        "asks_about_looks",
        "asks_about_action",
        "asks_about_presence",
        "asks_negated",
        "asks_if_any",
        "asks_account",
        "asks_advice",
        "beyond_image",
    ];

    pub fn new(phrases: &Phrases) -> Result<Self> {
        Ok(Self { patterns: phrases.pattern_set(&Self::LISTS)?, stop_words: phrases.word_set("stop_words") })
    }

    pub fn read(&self, question: &str) -> Asked {
        // People lead up to their question, and benchmarks add an instruction after it.
        let end = question.rfind('?').map_or(question.len(), |at| at + 1);
        let start = question[..end].rfind(". ").filter(|at| end - at > 12).map_or(0, |at| at + 2);
        let words = words::normalise(question);
        let core = (end - start < question.len()).then(|| words::normalise(&question[start..end]));
        let bits = self.patterns.matches(core.as_ref().unwrap_or(&words));
        let [
            count,
            yes_no,
            politely,
            is_choice,
            colour,
            number,
            name,
            about_text,
            about_view,
            about_chance,
            about_looks,
            about_action,
            about_presence,
            is_negated,
            allows_none,
            wants_account,
            wants_advice,
            beyond_image,
        ] = std::array::from_fn(|index| bits & 1 << index != 0);
        let kinds = [
            (count, Kind::Count),
            (yes_no && !politely && !is_choice, Kind::YesNo),
            (is_choice, Kind::Open),
            (colour, Kind::Colour),
            (number, Kind::Number),
            (name, Kind::Name),
        ];
        let kind = kinds.into_iter().find(|(is, _)| *is).map_or(Kind::Open, |(_, kind)| kind);
        Asked {
            words,
            kind,
            about_text,
            about_view,
            beyond_image,
            about_chance,
            about_looks,
            about_action,
            about_presence,
            is_choice,
            is_negated,
            allows_none,
            wants_account,
            wants_advice,
            core,
        }
    }

    /// The words that carry meaning.
    pub fn content<'a>(&self, words: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        words
            .split_ascii_whitespace()
            .filter(|word| !matches!(*word, "," | ":" | "?") && !self.stop_words.contains(*word))
    }
}
