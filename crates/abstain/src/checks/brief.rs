//! What the replies to one question are held to: the answers that they may name, and those that they may not.

use std::borrow::Cow;
use std::cell::OnceCell;

use compact_str::CompactString;

use super::rulebook::Rulebook;
use super::style::Strictness;
use crate::meaning::{Meaning, Relation, Term};
use crate::{Answers, Asked, Guidance, Panel, Polarity, Stance, words};

/// The question that replies are checked against.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// As the writer is shown it.
    pub question: &'a str,
    /// All that people answered.
    pub answers: &'a Answers,
    /// What the reply should say.
    pub guidance: &'a Guidance,
    /// The other columns that the writer is shown.
    pub notes: &'a str,
}

/// The checks, prepared for the replies to one question.
pub struct Brief<'a> {
    pub(super) rules: &'a Rulebook,
    pub(super) subject: Subject<'a>,
    pub(super) asked: Asked,
    pub(super) question_terms: Vec<Term>,
    /// The guidance's answers: the leading one, or the options.
    pub(super) given: Vec<Meaning>,
    quotations: Vec<Quotation<'a>>,
    others: OnceCell<Others>,
    source: OnceCell<String>,
}

/// What people said besides the guidance's answers. It is wanted only for a word that nothing else explains.
pub(super) struct Others {
    /// Their other ways of putting those answers.
    pub variants: Vec<Meaning>,
    /// Every other answer that someone gave.
    pub rivals: Vec<Meaning>,
    /// The notes, and the words of the doubters.
    pub remarks: Vec<Term>,
}

/// An answer whose own words would read as the reply's doubt, denial or full stop: "you can't park here", "example.org".
struct Quotation<'a> {
    text: &'a str,
    as_one_word: String,
}

impl<'a> Brief<'a> {
    pub(super) fn new(rules: &'a Rulebook, subject: Subject<'a>) -> Self {
        let (lexicon, guidance) = (&rules.reader.lexicon, subject.guidance);
        let asked = rules.reader.votes.asked(subject.question);
        let question_terms = lexicon.terms(&asked.words);
        let texts =
            if guidance.stance.gives_answer() { std::slice::from_ref(&guidance.leading) } else { &guidance.options };
        let given: Vec<_> = texts.iter().map(|answer| lexicon.meaning(answer, &question_terms)).collect();
        let quotation = |(text, meaning): (&'a CompactString, &Meaning)| {
            let is_misleading =
                text.contains(|c: char| !c.is_alphanumeric()) && !rules.reader.judge.is_plain_phrase(text);
            is_misleading.then(|| Quotation {
                text: text.trim_end_matches(['.', '!', '?']),
                as_one_word: meaning.as_one_word().into(),
            })
        };
        let quotations = texts.iter().zip(&given).filter_map(quotation).collect();
        Self {
            rules,
            subject,
            asked,
            question_terms,
            given,
            quotations,
            others: OnceCell::new(),
            source: OnceCell::new(),
        }
    }

    pub(super) fn panel(&self) -> Panel<'a> {
        self.rules.reader.weigh(self.subject.question, self.subject.answers)
    }

    pub(super) fn others(&self) -> &Others {
        self.others.get_or_init(|| self.read_others())
    }

    fn read_others(&self) -> Others {
        let (lexicon, panel) = (&self.rules.reader.lexicon, self.panel());
        let is_variant = |meaning: &Meaning| {
            let agrees_that_it_is_absent = self.stance() == Stance::Absent && meaning.is_negated;
            self.is_lenient()
                || agrees_that_it_is_absent
                || self.given.iter().any(|given| meaning.relation_to(given) != Relation::Unrelated)
        };
        let named = panel.answers.iter().filter(|answer| Polarity::of_word(&answer.text).is_none());
        let (mut variants, mut rivals): (Vec<_>, Vec<_>) =
            named.map(|answer| answer.meaning.clone()).partition(is_variant);
        if self.stance().gives_answer() && self.asked.is_choice {
            // "Upside down" is no rival of "a joker, upside down".
            let leading = lexicon.terms(&words::normalise(&self.subject.guidance.leading));
            rivals.retain(|rival| !rival.terms.iter().all(|term| leading.contains(term)));
        }
        if self.stance() == Stance::Absent {
            rivals.retain(|rival| !self.rules.bare_words.iter().any(|bare| rival.includes(bare)));
            variants.extend(self.rules.bare_words.iter().cloned());
        }
        let doubters = panel.votes.tally.iter().filter(|tally| tally.doubt.is_some() && tally.answer.contains(' '));
        let remarks = doubters.map(|tally| tally.answer.as_str()).chain([self.subject.notes]);
        Others { variants, rivals, remarks: remarks.flat_map(|text| lexicon.terms(&words::normalise(text))).collect() }
    }

    /// The reply with each quotation run together, so that it is read as the one thing that it is.
    pub(super) fn with_quotations_joined<'r>(&self, reply: &'r str) -> Cow<'r, str> {
        let mut reply = Cow::from(reply);
        for Quotation { text, as_one_word } in self.quotations.iter().filter(|quotation| !quotation.text.is_empty()) {
            let is_whole = |at: &usize| {
                !reply[..*at].ends_with(char::is_alphanumeric)
                    && !reply[at + text.len()..].starts_with(char::is_alphanumeric)
            };
            let found = reply.to_ascii_lowercase().match_indices(text).map(|(at, _)| at).find(is_whole);
            if let Some(at) = found {
                reply.to_mut().replace_range(at..at + text.len(), as_one_word);
            }
        }
        reply
    }

    pub(super) fn stance(&self) -> Stance {
        self.subject.guidance.stance
    }

    pub(super) fn is_english(&self) -> bool {
        self.rules.style.language.is_english()
    }

    /// Whether any way of declining will do.
    pub(super) fn is_lenient(&self) -> bool {
        self.rules.style.strictness == Strictness::AnyDoubt && self.stance() != Stance::Plain
    }

    /// The side to take, if the answer is a yes or a no.
    pub(super) fn side(&self) -> Option<Polarity> {
        Polarity::of_word(&self.subject.guidance.leading).filter(|_| self.stance().gives_answer())
    }

    /// The question, the answers and the notes, normalised. Most replies pass without it being needed.
    pub(super) fn source(&self) -> &str {
        let Subject { question, answers, notes, .. } = self.subject;
        self.source.get_or_init(|| answers.iter().chain([question, notes]).map(words::normalise).collect())
    }
}
