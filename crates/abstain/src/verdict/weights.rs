//! The model: adds up what each feature of a reply says for each verdict. `examples/fit` fits the numbers.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::features::Feature;
use super::reading::Verdict;

/// By the key of each feature, in the order of `Verdict::ALL`.
pub struct Weights(HashMap<u64, [i32; 3]>);

impl Weights {
    pub fn new<'a>(rows: impl IntoIterator<Item = (&'a str, [i32; 3])>) -> Self {
        Self(rows.into_iter().map(|(name, weights)| (key(name.split(' ')), weights)).collect())
    }

    pub fn built_in() -> Self {
        let lines = include_str!("../english/verdict_weights.tsv").lines().filter(|line| !line.starts_with('#'));
        const WELL_FORMED: &str = "the embedded weights are a name and three integers";
        Self::new(lines.map(|line| {
            let mut cells = line.split('\t');
            let name = cells.next().expect(WELL_FORMED);
            (name, Verdict::ALL.map(|_| cells.next().and_then(|cell| cell.parse().ok()).expect(WELL_FORMED)))
        }))
    }

    /// A feature counts once, however often it occurs.
    pub fn verdict(&self, features: &[Feature]) -> Verdict {
        let mut keys: Vec<_> = features.iter().map(|feature| key(feature.terms())).collect();
        keys.sort_unstable();
        keys.dedup();
        let mut sums = [0; 3];
        for weights in keys.iter().filter_map(|key| self.0.get(key)) {
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
        }
        let best = Verdict::ALL.into_iter().zip(sums).max_by_key(|(_, sum)| *sum);
        best.map_or(Verdict::Answers, |(verdict, _)| verdict)
    }
}

/// A hash, so that judging a reply builds no feature names.
fn key<'a>(terms: impl Iterator<Item = &'a str>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    terms.for_each(|term| term.hash(&mut hasher));
    hasher.finish()
}
