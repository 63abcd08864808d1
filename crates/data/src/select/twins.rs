//! Twins: a question that people agree on, put again to a photo without the thing that it asks about.

use foldhash::{HashMap, HashSet};
use idkgen_abstain::things::{Distance, Premise, Things};
use idkgen_abstain::{Answers, Basis, Categories, Category, Guidance, Stance, StanceReader};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::choice::{Choice, sample_order};
use super::photos::Photos;
use crate::Question;
use crate::prompt::question_key;
use crate::question::{DENIAL, Twin, twin_id};

/// With more, the wording alone would say that a question is likelier to be declined than answered.
const MOST_FOR_A_QUESTION: usize = 2;
/// Candidates are weighed so many at a time, since few may be needed.
const BATCH: usize = 2048;

/// What `--twins` asks for.
pub struct TwinOptions<'a> {
    /// In all, with any that the input has.
    pub count: usize,
    /// At 0 and 1 there are none of the other sort. In between, either makes up for a lack of the other.
    pub near_share: f64,
    /// What they may ask about.
    pub things: &'a Things,
}

/// Before any limit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TwinCounts {
    /// As many as were asked for.
    pub wanted: usize,
    /// These count towards the number wanted.
    pub in_input: usize,
    /// Fewer than are wanted, if questions or photos ran out.
    pub made: usize,
    /// Of those that were made.
    pub near: usize,
    /// The questions that take a listed thing for granted, whether or not people agree on their answer.
    pub qualifying: usize,
    /// Those of them that could be given a twin, as far as they were looked at.
    pub agreed: usize,
    /// The photos whose scene is known.
    pub photos: usize,
}

pub(super) struct Twinned {
    pub pairs: Vec<Pair>,
    pub counts: TwinCounts,
}

pub(super) struct Pair {
    pub original: Choice,
    pub twin: Question,
}

struct Original<'a> {
    choice: Choice,
    premise: &'a Premise,
    /// Of its last twin.
    distance: Option<Distance>,
}

/// The pairs for a smaller count are the first of those for a larger one.
pub(super) fn make(
    questions: &[Question],
    held_out: &[bool],
    may_be_original: impl Fn(usize) -> bool + Sync,
    options: &TwinOptions,
    reader: &StanceReader,
) -> Twinned {
    let sighting = |(question, &is_held_out): (&Question, &bool)| {
        (!is_held_out && question.twin.is_none()).then(|| options.things.sighting(&question.text, &question.answers))
    };
    let sightings: Vec<_> = questions.par_iter().zip(held_out).map(sighting).collect();
    let premise = |index: usize| sightings[index].as_ref()?.premise.as_ref();
    let mut candidates: Vec<_> = (0..questions.len()).filter(|&index| premise(index).is_some()).collect();
    let (photos, ()) = rayon::join(
        || Photos::new(questions, &sightings),
        || candidates.sort_by_cached_key(|&index| sample_order(&questions[index])),
    );
    let counts = TwinCounts {
        wanted: options.count,
        in_input: questions.iter().filter_map(Question::twin_of).count(),
        qualifying: candidates.len(),
        photos: photos.count(),
        ..Default::default()
    };
    let mut maker = Maker { questions, options, photos, asked: HashSet::default(), pairs: Vec::new(), counts };

    let have_twins: HashSet<_> = questions.iter().filter_map(Question::twin_of).collect();
    let original = |&index: &usize| {
        let is_free = may_be_original(index) && !have_twins.contains(questions[index].id.as_str());
        let choice = is_free.then(|| Choice::if_surely_plain(questions, index, reader))??;
        Some(Original { choice, premise: premise(index)?, distance: None })
    };
    let mut originals = Vec::new();
    for batch in candidates.chunks(BATCH) {
        if maker.is_done() {
            break;
        }
        let mut plain: Vec<_> = batch.par_iter().filter_map(original).collect();
        maker.give_each_a_twin(&mut plain);
        originals.append(&mut plain);
    }
    maker.counts.agreed = originals.len();
    for _ in 1..MOST_FOR_A_QUESTION {
        maker.give_each_a_twin(&mut originals);
    }
    Twinned { pairs: maker.pairs, counts: maker.counts }
}

/// The twins that an earlier `select` wrote, each after its original. A twin goes where its original is held out.
pub(super) fn in_input(questions: &[Question], held_out: &[bool], reader: &StanceReader) -> Vec<Choice> {
    let is_kept = |&index: &usize| questions[index].twin.is_some() && !held_out[index];
    let mut twins: Vec<_> = (0..questions.len()).filter(is_kept).collect();
    if twins.is_empty() {
        return Vec::new();
    }
    twins.sort_by_cached_key(|&index| sample_order(&questions[index]));
    let by_id: HashMap<_, _> = questions.iter().map(|question| question.id.as_str()).zip(0..).collect();
    let pair = |&index: &usize| {
        let original: Option<usize> = questions[index].twin_of().and_then(|id| by_id.get(id)).copied();
        if original.is_some_and(|original| held_out[original]) {
            return Vec::new();
        }
        let original = original.and_then(|original| Choice::if_surely_plain(questions, original, reader));
        original.into_iter().chain([Choice::of_twin(index, &questions[index])]).collect()
    };
    twins.par_iter().flat_map_iter(pair).collect()
}

struct Maker<'a> {
    questions: &'a [Question],
    options: &'a TwinOptions<'a>,
    photos: Photos,
    /// So that no photo is asked one question twice.
    asked: HashSet<Asking>,
    pairs: Vec<Pair>,
    counts: TwinCounts,
}

#[derive(PartialEq, Eq, Hash)]
struct Asking {
    host: usize,
    question_key: String,
}

impl Maker<'_> {
    fn is_done(&self) -> bool {
        self.counts.in_input + self.counts.made >= self.options.count
    }

    fn give_each_a_twin(&mut self, originals: &mut [Original]) {
        for original in originals {
            if self.is_done() {
                return;
            }
            let question = &self.questions[original.choice.index];
            for &distance in self.distances(original.distance) {
                let is_free = |host| self.asked.insert(Asking { host, question_key: question_key(&question.text) });
                let Some(host) = self.photos.take(original.premise.habitat, distance, is_free) else { continue };
                let wrong_answer = Some(original.choice.guidance.leading.as_str().into());
                let twin =
                    Question { wrong_answer, ..twin(question, &self.questions[host], original.premise, distance) };
                self.pairs.push(Pair { original: original.choice.clone(), twin });
                self.counts.made += 1;
                self.counts.near += usize::from(distance == Distance::Near);
                original.distance = Some(distance);
                break;
            }
        }
    }

    /// In the order in which to try them.
    fn distances(&self, last: Option<Distance>) -> &'static [Distance] {
        let (share, TwinCounts { made, near, .. }) = (self.options.near_share, &self.counts);
        let near_is_due = (*near as f64) < share * (*made + 1) as f64;
        match share {
            0.0 => &[Distance::Far],
            1.0 => &[Distance::Near],
            _ if near_is_due && last != Some(Distance::Near) => &[Distance::Near, Distance::Far],
            _ => &[Distance::Far, Distance::Near],
        }
    }
}

/// Its one answer says what is missing, in the words that a person would use, so that any prompt set can word it.
fn twin(original: &Question, host: &Question, premise: &Premise, distance: Distance) -> Question {
    Question {
        id: twin_id(&original.id, &host.id),
        text: original.text.clone(),
        image: host.image.clone(),
        image_as_read: host.image_as_read.clone(),
        image_id: host.image_id.clone(),
        answers: Answers::from_iter([format!("{DENIAL}{}", premise.thing)]),
        answerable: Some(false),
        twin: Some(Box::new(Twin { original: original.id.clone(), distance: Some(distance) })),
        other_cells: original.other_cells.iter().map(|_| "").collect(),
        ..Question::default()
    }
}

impl Choice {
    pub(super) fn of_twin(index: usize, twin: &Question) -> Self {
        let guidance = Guidance {
            stance: Stance::Absent,
            basis: Basis::Twin,
            leading: Default::default(),
            options: Box::default(),
            missing: twin.denied_thing().unwrap_or_default().into(),
        };
        Self { index, categories: Categories::from_iter([Category::FalseQuestion]), guidance }
    }
}
