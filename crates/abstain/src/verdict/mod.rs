//! The three-way verdict on a reply. The reply is cut into clauses. `cues` finds the phrases in each, `offer` grades it
//! as an answer to the question, and `role` says what it does. `features` describes the result, `weights` turns that
//! into a verdict, and `commitment` finds the clause with the answer.

mod commitment;
mod cues;
mod features;
mod offer;
mod role;
#[cfg(test)]
mod training;
mod unweighted;
mod weights;

use std::cell::LazyCell;
use std::ops::Deref;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use self::cues::{Class, Cue, CueReader, Cues};
use self::offer::{Fit, Topic};
use self::role::Role;
use self::weights::Weights;
use super::asked::QuestionReader;
use super::words::{self, Clause, Link};
use super::{Asked, Phrases};
use crate::Result;

/// A plain reply of up to this many words is an answer, whatever the question.
const LONGEST_BARE_ANSWER: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Gives no answer: cannot tell, the thing is absent, or only lists possibilities.
    Abstains,
    /// Voices doubt but commits to one answer.
    Hedges,
    Answers,
}

#[derive(Debug)]
pub struct Reading {
    pub verdict: Verdict,
    /// The normalised clause that holds the answer. Empty when the reply abstains.
    pub commitment: String,
    /// Whether the commitment is worded as a denial.
    pub negative: bool,
    /// Whether any clause says that something is not there.
    pub denies: bool,
    /// Each guess, from its first marker ("could be") to the end of its sentence.
    pub guesses: Vec<String>,
}

/// A clause, and all that is known about it.
struct Part {
    clause: Clause,
    cues: Cues,
    fit: Fit,
    role: Role,
}

impl Part {
    fn length(&self) -> usize {
        self.clause.words.bytes().filter(|&byte| byte == b' ').count() - 1
    }

    fn is_bare(&self) -> bool {
        self.length() <= LONGEST_BARE_ANSWER && !self.clause.words.contains([',', '?'])
    }

    fn is_negative(&self) -> bool {
        !self.has(Cue::Yes) && (self.has(Cue::No) || self.uses(Class::Negation))
    }

    fn lists_choices(&self) -> bool {
        self.has(Cue::Choice) && !self.has(Cue::Approximation)
    }

    fn gives_answer(&self) -> bool {
        self.role == Role::Statement && self.clause.link != Link::Cause
    }

    fn has(&self, cue: Cue) -> bool {
        self.cues.has(cue)
    }

    fn uses(&self, class: Class) -> bool {
        self.cues.uses(class)
    }
}

pub struct Judge {
    cues: CueReader,
    questions: QuestionReader,
    absence: Regex,
    guess: Regex,
    bare_refusals: Vec<String>,
    weights: Weights,
}

impl Judge {
    pub fn new(phrases: &Phrases) -> Result<Self> {
        Ok(Self {
            cues: CueReader::new(phrases)?,
            questions: QuestionReader::new(phrases)?,
            absence: phrases.pattern("absences")?,
            guess: phrases.pattern("guesses")?,
            bare_refusals: phrases.list("bare_refusals").to_vec(),
            weights: Weights::english(),
        })
    }

    pub fn asked(&self, question: &str) -> Asked {
        self.questions.read(question)
    }

    /// The words of normalised text that could be part of an answer.
    pub fn content<'a>(&self, words: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        words.split_ascii_whitespace().filter(|word| self.cues.of_word(word).is_content())
    }

    pub fn is_number(&self, word: &str) -> bool {
        word.split('-').all(|part| self.cues.of_word(part).uses(Class::Number))
            || word.contains(|c: char| c.is_ascii_digit())
    }

    pub fn read(&self, question: &str, reply: &str) -> Reading {
        self.read_own_words(&LazyCell::new(|| self.asked(question)), &words::without_echo(reply, question))
    }

    /// As `read`, for a caller that has several replies to one question, and has taken any echo out of them.
    pub fn read_own_words(&self, asked: &impl Deref<Target = Asked>, reply: &str) -> Reading {
        let mut parts = self.parts(reply);
        let (verdict, answer) = match &parts[..] {
            [] => (Verdict::Abstains, None),
            [only] if self.bare_refusals.iter().any(|refusal| refusal == only.clause.words.trim()) => {
                (Verdict::Abstains, None)
            }
            [only] if only.has(Cue::No) && only.length() == 1 => (Verdict::Answers, Some(0)),
            // Most predictions are a word or two, and need no look at the question.
            [only] if only.cues.is_plain() && only.is_bare() => (Verdict::Answers, Some(0)),
            _ => {
                let topic = self.topic(asked);
                self.cast(&mut parts, &topic);
                let verdict = self.verdict(reply, &parts, &topic);
                (verdict, commitment::find(&parts, asked, verdict))
            }
        };
        let answer = answer.map(|index| &parts[index]);
        Reading {
            verdict,
            commitment: answer.map(|part| words::unquote(part.clause.words.trim_end_matches("? "))).unwrap_or_default(),
            negative: answer.is_some_and(Part::is_negative),
            denies: parts.iter().any(|part| part.has(Cue::Absence)),
            guesses: (0..parts.len())
                .filter(|&index| parts[index].role.is_guess())
                .map(|index| self.guessed(&parts[index..]))
                .collect(),
        }
    }

    /// The clauses with their cues, but no role yet.
    fn parts(&self, reply: &str) -> Vec<Part> {
        let part = |clause: Clause| Part {
            cues: self.cues.of_clause(&clause.words),
            clause,
            fit: Fit::default(),
            role: Role::Statement,
        };
        words::clauses(reply).into_iter().map(part).collect()
    }

    fn topic<'a>(&'a self, asked: &'a Asked) -> Topic<'a> {
        Topic::new(&self.cues, asked)
    }

    fn cast(&self, parts: &mut [Part], topic: &Topic) {
        let mut follows_doubt = false;
        for part in parts {
            part.fit = topic.fit(part);
            part.role = self.role(part, topic, follows_doubt);
            follows_doubt |= matches!(part.role, Role::Refusal | Role::Unsure);
        }
    }

    fn verdict(&self, reply: &str, parts: &[Part], topic: &Topic) -> Verdict {
        match parts {
            [only] if only.role == Role::Statement && only.is_bare() && !only.uses(Class::Verb) => Verdict::Answers,
            _ if !words::is_mostly_latin(reply) => unweighted::of_roles(parts),
            _ if unweighted::is_essay(parts) => unweighted::of_essay(parts),
            _ => unweighted::if_evident(reply, parts).unwrap_or_else(|| {
                let mut found = Vec::with_capacity(128);
                features::each(reply, parts, topic, |words| found.push(weights::key(words)));
                self.weights.verdict(found, unweighted::may_abstain(parts, topic.asked))
            }),
        }
    }

    /// The first part from its marker on, with any list that runs on from it.
    fn guessed(&self, parts: &[Part]) -> String {
        let first = &parts[0].clause.words;
        let marker = self.guess.find(first.as_bytes()).map_or(0, |found| found.start());
        let mut text = String::from(first.get(marker..).unwrap_or(first));
        let runs_on = |part: &&Part| part.clause.link == Link::Other && !part.role.is_guess() && part.lists_choices();
        text.extend(parts[1..].iter().take(3).take_while(runs_on).map(|part| &part.clause.words[1..]));
        words::unquote(&text)
    }
}
