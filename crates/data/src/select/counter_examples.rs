//! Finds `plain` rows that are worded as the other rows are, so that only the image tells the two kinds apart.

use std::collections::BTreeSet;

use foldhash::HashSet;
use idkgen_abstain::StanceReader;
use rayon::prelude::*;

use super::choice::{Choice, sample_order};
use crate::Question;
use crate::prompt::question_key;

pub fn wanted_for(rows: usize, ratio: f64) -> usize {
    (rows as f64 * ratio).round() as usize
}

/// A row of another stance, and the counter-examples that go with it.
struct Anchor {
    choice: Choice,
    key: String,
    wanted: usize,
    partners: Vec<Choice>,
}

#[derive(Clone, Copy, PartialEq)]
enum Match {
    SameText,
    Nearest,
}

/// Puts each row's counter-examples right after it, so that any limit keeps the ratio, and a larger limit includes a
/// smaller one. The `plain` rows among `chosen` count towards the ratio.
pub(super) fn add(
    questions: &[Question],
    chosen: Vec<Choice>,
    others: &[usize],
    ratio: f64,
    reader: &StanceReader,
) -> Vec<Choice> {
    let (plain, doubted): (Vec<_>, Vec<_>) = chosen.into_iter().partition(Choice::is_plain);
    let mut lacking = wanted_for(doubted.len(), ratio).saturating_sub(plain.len());
    let anchor = |(at, choice): (usize, Choice)| Anchor {
        key: question_key(&questions[choice.index].text),
        wanted: wanted_for(at + 1, ratio) - wanted_for(at, ratio),
        partners: Vec::new(),
        choice,
    };
    let mut anchors: Vec<_> = doubted.into_iter().enumerate().map(anchor).collect();
    let mut pool = Pool::new(questions, if lacking > 0 { others } else { &[] }, &anchors, reader);
    for kind in [Match::SameText, Match::Nearest] {
        for anchor in &mut anchors {
            while lacking > 0 && anchor.partners.len() < anchor.wanted {
                let Some(partner) = pool.take(&anchor.key, kind) else { break };
                anchor.partners.push(partner);
                lacking -= 1;
            }
        }
    }
    let (mut all, mut plain) = (Vec::new(), plain.into_iter());
    for Anchor { choice, wanted, partners, .. } in anchors {
        all.push(choice);
        all.extend(plain.by_ref().take(wanted - partners.len()));
        all.extend(partners);
    }
    all.extend(plain);
    all
}

/// The questions that nobody doubted, in the order of their text. Neighbours open with the same words.
struct Pool<'a> {
    candidates: BTreeSet<Candidate>,
    questions: &'a [Question],
    reader: &'a StanceReader,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    key: String,
    /// So that the order of the input changes nothing.
    sample_order: u64,
    index: usize,
}

impl<'a> Pool<'a> {
    fn new(questions: &'a [Question], others: &[usize], anchors: &[Anchor], reader: &'a StanceReader) -> Self {
        // One question about one image must not be both declined and answered.
        let doubted: HashSet<_> =
            anchors.iter().map(|anchor| (&*questions[anchor.choice.index].image, &*anchor.key)).collect();
        let candidate = |&index: &usize| {
            let question = &questions[index];
            let key = question_key(&question.text);
            let is_free = !doubted.contains(&(&*question.image, &*key));
            is_free.then(|| Candidate { key, sample_order: sample_order(question), index })
        };
        let mut candidates: Vec<_> = others.par_iter().filter_map(candidate).collect();
        candidates.par_sort_unstable();
        Self { candidates: candidates.into_iter().collect(), questions, reader }
    }

    /// Only the candidates that come up are weighed, and each leaves the pool whether or not it will do.
    fn take(&mut self, key: &str, kind: Match) -> Option<Choice> {
        loop {
            let nearest = self.nearest(key).filter(|nearest| kind == Match::Nearest || nearest.key == key)?.clone();
            self.candidates.remove(&nearest);
            if let Some(choice) = Choice::if_surely_plain(self.questions, nearest.index, self.reader) {
                return Some(choice);
            }
        }
    }

    fn nearest(&self, key: &str) -> Option<&Candidate> {
        let place = Candidate { key: key.into(), ..Candidate::default() };
        let (before, after) = (self.candidates.range(..&place).next_back(), self.candidates.range(&place..).next());
        let shared_opening =
            |other: &&Candidate| key.bytes().zip(other.key.bytes()).take_while(|(a, b)| a == b).count();
        before.into_iter().chain(after).max_by_key(shared_opening)
    }
}
