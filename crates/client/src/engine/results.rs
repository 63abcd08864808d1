//! What the job has made of each row so far.

use std::collections::{BTreeMap, BTreeSet};

use crate::cache::SetAside;
use crate::{Job, Rejected, Rejection, Reply, Review, RowError, RowResult, Standing, Usage};

/// Where a job's replies came from, in whichever session they were bought.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Provenance {
    /// As the server named them.
    pub models: BTreeSet<String>,
    /// Their prompt and completion tokens.
    pub usage: Usage,
}

impl Provenance {
    pub(super) fn add(&mut self, replies: &[Reply]) {
        for reply in replies {
            let Reply { prompt_tokens, completion_tokens, .. } = *reply;
            self.usage += Usage { prompt_tokens, completion_tokens, ..Usage::default() };
            if !self.models.contains(&reply.model) {
                self.models.insert(reply.model.clone());
            }
        }
    }
}

/// A prompt's replies, with the job's review for each row that has it.
pub struct Reviewed<T> {
    /// Those set aside included.
    pub held: u32,
    pub replies: Vec<Reply>,
    reviews: Vec<Review<T>>,
}

impl<T> Reviewed<T> {
    pub fn new(job: &impl Job<Output = T>, rows: &[u32], mut replies: Vec<Reply>) -> Self {
        let held = replies.len() as u32;
        replies.retain(|reply| match reply.set_aside {
            Some(SetAside::SameForAll) => !job.replies_differ(),
            other => other.is_none(),
        });
        let reviews = rows.iter().map(|&row| job.review(row as usize, &replies)).collect();
        Self { held, replies, reviews }
    }

    pub fn missing(&self) -> u32 {
        self.neediest().map_or(0, missing)
    }

    pub fn rejections(&self) -> &[Rejection] {
        self.neediest().map_or(&[], |review| &review.rejections)
    }

    /// The rejected replies from this position on.
    pub fn rejected_from(&self, position: usize) -> Vec<Rejected> {
        rejected(self.rejections().iter().filter(|rejection| rejection.position >= position), &self.replies)
    }

    fn neediest(&self) -> Option<&Review<T>> {
        self.reviews.iter().max_by_key(|review| missing(review))
    }
}

fn missing<T>(review: &Review<T>) -> u32 {
    match review.standing {
        Standing::Done(_) => 0,
        Standing::Needs(count) => count.max(1),
    }
}

fn rejected<'a>(rejections: impl Iterator<Item = &'a Rejection>, replies: &[Reply]) -> Vec<Rejected> {
    let with_text =
        |&Rejection { position, reason }| Some(Rejected { reason, text: replies.get(position)?.text.clone() });
    rejections.filter_map(with_text).collect()
}

pub struct Results<T> {
    outputs: Vec<Option<T>>,
    errors: BTreeMap<u32, RowError>,
    rejected: BTreeMap<u32, Vec<Rejected>>,
    done: usize,
    pub provenance: Provenance,
}

impl<T> Results<T> {
    pub fn new(rows: usize) -> Self {
        let outputs = std::iter::repeat_with(|| None).take(rows).collect();
        Self { outputs, errors: BTreeMap::new(), rejected: BTreeMap::new(), done: 0, provenance: Provenance::default() }
    }

    pub fn done(&self) -> usize {
        self.done
    }

    pub fn failed(&self) -> usize {
        self.errors.len()
    }

    /// Replaces what stood for these rows, which are those that were reviewed.
    pub fn record(&mut self, rows: &[u32], reviewed: Reviewed<T>) {
        for (&row, review) in rows.iter().zip(reviewed.reviews) {
            if !review.rejections.is_empty() {
                self.rejected.insert(row, rejected(review.rejections.iter(), &reviewed.replies));
            }
            let output = if let Standing::Done(output) = review.standing { Some(output) } else { None };
            if output.is_some() {
                self.errors.remove(&row);
            }
            self.done += usize::from(output.is_some());
            self.done -= usize::from(std::mem::replace(&mut self.outputs[row as usize], output).is_some());
        }
    }

    pub fn give_up(&mut self, rows: &[u32], error: &RowError) {
        tracing::debug!("giving up on rows {rows:?}: {error}");
        let unanswered = rows.iter().filter(|&&row| self.outputs[row as usize].is_none());
        self.errors.extend(unanswered.map(|&row| (row, error.clone())));
    }

    pub fn into_rows(self) -> impl ExactSizeIterator<Item = RowResult<T>> {
        let Self { outputs, mut errors, mut rejected, .. } = self;
        outputs.into_iter().enumerate().map(move |(row, output)| RowResult {
            output: output.ok_or_else(|| errors.remove(&(row as u32)).unwrap_or(RowError::Unfinished)),
            rejected: rejected.remove(&(row as u32)).unwrap_or_default(),
        })
    }
}
