//! Whether all that a reply names comes from the question, a person or a note. The writer has not seen the image.

use super::case::{Case, CheckedClause, Word};
use super::origin::Origin;
use super::rulebook::Wording;
use crate::clauses::Link;
use crate::verdict::Role;
use crate::words;
use crate::{Kind, Stance};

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
    let lexicon = &case.brief.rules.reader.lexicon;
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
    let reasons = &case.brief.rules.reasons;
    let mut giving_one = case.claims().filter(|clause| clause.has(Wording::Reason));
    let explains =
        |clause: &CheckedClause| clause.part.clause.link == Link::Cause && clause.part.role == Role::Statement;
    case.claims().any(|clause| explains(clause) && clause.count(Origin::Unknown) > 0)
        || giving_one
            .any(|clause| reasons.matches(&clause.part.clause.words) & !reasons.matches(case.brief.source()) != 0)
}

pub fn invented_detail(case: &Case) -> bool {
    let is_new = |origin| matches!(origin, Origin::Unknown | Origin::Rival);
    let new_words = case.claimed_words().filter(|word| is_new(word.origin) && !word.is_ruled_out).count();
    // "There is nothing but an address" takes its denial back.
    let excepts =
        |clause: &CheckedClause| case.brief.stance() == Stance::Absent && clause.part.clause.link == Link::Contrast;
    let describes = case.claims().any(|clause| {
        clause.part.role == Role::Statement && clause.count(Origin::Unknown) > usize::from(!excepts(clause))
    });
    describes
        || changes_the_subject(case)
        || new_words > if case.brief.stance().gives_answer() { NEW_WORDS_IN_AN_ANSWER } else { NEW_WORDS_IN_A_REFUSAL }
}

/// "The truck is red" or "there are two dogs", to a question about a car or about cats.
fn changes_the_subject(case: &Case) -> bool {
    let has_new_subject = |clause: &CheckedClause| {
        let opens_with_it = clause.part.clause.words.starts_with(" the ")
            && clause.words.get(1).is_some_and(|word| word.origin == Origin::Unknown);
        let is_counted = |pair: &[Word]| pair[0].term.is_number() && pair[1].origin == Origin::Unknown;
        opens_with_it || case.brief.asked.kind == Kind::Count && clause.words.windows(2).any(is_counted)
    };
    case.brief.stance().gives_answer() && case.claims().any(has_new_subject)
}
