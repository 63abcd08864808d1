//! The three-way verdict on a reply. The reply is cut into clauses. `cues` finds the phrases in each, `offer` grades it
//! as an answer to the question, and `role` says what it does. `outline` picks the clauses that matter, `features`
//! describes them, and `weights` turns that into a verdict. Then `commitment` finds the clause with the answer, and
//! `polarity` reads a yes or no from it.

mod bare;
mod casting;
mod commitment;
mod cues;
mod features;
mod fit;
mod offer;
mod outline;
mod part;
mod polarity;
mod reading;
mod role;
mod weights;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use regex::bytes::Regex;

use self::cues::CueReader;
pub(crate) use self::cues::{Class, Cue, Cues};
use self::features::Feature;
use self::fit::Fit;
use self::offer::Topic;
pub(crate) use self::part::Part;
pub use self::polarity::Polarity;
pub use self::reading::{Reading, Verdict};
pub(crate) use self::role::Role;
use self::weights::Weights;
use crate::asked::QuestionReader;
use crate::clauses::{Clause, Link, clauses};
use crate::script::Script;
use crate::words;
use crate::{Asked, Phrases, Result};

/// The two ways in which a reply is described to the weights. They are fitted to both, so that English cases also
/// teach them to judge a language of which they know only the roles.
pub struct FeatureNames {
    /// With the words themselves.
    pub in_english: BTreeSet<String>,
    /// With the clauses' roles alone.
    pub in_any_language: BTreeSet<String>,
}

/// Reads replies. It is costly to make, and can be shared between threads.
pub struct Judge {
    cues: CueReader,
    pub(crate) questions: Arc<QuestionReader>,
    absence: Regex,
    bare_refusals: Vec<String>,
    weights: Weights,
}

impl Judge {
    /// With the built-in weights. Fails if a list of phrases cannot be compiled.
    pub fn new(phrases: &Phrases) -> Result<Self> {
        Ok(Self {
            cues: CueReader::new(phrases)?,
            questions: QuestionReader::new(phrases)?.into(),
            absence: phrases.pattern("absences")?,
            bare_refusals: phrases.list("bare_refusals").to_vec(),
            weights: Weights::built_in(),
        })
    }

    /// Reads a question.
    pub fn asked(&self, question: &str) -> Asked {
        self.questions.read(question)
    }

    /// The words of normalised text that could be part of an answer.
    pub fn content<'a>(&self, words: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        words.split_ascii_whitespace().filter(|word| self.cues.of_word(word).is_content())
    }

    /// For one normalised word.
    pub fn is_colour(&self, word: &str) -> bool {
        self.cues.of_word(word).uses(Class::Colour)
    }

    /// For one normalised word, in figures or spelled out.
    pub fn is_number(&self, word: &str) -> bool {
        word.split('-').all(|part| self.cues.of_word(part).uses(Class::Number))
            || word.contains(|c: char| c.is_ascii_digit())
    }

    /// `reply` is a final text. The question may be empty, at some cost in accuracy.
    pub fn read(&self, question: &str, reply: &str) -> Reading {
        self.read_own_words(&LazyCell::new(|| self.asked(question)), &words::without_echo(reply, question))
    }

    /// As `read`, for a caller that has several replies to one question, and has taken any echo out of them.
    pub(crate) fn read_own_words(&self, asked: &impl Deref<Target = Asked>, reply: &str) -> Reading {
        let mut parts = self.parts(reply);
        self.read_bare(&parts, asked).unwrap_or_else(|| {
            self.assign_roles(&mut parts, &Topic::new(&self.cues, asked));
            self.weigh(reply, &parts, asked)
        })
    }

    /// The clauses, each with its role.
    pub(crate) fn take_apart(&self, asked: &Asked, reply: &str) -> Vec<Part> {
        let mut parts = self.parts(reply);
        self.assign_roles(&mut parts, &Topic::new(&self.cues, asked));
        parts
    }

    /// Whether it is one clause, with no negation and no sign of doubt.
    pub(crate) fn is_plain_phrase(&self, text: &str) -> bool {
        matches!(&self.parts(text)[..], [only] if only.is_plain() && only.clause.link == Link::Sentence)
    }

    pub(crate) fn classes(&self, word: &str) -> Cues {
        self.cues.of_word(word)
    }

    fn read_bare(&self, parts: &[Part], asked: &impl Deref<Target = Asked>) -> Option<Reading> {
        let verdict = bare::verdict(parts, &self.bare_refusals)?;
        Some(self.reading(verdict, parts, parts.first().filter(|_| verdict == Verdict::Answers), asked))
    }

    fn weigh(&self, reply: &str, parts: &[Part], asked: &Asked) -> Reading {
        let features = if self.is_english(reply, parts) {
            features::in_english(reply, parts, asked)
        } else {
            features::in_any_language(parts)
        };
        let verdict = self.weights.verdict(&features);
        let answer = commitment::find(parts, asked, verdict).map(|at| &parts[at]);
        self.reading(verdict, parts, answer, &asked)
    }

    /// For the tool that fits the weights: what they could be given for this reply.
    pub fn features(&self, question: &str, reply: &str) -> FeatureNames {
        let (asked, reply) = (self.asked(question), words::without_echo(reply, question));
        let mut parts = self.parts(&reply);
        self.assign_roles(&mut parts, &Topic::new(&self.cues, &asked));
        let names = |features: Vec<Feature>| features.iter().map(Feature::name).collect();
        FeatureNames {
            in_english: names(features::in_english(&reply, &parts, &asked)),
            in_any_language: names(features::in_any_language(&parts)),
        }
    }

    /// For the tool that fits the weights: judges by these, which are in the order of `Verdict::ALL`.
    pub fn set_weights<'a>(&mut self, weights: impl IntoIterator<Item = (&'a str, [i32; 3])>) {
        self.weights = Weights::new(weights);
    }

    /// The clauses with their cues, but no role yet.
    fn parts(&self, reply: &str) -> Vec<Part> {
        let part = |clause: Clause| Part {
            cues: self.cues.of_clause(&clause.words),
            clause,
            fit: Fit::default(),
            role: Role::Statement,
        };
        clauses(reply).into_iter().map(part).collect()
    }

    fn is_english(&self, reply: &str, parts: &[Part]) -> bool {
        // English seldom goes this long without a stop word.
        const WORDS_PER_STOP_WORD: usize = 6;
        let words = parts.iter().flat_map(|part| part.clause.words.split_ascii_whitespace());
        let words = words.filter(|word| word.starts_with(char::is_alphabetic));
        let needed = words.clone().take(3 * WORDS_PER_STOP_WORD).count() / WORDS_PER_STOP_WORD;
        let stop_words = words.filter(|word| self.cues.of_word(word).uses(Class::Stop));
        Script::of_text(reply) == Script::Latin && stop_words.take(needed).count() == needed
    }

    fn assign_roles(&self, parts: &mut [Part], topic: &Topic) {
        for part in parts {
            // A cause only explains the answer, unless a cause is what was asked for.
            if topic.asked.wants_reason && part.clause.link == Link::Cause {
                part.clause.link = Link::Other;
            }
            part.fit = topic.fit(part);
            part.role = self.role(part, topic);
        }
    }

    fn reading(
        &self,
        verdict: Verdict,
        parts: &[Part],
        answer: Option<&Part>,
        asked: &impl Deref<Target = Asked>,
    ) -> Reading {
        Reading {
            verdict,
            commitment: answer.map(|part| words::unquote(part.clause.words.trim_end_matches("? "))).unwrap_or_default(),
            negative: answer.is_some_and(Part::is_negative),
            polarity: answer.and_then(|answer| polarity::of(answer, parts, asked, &self.cues)),
        }
    }
}
