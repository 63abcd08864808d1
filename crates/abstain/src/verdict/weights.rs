//! Adds up what each feature of a reply says for each verdict. `training` fits the numbers.

use foldhash::HashMap;

use super::Verdict;

/// In the order of the file's columns.
pub const VERDICTS: [Verdict; 3] = [Verdict::Abstains, Verdict::Hedges, Verdict::Answers];

pub struct Weights(HashMap<u64, [i32; 3]>);

impl Weights {
    pub fn english() -> Self {
        Self::parse(include_str!("../english/verdict_weights.tsv"))
    }

    pub fn parse(table: &str) -> Self {
        let row = |line: &str| {
            let mut cells = line.split('\t');
            let feature = key(&[cells.next()?]);
            let mut weight = || cells.next()?.parse().ok();
            Some((feature, [weight()?, weight()?, weight()?]))
        };
        let rows = table.lines().filter(|line| !line.starts_with('#'));
        Self(rows.map(|line| row(line).expect("the embedded weights are a name and three integers")).collect())
    }

    /// A feature counts once, however often it occurs.
    pub fn verdict(&self, mut features: Vec<u64>, may_abstain: bool) -> Verdict {
        features.sort_unstable();
        features.dedup();
        let mut sums = [0; 3];
        for weights in features.iter().filter_map(|feature| self.0.get(feature)) {
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
        }
        let allowed =
            VERDICTS.into_iter().zip(sums).filter(|(verdict, _)| may_abstain || *verdict != Verdict::Abstains);
        allowed.max_by_key(|(_, sum)| *sum).map_or(Verdict::Answers, |(verdict, _)| verdict)
    }
}

/// FNV-1a of the words as if joined by spaces, so that judging a reply builds no feature names.
pub fn key(words: &[&str]) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    words.iter().fold(0xcbf2_9ce4_8422_2325, |hash, word| mix(word.bytes().fold(hash, mix), b' '))
}
