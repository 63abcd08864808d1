//! The questions that the user keeps out: by id, or for being on a benchmark's image.

use compact_str::CompactString;
use foldhash::HashSet;
use rayon::prelude::*;

use crate::error::fail;
use crate::image::{ImageIndex, Likeness};
use crate::read::IdList;
use crate::{Question, Result};

/// The ids of the list, read in the light of those that there are.
pub fn excluded_ids(all: &[CompactString], excluded: &IdList) -> HashSet<CompactString> {
    if excluded.is_empty() {
        return HashSet::default();
    }
    let known: HashSet<&str> = all.iter().map(CompactString::as_str).collect();
    let ids = excluded.ids(|id| known.contains(id));
    let mut unknown: Vec<_> = ids.difference(&known).collect();
    unknown.sort_unstable();
    if !unknown.is_empty() {
        tracing::warn!(
            "{} of the {} ids to exclude match no question, among them {:?}; the input's ids look like {:?}",
            unknown.len(),
            ids.len(),
            &unknown[..unknown.len().min(3)],
            all[0]
        );
    }
    ids.into_iter().map(CompactString::from).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Closest {
    likeness: Likeness,
    /// In the benchmark.
    position: usize,
}

/// For each question, whether it is on an image of the benchmark.
pub fn held_out(questions: &[Question], benchmark: &[Question]) -> Result<Vec<bool>> {
    if benchmark.is_empty() {
        return Ok(vec![false; questions.len()]);
    }
    let names: Vec<_> = benchmark.iter().map(Question::image_name).collect();
    let index = ImageIndex::new(&names);
    let closest = |question: &Question| {
        question
            .image_names()
            .filter_map(|name| {
                index.find(&name).map(|found| Closest { likeness: found.likeness, position: found.positions[0] })
            })
            .min()
    };
    let found: Vec<_> = questions.par_iter().map(closest).collect();
    let mut barred = Vec::with_capacity(questions.len());
    for (question, found) in questions.iter().zip(found) {
        if let Some(Closest { likeness: Likeness::Perhaps, position }) = found {
            fail!(
                "cannot tell whether {} in the input is {} in the held-out file, since a file name alone does not identify an image; give both the same kind of path, with --image-template or in the files",
                question.image_name(),
                names[position]
            );
        }
        barred.push(found.is_some());
    }
    Ok(barred)
}
