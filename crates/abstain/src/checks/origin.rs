//! Where a word of a reply comes from.

use enumset::{EnumSet, enum_set};

use super::brief::{Brief, Others};
use crate::meaning::{Meaning, Mention};
use crate::verdict::{Class, Cues, Part, Role};
use crate::{Kind, Stance, words};

/// Talk of the picture and of knowing.
const TALK: EnumSet<Class> = enum_set!(
    Class::Stop
        | Class::Filler
        | Class::Knowing
        | Class::Evidence
        | Class::Precision
        | Class::Seeing
        | Class::Degree
        | Class::Negation
        | Class::Courtesy
);
/// A plain answer has no use for these, so there "hazard" or "rough" is about the picture.
const TALK_OF_DOUBT: EnumSet<Class> = enum_set!(
    Class::Hedging
        | Class::Regret
        | Class::Difficulty
        | Class::Checking
        | Class::Estimating
        | Class::Variety
        | Class::Working
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// An answer that the reply may name.
    Allowed,
    /// The question, the notes or a doubter.
    Source,
    /// It names nothing.
    Talk,
    /// An answer that the reply may not name.
    Rival,
    Unknown,
}

pub fn origin(mention: &Mention, classes: Cues, part: &Part, brief: &Brief) -> Origin {
    let term = &mention.term;
    let is_in = |answers: &[Meaning]| answers.iter().any(|answer| answer.terms.contains(term));
    let is_quoted =
        || part.clause.has_name && part.clause.words.contains(&format!("{}{} ", words::QUOTED, mention.word));
    let is_talk = classes.uses_any(TALK) || brief.stance() != Stance::Plain && classes.uses_any(TALK_OF_DOUBT);
    // "One" is mostly a pronoun, and "100%" and "two possibilities" count nothing in the picture.
    let counts = brief.asked.kind == Kind::Count && (part.role.is_guess() || part.role == Role::Statement);
    let counts_guesses = || part.clause.words.contains(&format!(" {} possibilit", mention.word));
    let is_figurative = mention.word == "one" && !counts
        || term.is_number() && (part.role.is_doubt() && term.is("100") || counts_guesses());
    let is_given = is_in(&brief.given) || brief.given.iter().any(|answer| answer.as_one_word() == mention.word);
    if is_given {
        Origin::Allowed
    } else if is_figurative || classes.uses(Class::Stop) && !term.is_number() {
        Origin::Talk
    } else if term.is_among(&brief.question_terms) {
        Origin::Source
    } else if is_talk || brief.rules.free_terms.contains(term) {
        // "Man" and "sign" name nothing, until they are offered as the answer that somebody gave.
        let is_whole_rival = || brief.others().rivals.iter().any(|rival| rival.terms == std::slice::from_ref(term));
        let is_offered = part.role.is_guess() && !classes.uses(Class::Filler) && !brief.stance().gives_answer();
        if (is_offered || is_quoted()) && is_whole_rival() { Origin::Rival } else { Origin::Talk }
    } else {
        let Others { variants, rivals, remarks } = brief.others();
        if is_in(variants) {
            Origin::Allowed
        } else if term.is_among(remarks) {
            Origin::Source
        } else if is_in(rivals) {
            Origin::Rival
        } else if brief.given.iter().chain(variants).any(|answer| answer.has_form(mention.word)) {
            Origin::Allowed
        } else {
            Origin::Unknown
        }
    }
}
