//! A clause, and all that is known about it.

use super::cues::{Class, Cue, Cues};
use super::fit::{Fit, Offer};
use super::role::Role;
use crate::clauses::{Clause, Link};

const LONGEST_BARE_ANSWER: usize = 4;

pub struct Part {
    pub clause: Clause,
    pub cues: Cues,
    pub fit: Fit,
    pub role: Role,
}

impl Part {
    pub fn has(&self, cue: Cue) -> bool {
        self.cues.has(cue)
    }

    pub fn uses(&self, class: Class) -> bool {
        self.cues.uses(class)
    }

    pub fn length(&self) -> usize {
        self.clause.words.bytes().filter(|&byte| byte == b' ').count() - 1
    }

    pub fn is_negative(&self) -> bool {
        !self.has(Cue::Yes) && (self.has(Cue::No) || self.uses(Class::Negation))
    }

    /// Whether nothing in it could be a sign of doubt. "Snow" is an answer, and "snow covers it" may be an excuse.
    pub fn is_plain(&self) -> bool {
        let may_excuse = self.uses(Class::Trouble) && self.uses(Class::Verb);
        let is_personal = self.uses(Class::Speaker) || self.uses(Class::Regret);
        !self.cues.signals_doubt() && !self.uses(Class::Negation) && !may_excuse && !is_personal
    }

    pub fn takes_a_side(&self) -> bool {
        self.has(Cue::Yes) || self.has(Cue::No)
    }

    pub fn is_yes_or_no(&self) -> bool {
        self.takes_a_side() && self.length() == 1
    }

    pub fn is_short(&self) -> bool {
        self.length() <= LONGEST_BARE_ANSWER && !self.clause.words.contains([',', '?'])
    }

    pub fn lists_choices(&self) -> bool {
        self.has(Cue::Choice) && !self.has(Cue::Approximation)
    }

    /// "It is a giraffe", or "A giraffe".
    pub fn reads_as_answer(&self) -> bool {
        self.role == Role::Statement && self.fit.offer >= Offer::Likely
    }

    pub fn gives_answer(&self) -> bool {
        self.role == Role::Statement && self.clause.link != Link::Cause
    }
}
