//! One list of rows from several sources, of which any limit takes the same share of each.

use foldhash::HashMap;
use rayon::prelude::*;

use super::choice::Choice;
use crate::{Question, stable_hash};

struct Placed {
    /// How far through its source it first comes, from 0 to 1.
    progress: f64,
    source: usize,
    choice: Choice,
}

/// A limit takes each source from its start, so it never takes a twin before its original. A question that several
/// sources have is as the first of them has it.
pub(super) fn merge(sources: Vec<Vec<Choice>>, limit: Option<usize>) -> Vec<Choice> {
    let mut all = Vec::<Placed>::with_capacity(sources.iter().map(Vec::len).sum());
    let mut places = HashMap::default();
    for (source, choices) in sources.into_iter().enumerate() {
        let length = choices.len() as f64;
        for (at, choice) in choices.into_iter().enumerate() {
            let progress = (at as f64 + 0.5) / length;
            let place = *places.entry(choice.index).or_insert(all.len());
            match all.get_mut(place) {
                Some(known) => known.progress = known.progress.min(progress),
                None => all.push(Placed { progress, source, choice }),
            }
        }
    }
    if let Some(limit) = limit {
        all.sort_by(|a, b| a.progress.total_cmp(&b.progress).then(a.source.cmp(&b.source)));
        all.truncate(limit);
    }
    all.into_iter().map(|placed| placed.choice).collect()
}

/// Into the input's order. The questions from `first_twin` on are new, and each goes to some place among the rows of its
/// photo: at the end, a dialogue would teach that its last turns are the ones to decline.
pub(super) fn sort(chosen: &mut [Choice], questions: &[Question], first_twin: usize) {
    chosen.par_sort_unstable_by_key(|choice| choice.index);
    let (read, twins) = chosen.split_at(chosen.partition_point(|choice| choice.index < first_twin));
    if twins.is_empty() {
        return;
    }
    let image = |choice: &Choice| &*questions[choice.index].image;
    let mut rows_of: HashMap<_, Vec<usize>> = twins.iter().map(|twin| (image(twin), Vec::new())).collect();
    for choice in read {
        rows_of.entry(image(choice)).and_modify(|rows| rows.push(choice.index));
    }
    // Twice a row's index is the gap before it.
    let position = |choice: &Choice| {
        let neighbours = if choice.index < first_twin { &[][..] } else { &rows_of[image(choice)] };
        let Some(last) = neighbours.last() else { return 2 * choice.index + 1 };
        let turn = stable_hash("turn", &questions[choice.index].id) % (neighbours.len() as u64 + 1);
        2 * neighbours.get(turn as usize).copied().unwrap_or(last + 1)
    };
    chosen.par_sort_by_cached_key(position);
}
