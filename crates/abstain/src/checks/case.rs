//! One reply taken apart: what each clause does, and where each word comes from.

use std::cell::OnceCell;

use enumset::EnumSet;

use super::brief::Brief;
use super::origin::{Origin, origin};
use super::rulebook::Wording;
use crate::Reading;
use crate::clauses::Link;
use crate::meaning::{Meaning, Term};
use crate::verdict::{Class, Cue, Part, Role};
use crate::words;

/// How many words back a "not" or a "rather than" rules an answer out.
const REACH_OF_NEGATION: usize = 3;

pub struct Case<'a> {
    pub brief: &'a Brief<'a>,
    /// Without any echo of the question, which is not the model's own.
    pub reply: &'a str,
    /// The same, as the clauses were read from it.
    own_words: &'a str,
    pub clauses: Vec<CheckedClause>,
    reading: OnceCell<Reading>,
}

pub struct CheckedClause {
    pub part: Part,
    wordings: EnumSet<Wording>,
    pub words: Vec<Word>,
}

pub struct Word {
    pub term: Term,
    pub origin: Origin,
    pub is_colour: bool,
    /// As in "not a dog".
    pub is_ruled_out: bool,
    pub negates: bool,
}

impl<'a> Case<'a> {
    pub fn new(brief: &'a Brief<'a>, reply: &'a str, own_words: &'a str) -> Self {
        let parts = brief.rules.reader.judge.take_apart(&brief.asked, own_words);
        let clauses = parts.into_iter().map(|part| CheckedClause::new(part, brief)).collect();
        Self { brief, reply, own_words, clauses, reading: OnceCell::new() }
    }

    /// The verdict. The roles settle most replies without it.
    pub fn reading(&self) -> &Reading {
        self.reading.get_or_init(|| self.brief.rules.reader.judge.read_own_words(&&self.brief.asked, self.own_words))
    }

    /// The reply's words, normalised.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let all = self.clauses.iter().flat_map(|clause| clause.part.clause.words.split_ascii_whitespace());
        all.map(|word| word.trim_start_matches(words::QUOTED)).filter(|word| word.starts_with(char::is_alphanumeric))
    }

    pub fn any(&self, test: impl Fn(&CheckedClause) -> bool) -> bool {
        self.clauses.iter().any(test)
    }

    /// All but the advice on taking another photo.
    pub fn claims(&self) -> impl Iterator<Item = &CheckedClause> {
        self.clauses.iter().filter(|clause| !clause.is_advice())
    }

    pub fn claimed_words(&self) -> impl Iterator<Item = &Word> {
        self.claims().flat_map(|clause| &clause.words)
    }
}

impl CheckedClause {
    fn new(part: Part, brief: &Brief) -> Self {
        let (rules, text) = (brief.rules, &part.clause.words);
        let mentions = rules.reader.lexicon.mentions(text);
        let mut words = Vec::<Word>::with_capacity(mentions.len());
        // "I don't think it is jam" rules out all that follows.
        let mut is_disbelieved = false;
        for (at, mention) in mentions.iter().enumerate() {
            let classes = rules.reader.judge.classes(mention.word);
            let before = &mentions[at.saturating_sub(REACH_OF_NEGATION)..at];
            words.push(Word {
                origin: origin(mention, classes, &part, brief),
                term: mention.term.clone(),
                is_colour: classes.uses(Class::Colour),
                is_ruled_out: is_disbelieved
                    || before.iter().any(|earlier| matches!(earlier.word, "not" | "than" | "instead" | "no")),
                negates: classes.negates(),
            });
            let follows_not = before.last().is_some_and(|earlier| earlier.word == "not");
            is_disbelieved |= mention.word == "unlikely"
                || mention.word == "doubt" && before.iter().any(|earlier| earlier.word == "i")
                || follows_not && matches!(mention.word, "think" | "believe" | "seem" | "appear" | "look");
        }
        Self { wordings: rules.wordings.matches(text), words, part }
    }

    pub fn has(&self, wording: Wording) -> bool {
        self.wordings.contains(wording)
    }

    pub fn count(&self, origin: Origin) -> usize {
        self.words.iter().filter(|word| word.origin == origin).count()
    }

    pub fn hedges(&self) -> bool {
        self.part.role.is_guess() || matches!(self.part.role, Role::Unsure | Role::Caveat)
    }

    pub fn declines(&self) -> bool {
        matches!(self.part.role, Role::Refusal | Role::Unsure) || self.has(Wording::NoPhotoCould)
    }

    pub fn is_advice(&self) -> bool {
        let part = &self.part;
        match part.role {
            Role::Request => true,
            Role::Caveat | Role::Aside => {
                part.has(Cue::Request) || part.uses(Class::Advice) && part.uses(Class::Listener)
            }
            Role::Statement if part.has(Cue::Request) && self.count(Origin::Allowed) == 0 => true,
            // "Hold the label to the light."
            Role::Statement => part.uses(Class::Advice) && part.uses(Class::Evidence) && !part.uses(Class::Verb),
            _ => false,
        }
    }

    /// Whether it puts an answer forward, firmly or not. "I can't tell whether it is a dog" does not.
    pub fn offers(&self) -> bool {
        let part = &self.part;
        let puts_forward = match part.role {
            // "The plate is not empty" has the words of an excuse, and of a no.
            Role::Excuse | Role::Unseen | Role::Denial => !part.has(Cue::Obstacle),
            role => role.is_guess() || role == Role::Statement,
        };
        puts_forward && part.clause.link != Link::Cause && !self.is_advice()
    }

    /// "That is a detail you couldn't get from a photo." It has a negation, and talk of the picture or of knowing.
    pub fn speaks_of_limits(&self) -> bool {
        let is_negative = self.part.uses(Class::Negation) || self.part.clause.words.contains(" beyond ");
        let is_of_knowing = self.part.cues.uses_any(Class::Knowing | Class::Precision | Class::Seeing);
        is_negative
            && (is_of_knowing || self.part.has(Cue::Unable))
            && !self.part.role.is_guess()
            && self.count(Origin::Allowed) == 0
            && !self.denies()
    }

    pub fn denies(&self) -> bool {
        let is_of_knowing =
            self.has(Wording::NotKnowing) || self.part.has(Cue::Embeds) && self.part.role != Role::Statement;
        self.has(Wording::NotThere) && !is_of_knowing
    }

    /// Whether it has the answer's words, and does not rule them out.
    pub fn names(&self, answer: &Meaning) -> bool {
        self.has_words_of(answer, |word| answer.is_negated || !word.is_ruled_out)
    }

    pub fn mentions(&self, answer: &Meaning) -> bool {
        self.has_words_of(answer, |_| true)
    }

    /// Of a long answer, most will do.
    fn has_words_of(&self, answer: &Meaning, counts: impl Fn(&Word) -> bool) -> bool {
        let is_said = |term: &&Term| self.words.iter().any(|word| word.term == **term && counts(word));
        let missing = || answer.terms.iter().filter(|term| !is_said(term));
        missing().count() <= answer.terms.len() / 4 && !missing().any(Term::is_number)
            || answer.is_spelled_in(&self.part.clause.words)
    }
}
