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
}

impl Asked {
    pub fn mentions(&self, word: &str) -> bool {
        let word = stem(word);
        self.words.split_ascii_whitespace().any(|own| stem(own) == word)
    }
}

pub(super) struct QuestionReader {
    patterns: PatternSet,
    stop_words: HashSet<String>,
}

impl QuestionReader {
    pub fn new(phrases: &Phrases) -> Result<Self> {
        let lists = [
            "asks_count",
            "asks_yes_no",
            "asks_politely",
            "asks_colour",
            "asks_number",
            "asks_name",
            "asks_text",
            "asks_about_view",
            "beyond_image",
        ];
        Ok(Self { patterns: phrases.pattern_set(&lists)?, stop_words: phrases.word_set("stop_words") })
    }

    pub fn read(&self, question: &str) -> Asked {
        // People lead up to their question, and benchmarks add an instruction after it.
        let end = question.rfind('?').map_or(question.len(), |at| at + 1);
        let start = question[..end].rfind(". ").filter(|at| end - at > 12).map_or(0, |at| at + 2);
        let words = words::normalise(question);
        let bits = match &question[start..end] {
            core if core.len() == question.len() => self.patterns.matches(&words),
            core => self.patterns.matches(&words::normalise(core)),
        };
        let [count, yes_no, politely, colour, number, name, about_text, about_view, beyond_image] =
            std::array::from_fn(|index| bits & 1 << index != 0);
        let kinds = [
            (count, Kind::Count),
            (yes_no && !politely, Kind::YesNo),
            (colour, Kind::Colour),
            (number, Kind::Number),
            (name, Kind::Name),
        ];
        let kind = kinds.into_iter().find(|(is, _)| *is).map_or(Kind::Open, |(_, kind)| kind);
        Asked { words, kind, about_text, about_view, beyond_image }
    }

    /// The words that carry meaning.
    pub fn content<'a>(&self, words: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        words
            .split_ascii_whitespace()
            .filter(|word| !matches!(*word, "," | ":" | "?") && !self.stop_words.contains(*word))
    }
}
