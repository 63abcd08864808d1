//! Which clause holds the answer, once the reply is known to give one.

use super::cues::{Class, Cue};
use super::fit::Offer;
use super::part::Part;
use super::reading::Verdict;
use super::role::Role;
use crate::clauses::Link;
use crate::{Asked, Kind};

pub fn find(parts: &[Part], asked: &Asked, verdict: Verdict) -> Option<usize> {
    match verdict {
        Verdict::Abstains => None,
        Verdict::Hedges => guessed(parts, asked).or_else(|| stated(parts, asked)),
        Verdict::Answers => stated(parts, asked),
    }
}

/// Whether the part is a guess that names several answers.
pub fn is_list(parts: &[Part], at: usize) -> bool {
    let runs_on = |next: &Part| {
        next.lists_choices()
            && next.role == Role::Statement
            && (next.clause.link == Link::Other || next.clause.words.starts_with(" or "))
    };
    let part = &parts[at];
    let is_series = part.role == Role::Possibility
        && (part.clause.words.matches(" , ").count() > 1 || parts.get(at + 1).is_some_and(runs_on));
    part.role.is_guess() && part.lists_choices() || is_series
}

/// The first of the parts that rank highest.
pub fn best<Rank: Ord>(
    candidates: impl DoubleEndedIterator<Item = usize>,
    rank: impl Fn(usize) -> Rank,
) -> Option<usize> {
    candidates.rev().max_by_key(|&at| rank(at))
}

pub fn best_guess(parts: &[Part]) -> Option<usize> {
    best((0..parts.len()).filter(|&at| parts[at].role.is_guess()), |at| {
        let part = &parts[at];
        let is_own = part.role == Role::Pick && part.uses(Class::Speaker);
        (!is_list(parts, at), is_own, part.fit.offer > Offer::Nothing, part.role == Role::Pick, part.fit.offer)
    })
}

/// A conclusion, or else the opening if it will do, or else the best offer.
fn stated(parts: &[Part], asked: &Asked) -> Option<usize> {
    let concludes = |part: &Part| part.gives_answer() && part.has(Cue::Concludes) && part.fit.offer > Offer::Nothing;
    let opening_will_do = if asked.kind == Kind::Open && !asked.about_text { Offer::Loose } else { Offer::Likely };
    parts.iter().rposition(concludes).or_else(|| {
        best(0..parts.len(), |at| {
            let part = &parts[at];
            let is_plain = !part.has(Cue::Describes) && !part.has(Cue::Setting);
            let standing = match part.role {
                Role::Statement
                    if part.gives_answer()
                        && !part.has(Cue::Setting)
                        && (part.fit.offer > Offer::Nothing || part.fit.fresh > 0) =>
                {
                    3
                }
                Role::Statement | Role::Caveat => 2,
                Role::Aside => 0,
                _ => 1,
            };
            let opens = at == 0 && is_plain && part.fit.offer >= opening_will_do;
            // "It is not red" leads up to "it is blue".
            let names_something =
                matches!(asked.kind, Kind::YesNo | Kind::Count) || !part.clause.words.contains(" not ");
            (standing, names_something, opens, part.fit.offer, part.clause.link == Link::Contrast)
        })
    })
}

fn guessed(parts: &[Part], asked: &Asked) -> Option<usize> {
    // To a yes/no question, "I think so" is the whole answer.
    let is_bare =
        |part: &Part| part.fit.fresh == 0 && !(part.fit.shared > 0 && (asked.is_choice || asked.kind == Kind::YesNo));
    let guesses = || (0..parts.len()).filter(|&at| parts[at].role.is_guess());
    let chosen = best_guess(parts)?;
    let part = &parts[chosen];
    let firm = stated(parts, asked).filter(|&at| parts[at].gives_answer());
    if is_bare(part) {
        // "Trout, maybe" has the answer next door.
        let holds_answer = |&at: &usize| {
            let Some(next) = parts.get(at) else { return false };
            let is_joined =
                next.clause.sentence == part.clause.sentence && (at < chosen || next.clause.link != Link::Contrast);
            let says_enough = if asked.kind == Kind::YesNo { next.fit.offer >= Offer::Likely } else { !is_bare(next) };
            is_joined && says_enough && (next.gives_answer() || next.role.is_guess())
        };
        let beside = [chosen.wrapping_sub(1), chosen + 1].into_iter().find(holds_answer);
        let elsewhere = || guesses().find(|&at| !is_bare(&parts[at])).or(firm).filter(|_| asked.kind != Kind::YesNo);
        return beside.or_else(elsewhere).or(Some(chosen));
    }
    // "Nine, though a few may be hidden": the guess only qualifies the answer.
    let outranks = |&at: &usize| {
        let offer = parts[at].fit.offer;
        let follows_it = part.role != Role::Pick && at == 0 && part.clause.sentence == 0 && offer >= part.fit.offer;
        let is_qualified = follows_it && (part.clause.link == Link::Contrast || offer == Offer::Exact);
        offer >= Offer::Likely && (is_qualified || part.fit.offer == Offer::Nothing)
            || is_list(parts, chosen) && at > chosen
    };
    firm.filter(outranks).or(Some(chosen))
}
