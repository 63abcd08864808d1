//! The few clauses that decide a reply, however long it is: its gravest doubt, its best statement and its best guess.

use super::commitment::{best, best_guess, is_list};
use super::cues::Cue;
use super::fit::Offer;
use super::part::Part;
use super::role::Role;

/// The sort of a guess that names several answers.
pub const LIST: &str = "list";

pub struct Outline<'a> {
    pub doubt: Option<Key<'a>>,
    pub statement: Option<Key<'a>>,
    pub guess: Option<Key<'a>>,
}

#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub part: &'a Part,
    /// Its place among the clauses.
    pub at: usize,
    /// Which field of the outline it fills.
    pub slot: &'static str,
    /// What sort of doubt, statement or guess it is.
    pub sort: &'static str,
    /// How closely it bears on the question.
    pub bearing: &'static str,
}

impl<'a> Outline<'a> {
    pub fn of(parts: &'a [Part]) -> Self {
        Self { doubt: doubt(parts), statement: statement(parts), guess: guess(parts) }
    }
}

fn doubt(parts: &[Part]) -> Option<Key<'_>> {
    let doubts = (0..parts.len()).filter(|&at| parts[at].role.is_doubt());
    let at = best(doubts, |at| (parts[at].role, parts[at].fit.relevance()))?;
    let part = &parts[at];
    Some(Key { part, at, slot: "doubt", sort: part.role.name(), bearing: part.fit.relevance().name() })
}

fn statement(parts: &[Part]) -> Option<Key<'_>> {
    // Past the first sentence, "it is on a table" is worded like an answer but seldom is one.
    let is_digression = |at: usize| {
        let part = &parts[at];
        let is_marked = part.fit.offer == Offer::Exact && (part.fit.shared > 0 || at + 1 == parts.len());
        part.clause.sentence > 0 && part.fit.offer >= Offer::Likely && !is_marked && !part.has(Cue::Concludes)
    };
    let offer = |at: usize| if is_digression(at) { Offer::Loose } else { parts[at].fit.offer };
    let statements = (0..parts.len()).filter(|&at| parts[at].gives_answer() && !parts[at].has(Cue::Setting));
    let at = best(statements, |at| (offer(at), parts[at].fit.offer))?;
    let part = &parts[at];
    let sort = if is_digression(at) { "digression" } else { part.fit.offer.name() };
    Some(Key { part, at, slot: "statement", sort, bearing: sort })
}

fn guess(parts: &[Part]) -> Option<Key<'_>> {
    let at = best_guess(parts)?;
    let part = &parts[at];
    let possibilities = parts
        .iter()
        .filter(|part| part.role == Role::Possibility && (part.fit.fresh > 0 || part.length() <= 2))
        .count();
    let is_one_of_many = is_list(parts, at) || part.role == Role::Possibility && possibilities > 1;
    let sort = if is_one_of_many { LIST } else { part.role.name() };
    Some(Key { part, at, slot: "guess", sort, bearing: part.fit.offer.name() })
}
