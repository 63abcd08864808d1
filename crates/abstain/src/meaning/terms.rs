//! Terms and meanings, and how two of them compare.

use compact_str::CompactString;

use crate::words::QUOTED;

/// Shorter words differ by a letter without being a slip: "beach", "bench".
const SHORTEST_WITH_A_SLIP: usize = 6;
/// Comparing two words takes the product of their lengths.
const LONGEST_WITH_A_SLIP: usize = 60;

/// A word, or a name of several, in the one form in which it is compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term(pub(super) CompactString);

impl Term {
    pub fn is_number(&self) -> bool {
        self.0.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is(&self, text: &str) -> bool {
        self.0 == text
    }

    /// Allows a long word one slip of the keys.
    pub fn is_like(&self, other: &Self) -> bool {
        let (own, other) = (self.0.as_str(), other.0.as_str());
        let may_be_a_slip = || {
            (SHORTEST_WITH_A_SLIP..=LONGEST_WITH_A_SLIP).contains(&own.len().min(other.len()))
                && own.len().abs_diff(other.len()) <= 1
                && own.as_bytes()[0] == other.as_bytes()[0]
                && [own, other].iter().all(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()))
        };
        own == other || may_be_a_slip() && strsim::osa_distance(own, other) == 1
    }

    pub fn is_among<'a>(&self, terms: impl IntoIterator<Item = &'a Self>) -> bool {
        terms.into_iter().any(|term| self.is_like(term))
    }
}

/// A term, and the first word that it was made from.
pub struct Mention<'a> {
    pub word: &'a str,
    pub term: Term,
}

/// An answer's terms, without those that it only takes over from the question.
#[derive(Clone, Debug)]
pub struct Meaning {
    pub terms: Vec<Term>,
    /// Whether the question has every one of them, as it does when it offers a choice.
    pub is_in_question: bool,
    pub is_negated: bool,
    /// The "under" of "under the table".
    pub(super) place: Option<Term>,
    /// Without spaces, for "blue claws" and "blueclaws".
    pub(super) letters: Term,
    pub(super) is_several_words: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Same,
    /// Says the same and more: "gerbera daisy", of "daisy".
    Narrower,
    Broader,
    Unrelated,
}

impl Meaning {
    pub fn relation_to(&self, other: &Self) -> Relation {
        self.relation_by(other, Term::eq)
    }

    /// For an answer that is rare enough to be a slip of the keys. "Ireland" is as close to "iceland".
    pub fn relation_despite_slips(&self, other: &Self) -> Relation {
        self.relation_by(other, Term::is_like)
    }

    fn relation_by(&self, other: &Self, matches: impl Fn(&Term, &Term) -> bool) -> Relation {
        let covers = |long: &Self, short: &Self| {
            let has_its_numbers = short.numbers().next().is_none() || short.numbers().eq(long.numbers());
            has_its_numbers && short.terms.iter().all(|term| long.terms.iter().any(|own| matches(term, own)))
        };
        if self.is_negated != other.is_negated || self.place != other.place {
            return Relation::Unrelated;
        }
        match (covers(self, other), covers(other, self)) {
            (true, true) => Relation::Same,
            _ if matches(&self.letters, &other.letters) && self.numbers().eq(other.numbers()) => Relation::Same,
            (true, false) => Relation::Narrower,
            (false, true) => Relation::Broader,
            (false, false) => Relation::Unrelated,
        }
    }

    pub fn as_one_word(&self) -> &str {
        &self.letters.0
    }

    pub fn includes(&self, other: &Self) -> bool {
        matches!(self.relation_to(other), Relation::Same | Relation::Narrower)
    }

    /// Whether normalised text has it with other spacing: "Blue Claws" for "blueclaws".
    pub fn is_spelled_in(&self, words: &str) -> bool {
        let words: Vec<_> = words.split([' ', '-', QUOTED]).filter(|word| !word.is_empty()).collect();
        let letters = self.letters.0.as_str();
        let is_split = || words.windows(2).any(|pair| letters.strip_prefix(pair[0]) == Some(pair[1]));
        let is_joined = self.is_several_words
            && (0..words.len()).any(|at| words[at] == letters && words[..at].last() != Some(&"not"));
        is_joined || self.terms.len() == 1 && !self.is_several_words && is_split()
    }

    /// Whether the word is a part of it, or made from it: "claws" of "blueclaws", "skateboarder" of "skateboard".
    pub fn has_form(&self, word: &str) -> bool {
        const SHORTEST_PART: usize = 4;
        let is_within = |part: &str, whole: &str| part.len() >= SHORTEST_PART && whole.contains(part);
        !word.contains(|c: char| c.is_ascii_digit())
            && (is_within(word, &self.letters.0) || self.terms.iter().any(|term| is_within(&term.0, word)))
    }

    fn numbers(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| term.is_number())
    }
}
