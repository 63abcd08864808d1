//! Whether all that a reply names comes from the question, a person or a note. The writer has not seen the image.

use super::Wording;
use super::case::{Case, Clause, Origin};
use crate::verdict::Role;
use crate::words::{self, Link};

/// A paraphrase brings a new word or two, and a description more. Declining takes more words than answering.
const NEW_WORDS_IN_AN_ANSWER: usize = 1;
const NEW_WORDS_IN_A_REFUSAL: usize = 2;

pub fn invented_number(case: &Case) -> bool {
    case.claimed_words().any(|word| word.origin == Origin::Unknown && word.term.is_number())
}

pub fn invented_colour(case: &Case) -> bool {
    case.claimed_words().any(|word| word.origin == Origin::Unknown && word.is_colour)
}

pub fn invented_name(case: &Case) -> bool {
    let lexicon = &case.brief.checks.reader.lexicon;
    let is_unknown = |name: &str| {
        let terms = lexicon.terms(&words::normalise(name));
        case.claimed_words().any(|word| word.origin == Origin::Unknown && terms.contains(&word.term))
    };
    case.any(|clause| clause.part.clause.has_name)
        && words::tokens(case.reply).windows(2).any(|pair| {
            let starts_sentence = pair[0].is_stop() || pair[0].text == ":";
            pair[1].is_capitalised() && !starts_sentence && is_unknown(pair[1].text)
        })
}

/// "It is too blurry", when nobody said so.
pub fn invented_reason(case: &Case) -> bool {
    let reasons = &case.brief.checks.reasons;
    let mut giving_one = case.claims().filter(|clause| clause.has(Wording::Reason));
    let explains = |clause: &Clause| clause.part.clause.link == Link::Cause && clause.part.role == Role::Statement;
    case.claims().any(|clause| explains(clause) && clause.count(Origin::Unknown) > 0)
        || giving_one
            .any(|clause| reasons.matches(&clause.part.clause.words) & !reasons.matches(case.brief.source()) != 0)
}

pub fn invented_detail(case: &Case) -> bool {
    let is_new = |origin| matches!(origin, Origin::Unknown | Origin::Rival);
    let new_words = case.claimed_words().filter(|word| is_new(word.origin) && !word.is_ruled_out).count();
    let describes =
        case.claims().any(|clause| clause.part.role == Role::Statement && clause.count(Origin::Unknown) > 1);
    describes
        || new_words > if case.brief.stance().gives_answer() { NEW_WORDS_IN_AN_ANSWER } else { NEW_WORDS_IN_A_REFUSAL }
}
