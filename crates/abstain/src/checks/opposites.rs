//! Pairs such as open and closed, of which a reply may use either to answer a yes/no question.

use foldhash::HashMap;

use crate::meaning::{Lexicon, Term};
use crate::{Phrases, words};

/// For each term, those that say the opposite.
pub struct Opposites(HashMap<Term, Vec<Term>>);

impl Opposites {
    pub fn new(phrases: &Phrases, lexicon: &Lexicon) -> Self {
        let terms = |side| -> Vec<_> {
            lexicon.mentions(&words::normalise(side)).into_iter().map(|mention| mention.term).collect()
        };
        let mut opposites = HashMap::<Term, Vec<Term>>::default();
        for (one, other) in phrases.list("opposites").iter().filter_map(|line| line.split_once('/')) {
            for [side, against] in [[one, other], [other, one]] {
                let against = terms(against);
                terms(side).into_iter().for_each(|term| opposites.entry(term).or_default().extend_from_slice(&against));
            }
        }
        Self(opposites)
    }

    pub fn has(&self, term: &Term) -> bool {
        self.0.contains_key(term)
    }

    pub fn are(&self, one: &Term, other: &Term) -> bool {
        self.0.get(one).is_some_and(|opposites| opposites.contains(other))
    }
}
