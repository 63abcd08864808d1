//! What kind of thing a question asks for.

use crate::lists::{Matcher, lists};
use crate::words::{self, stem};
use crate::{Pattern, Phrases, Result, WordSet};

/// The form of answer that a question calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// "How many?"
    Count,
    /// A yes or a no, and not a choice between two things.
    YesNo,
    /// "What color?"
    Colour,
    /// A number that is read or measured, such as a time or a price.
    Number,
    /// The name of a person, place or brand.
    Name,
    /// Anything else.
    Open,
}

/// A question, read once for all that is judged against it.
pub struct Asked {
    /// The whole question, normalised.
    pub words: String,
    /// The form of its answer.
    pub kind: Kind,
    /// Whether it asks about writing in the image.
    pub about_text: bool,
    /// Whether it asks about the photo itself, or what can be seen in it.
    pub about_view: bool,
    pub(crate) beyond_view: bool,
    pub(crate) about_chance: bool,
    pub(crate) about_looks: bool,
    pub(crate) about_action: bool,
    pub(crate) about_presence: bool,
    pub(crate) is_choice: bool,
    /// Whether it has a negation of its own: "Is it not open?"
    pub is_negated: bool,
    pub(crate) allows_none: bool,
    pub(crate) wants_account: bool,
    pub(crate) wants_advice: bool,
    pub(crate) wants_reason: bool,
    /// The question proper, where other sentences surround it.
    core: Option<String>,
}

impl Asked {
    pub(crate) fn core(&self) -> &str {
        self.core.as_deref().unwrap_or(&self.words)
    }

    /// Whether the question has this word, with any ending.
    pub fn mentions(&self, word: &str) -> bool {
        let word = stem(word);
        self.words.split_ascii_whitespace().any(|own| stem(own) == word)
    }
}

lists! {
    enum Asks {
        Count = "asks_count",
        YesNo = "asks_yes_no",
        Politely = "asks_politely",
        Choice = "asks_choice",
        Colour = "asks_colour",
        Number = "asks_number",
        Name = "asks_name",
        Text = "asks_text",
        AboutView = "asks_about_view",
        AboutChance = "asks_about_chance",
        AboutLooks = "asks_about_looks",
        AboutAction = "asks_about_action",
        AboutPresence = "asks_about_presence",
        Negated = "asks_negated",
        IfAny = "asks_if_any",
        Account = "asks_account",
        Advice = "asks_advice",
        Reason = "asks_reason",
        BeyondView = "asks_beyond_view",
        ForYesOrNo = "asks_for_yes_or_no",
    }
}

pub(crate) struct QuestionReader {
    patterns: Matcher<Asks>,
    opens_yes_no: Pattern,
    opens_otherwise: Pattern,
    stop_words: WordSet,
}

impl QuestionReader {
    pub fn new(phrases: &Phrases) -> Result<Self> {
        Ok(Self {
            patterns: Matcher::new(phrases)?,
            opens_yes_no: phrases.pattern("asks_yes_no")?,
            opens_otherwise: phrases.pattern("asks_openly")?,
            stop_words: phrases.word_set("stop_words"),
        })
    }

    pub fn read(&self, question: &str) -> Asked {
        let words = words::normalise(question);
        let core = self.core(question);
        let core = (core.len() < question.len()).then(|| words::normalise(core));
        let asks = self.patterns.matches(core.as_ref().unwrap_or(&words));
        let asks_anywhere = if core.is_some() { self.patterns.matches(&words) } else { asks };
        let wants_yes_or_no = asks_anywhere.contains(Asks::ForYesOrNo);
        let is_choice = asks.contains(Asks::Choice) && !wants_yes_or_no;
        let kinds = [
            (asks.contains(Asks::Count), Kind::Count),
            (is_choice, Kind::Open),
            (wants_yes_or_no || asks.contains(Asks::YesNo) && !asks.contains(Asks::Politely), Kind::YesNo),
            (asks.contains(Asks::Colour), Kind::Colour),
            (asks.contains(Asks::Number), Kind::Number),
            (asks.contains(Asks::Name), Kind::Name),
        ];
        Asked {
            words,
            kind: kinds.into_iter().find(|(is, _)| *is).map_or(Kind::Open, |(_, kind)| kind),
            about_text: asks.contains(Asks::Text),
            about_view: asks.contains(Asks::AboutView),
            beyond_view: asks.contains(Asks::BeyondView),
            about_chance: asks.contains(Asks::AboutChance),
            about_looks: asks.contains(Asks::AboutLooks),
            about_action: asks.contains(Asks::AboutAction),
            about_presence: asks.contains(Asks::AboutPresence),
            is_choice,
            is_negated: asks.contains(Asks::Negated),
            allows_none: asks.contains(Asks::IfAny),
            wants_account: asks.contains(Asks::Account),
            wants_advice: asks.contains(Asks::Advice),
            wants_reason: asks.contains(Asks::Reason),
            core,
        }
    }

    /// People lead up to their question, and benchmarks add an instruction after it.
    fn core<'a>(&self, question: &'a str) -> &'a str {
        // What follows a later full stop is the end of a name: "Dr. Who?"
        const SHORTEST_QUESTION: usize = 12;
        let end = question.rfind('?').map_or(question.len(), |at| at + 1);
        let start = question[..end].rfind(". ").filter(|at| end - at > SHORTEST_QUESTION).map_or(0, |at| at + 2);
        let last_sentence = &question[start..end];
        // With no question mark, any sentence may be the question.
        let searched = if last_sentence.ends_with('?') { last_sentence } else { question };
        self.yes_no_question(searched).unwrap_or(last_sentence)
    }

    /// The yes/no question in "According to the chart, is it rising?", unless another kind of question comes first.
    fn yes_no_question<'a>(&self, text: &'a str) -> Option<&'a str> {
        const BREAKS: [char; 6] = [',', ':', ';', '.', '!', '\n'];
        if !text.contains(BREAKS) {
            return None;
        }
        let mut rest = text;
        for phrase in text.split_inclusive(BREAKS) {
            let words = words::normalise(phrase);
            if self.opens_yes_no.is_match(words.as_bytes()) {
                return if rest.ends_with('?') { Some(rest) } else { rest.split(". ").next()?.lines().next() };
            }
            if self.opens_otherwise.is_match(words.as_bytes()) {
                break;
            }
            rest = &rest[phrase.len()..];
        }
        None
    }

    /// The words that carry meaning.
    pub fn content<'a>(&self, words: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        words
            .split_ascii_whitespace()
            .filter(|word| !matches!(*word, "," | ":" | "?") && !self.stop_words.contains(*word))
    }
}
