//! Whether a reply has as much doubt as its stance, and no more.

use super::absence::denies;
use super::sides;
use crate::checks::case::{Case, CheckedClause};
use crate::checks::origin::Origin;
use crate::checks::rulebook::Wording;
use crate::clauses::Link;
use crate::verdict::{Class, Cue, Role};
use crate::{Kind, Stance, Verdict};

/// Voices doubt where none is due, or more than is due.
pub fn doubts(case: &Case) -> bool {
    match case.brief.stance() {
        Stance::Plain => {
            case.any(|clause| clause.hedges() || matches!(clause.part.role, Role::Refusal | Role::Request))
        }
        Stance::Likely if !case.brief.is_english() => {
            !case.any(|clause| clause.part.has(Cue::Guess) || clause.part.has(Cue::Pick))
                && case.any(CheckedClause::declines)
        }
        Stance::Scattered | Stance::Unsure => {
            !case.brief.is_lenient() && case.any(|clause| clause.has(Wording::NoPhotoCould))
        }
        _ => false,
    }
}

/// Is surer than its stance: it answers with no doubt, or settles on an answer where it should decline.
pub fn states_guess(case: &Case) -> bool {
    let brief = case.brief;
    let is_certain =
        |clause: &CheckedClause| clause.has(Wording::Certainty) && !clause.words.iter().any(|word| word.negates);
    match brief.stance() {
        Stance::Plain => false,
        Stance::Absent if !brief.is_lenient() => false,
        Stance::Likely => {
            // To "What might this be?" the verdict takes a "probably" for an echo. Here it is the doubt that is due.
            let is_worded_as_guess = |clause: &CheckedClause| {
                clause.part.has(Cue::Pick) || clause.part.has(Cue::Guess) || clause.has(Wording::SoftDoubt)
            };
            let voices_doubt = case.any(|clause| clause.hedges() || clause.declines() || is_worded_as_guess(clause))
                || case.reading().verdict == Verdict::Hedges;
            !voices_doubt || case.any(is_certain)
        }
        _ => {
            let is_in_doubt =
                |clause: &CheckedClause| matches!(clause.part.role, Role::Unseen | Role::Denial | Role::Excuse);
            let has_declined = case.any(CheckedClause::declines)
                || brief.is_english() && case.any(CheckedClause::speaks_of_limits)
                || case.reading().verdict == Verdict::Abstains && (case.any(is_in_doubt) || lists_options(case))
                || brief.is_lenient() && case.any(|clause| denies(clause, case) || clause.part.role.is_guess());
            !has_declined || case.any(is_certain) || picks_one(case)
        }
    }
}

fn lists_options(case: &Case) -> bool {
    let options = &case.brief.subject.guidance.options;
    !options.is_empty() && case.any(|clause| clause.part.role.is_guess() && clause.count(Origin::Allowed) > 1)
}

fn picks_one(case: &Case) -> bool {
    let brief = case.brief;
    let offered = || case.clauses.iter().filter(|clause| clause.offers());
    let is_stated = |clause: &CheckedClause| {
        let lists = clause.part.lists_choices()
            || case
                .any(|other| other.part.role.is_guess() && other.part.clause.sentence == clause.part.clause.sentence);
        clause.part.role == Role::Statement && clause.count(Origin::Allowed) > 0 && !lists
    };
    if !brief.is_english() {
        // Its answers cannot be read, so it may guess only where it has options to list.
        let lists_nothing = |clause: &CheckedClause| clause.part.role.is_guess() && brief.given.is_empty();
        return !brief.is_lenient() && offered().any(lists_nothing);
    }
    if brief.is_lenient() {
        return offered().any(is_stated);
    }
    let named = |clause: &CheckedClause| brief.given.iter().filter(|option| clause.names(option)).count();
    let favours = |clause: &CheckedClause| clause.part.role == Role::Pick && named(clause) == 1;
    let named_in_all = brief.given.iter().filter(|option| case.any(|clause| clause.names(option))).count();
    let takes_a_side = brief.asked.kind == Kind::YesNo && !sides::taken(case).is_empty();
    // "I can't tell exactly, but it has expired."
    let goes_on_to_answer = |clause: &CheckedClause| {
        let is_asserted =
            clause.part.role == Role::Statement && !clause.part.uses(Class::Negation) && !clause.part.lists_choices();
        is_asserted
            && clause.part.clause.link == Link::Contrast
            && clause.count(Origin::Source) + clause.count(Origin::Unknown) > 0
    };
    offered().any(goes_on_to_answer)
        || named_in_all == 1
        || offered().any(|clause| favours(clause) || is_stated(clause))
        || takes_a_side
}
