//! POPE's ids start again in each split, and LLaVA tells the splits apart by adding to them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use idkgen_data::POPE_SPLITS;
use idkgen_data::read::Prediction;

/// For each split after the first.
const OFFSET: u64 = 10_000_000;

/// The gold split that each block of ids stands for.
#[derive(Default)]
pub struct Blocks<'a>(BTreeMap<u64, &'a str>);

/// Where the gold has a row's question.
pub struct Place<'a> {
    pub split: &'a str,
    pub id: String,
}

struct Id {
    block: u64,
    within: String,
}

impl Id {
    fn of(row: &Prediction) -> Self {
        match row.id.parse::<u64>() {
            Ok(id) => Self { block: id / OFFSET, within: (id % OFFSET).to_string() },
            Err(_) => Self { block: 0, within: row.id.to_string() },
        }
    }
}

impl<'a> Blocks<'a> {
    pub fn place(&self, row: &Prediction) -> Option<Place<'a>> {
        let id = Id::of(row);
        Some(Place { split: self.0.get(&id.block)?, id: id.within })
    }
}

/// By LLaVA's offsets, or else by whose questions fit best.
pub fn assign<'a>(
    splits: &[&'a str],
    rows: &[Prediction],
    fits: impl Fn(&'a str, &str, &Prediction) -> bool,
) -> Blocks<'a> {
    let mut fitting = BTreeMap::<(u64, &str), usize>::new();
    for row in rows {
        let id = Id::of(row);
        for &split in splits {
            *fitting.entry((id.block, split)).or_default() += usize::from(fits(split, &id.within, row));
        }
    }
    let has_offsets = fitting.keys().any(|&(block, _)| block > 0);
    let is_llavas = |block: u64, split: &str| {
        POPE_SPLITS.iter().position(|known| *known == split).is_none_or(|at| at as u64 == block)
    };
    let mut choices: Vec<_> =
        fitting.into_iter().filter(|&((block, split), _)| !has_offsets || is_llavas(block, split)).collect();
    choices.sort_by_key(|&(_, count)| Reverse(count));
    let mut blocks = BTreeMap::new();
    for ((block, split), _) in choices {
        if !blocks.values().any(|taken| *taken == split) {
            blocks.entry(block).or_insert(split);
        }
    }
    Blocks(blocks)
}
