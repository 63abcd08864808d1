//! Whether a reply says that the thing is not there, as it must under `absent` and must not elsewhere.

use crate::checks::case::{Case, CheckedClause};
use crate::checks::origin::Origin;
use crate::checks::rulebook::{ForeignDenials, Wording};
use crate::meaning::Meaning;
use crate::verdict::{Cue, Role};
use crate::{Stance, words};

/// Says that the thing is not there, where people saw it.
pub fn invented_absence(case: &Case) -> bool {
    let (brief, asked) = (case.brief, &case.brief.asked);
    let may_deny = || match brief.stance() {
        Stance::Absent if brief.subject.guidance.missing.is_empty() => !denies_too_much(case),
        Stance::Absent => !speaks_of_more_than_is_missing(case),
        _ if brief.is_lenient() => brief.panel().may_be_absent(),
        // These must name their answer, and a denial may be it: "There are no dogs."
        Stance::Plain | Stance::Likely => true,
        _ => asked.is_negated,
    };
    case.claims().any(|clause| denies(clause, case)) && !may_deny()
}

/// That there is no fruit on the cake does not mean that there is nothing on it, nor that there is no cake.
fn denies_too_much(case: &Case) -> bool {
    let (brief, asked) = (case.brief, &case.brief.asked.words);
    let names_a_kind = !matches!(asked.split(' ').nth(2), Some("is" | "are" | "was" | "does" | "do"));
    let denies_all =
        case.any(|clause| clause.has(Wording::NothingAtAll)) && names_a_kind && !brief.source().contains(" nothing ");

    let words: Vec<_> = case.words().collect();
    let mut denied = words.windows(2).filter(|pair| matches!(pair[0], "no" | "any")).map(|pair| pair[1]);
    let is_the_setting = |thing: &str| {
        let is_where = ["on", "in"].iter().any(|place| asked.ends_with(&format!(" {place} the {thing} ")));
        is_where && !brief.others().remarks.iter().any(|term| brief.rules.reader.lexicon.terms(thing).contains(term))
    };
    denies_all || denied.any(is_the_setting)
}

/// Of a twin's photo only one thing is known. To "What is the man feeding the horse?", there may be a man or none.
fn speaks_of_more_than_is_missing(case: &Case) -> bool {
    let (brief, missing) = (case.brief, &case.brief.subject.guidance.missing);
    if !brief.is_english() {
        return false;
    }
    let missing = brief.rules.reader.lexicon.terms(&words::normalise(missing));
    let is_about_another = |clause: &CheckedClause| {
        let mut asked_about = clause.words.iter().filter(|word| word.origin == Origin::Source && !word.is_colour);
        asked_about.next().is_some_and(|first| !missing.contains(&first.term))
    };
    case.claims().filter(|clause| denies(clause, case)).any(is_about_another)
}

pub fn no_denial(case: &Case) -> bool {
    let brief = case.brief;
    let says_so = |clause: &CheckedClause| {
        // "They aren't white", to "Why are they white?"
        let contradicts = brief.is_english()
            && clause.part.role == Role::Denial
            && !clause.has(Wording::NotKnowing)
            && !clause.part.has(Cue::Unable);
        let is_new = |word: &&Meaning| !brief.question_terms.contains(&word.terms[0]);
        let is_bare = clause.offers() && brief.rules.bare_words.iter().filter(is_new).any(|word| clause.names(word));
        (denies(clause, case) || is_bare || contradicts) && !(brief.is_english() && is_of_something_else(clause))
    };
    brief.stance() == Stance::Absent && !brief.is_lenient() && !case.any(says_so)
}

/// "There is no dog" or "the hat has no color", to a question about a hat.
fn is_of_something_else(clause: &CheckedClause) -> bool {
    let names_another = clause.words.iter().any(|word| word.origin == Origin::Unknown && !word.negates);
    clause.has(Wording::GrantsIt) || names_another && clause.count(Origin::Source) + clause.count(Origin::Allowed) == 0
}

pub fn denies(clause: &CheckedClause, case: &Case) -> bool {
    match &case.brief.rules.foreign_denials {
        None => clause.denies(),
        // "Cannot know" may hold the words for "there is none".
        Some(ForeignDenials { absences, declines }) => {
            absences.is_match(&declines.replace_all(clause.part.clause.words.as_bytes(), b" "))
        }
    }
}
