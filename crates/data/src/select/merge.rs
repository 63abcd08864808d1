//! One list of rows from several sources, of which any limit takes the same share of each.

use foldhash::HashMap;

use super::Choice;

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
