//! A model's reply beside people's votes.

use enumset::{EnumSet, enum_set};

use super::Panel;
use crate::meaning::{Meaning, Mention, Relation, Term};
use crate::verdict::Class;
use crate::{Answers, words};

/// Words with which a reply frames its answer: "probably", "I count".
const FRAMING: EnumSet<Class> =
    enum_set!(Class::Filler | Class::Knowing | Class::Seeing | Class::Hedging | Class::Estimating | Class::Working);

impl Panel<'_> {
    /// Whether the text has a word, or a part of one, in common with what someone answered: "stuffed bear" for "teddy bear".
    pub fn has_a_vote_like(&self, text: &str) -> bool {
        let own = self.meaning_of(text);
        let is_like = |other: &Meaning| {
            own.relation_despite_slips(other) != Relation::Unrelated
                || own.terms.iter().any(|term| term.is_among(&other.terms))
                || other.has_form(own.as_one_word())
                || own.has_form(other.as_one_word())
        };
        self.answers.iter().any(|answer| is_like(&answer.meaning))
    }

    /// Whether the text is the leading answer in other words, or a finer form of it that someone gave.
    pub fn is_leading_answer(&self, text: &str) -> bool {
        let (Some(pool), meaning) = (self.pools().first(), self.meaning_of(text)) else { return false };
        let is_same = |&at: &usize| {
            let own = &self.answers[at].meaning;
            meaning.relation_to(own) == Relation::Same && own.includes(&self.answers[pool.lead].meaning)
        };
        pool.members.iter().any(is_same)
    }

    /// "It is not red", where most said red.
    pub fn is_leading_answer_denied(&self, text: &str) -> bool {
        let (Some(pool), own) = (self.pools().first(), self.meaning_of(text)) else { return false };
        let leading = &self.answers[pool.lead].meaning;
        let mut named = own.terms.iter();
        own.is_negated && !leading.is_negated && named.next().is_some_and(|first| leading.terms.contains(first))
    }

    /// Whether the text, had a person given it, would count as saying that it is not there: "none", "no hat".
    pub fn is_a_denial(&self, text: &str) -> bool {
        const MOST_WORDS: usize = 3;
        let answer = Answers::from_iter([text.trim_end_matches('.')]);
        let votes = self.reader.votes.read_asked(&self.asked.words, &answer, &&self.asked);
        text.split_whitespace().count() <= MOST_WORDS
            && votes.tally.iter().any(|tally| self.reader.says_absent(tally, &self.asked))
    }

    fn meaning_of(&self, text: &str) -> Meaning {
        let mut meaning = self.reader.lexicon.meaning(text, &self.question_terms);
        let text = words::normalise(text);
        let mentions = self.reader.lexicon.mentions(&text);
        let frames = |term: &Term| mentions.iter().any(|mention| mention.term == *term && self.is_framing(mention));
        if !meaning.terms.iter().all(frames) {
            meaning.terms.retain(|term| !frames(term));
        }
        meaning
    }

    pub(super) fn is_framing(&self, mention: &Mention) -> bool {
        let classes = self.reader.judge.classes(mention.word);
        classes.uses_any(FRAMING) && !self.answers.iter().any(|answer| answer.meaning.terms.contains(&mention.term))
    }
}
