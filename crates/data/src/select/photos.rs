//! The input's photos, as their own questions and answers describe them, and which of them takes the next twin.

use compact_str::CompactString;
use foldhash::HashMap;
use idkgen_abstain::things::{Distance, Habitat, Sighting};

use crate::{Question, stable_hash};

/// A photo with many twins could be learned by heart as one to decline on.
const MOST_TWINS_ON_A_PHOTO: u8 = 4;

struct Photo {
    /// The one of its questions with the least id. A twin takes its image from that.
    question: usize,
    named: Habitat,
    is_known: bool,
    twins: u8,
}

#[derive(PartialEq, Eq, Hash)]
struct Search {
    thing: Habitat,
    distance: Distance,
}

pub(super) struct Photos {
    /// In an order that does not depend on the input's.
    all: Vec<Photo>,
    /// How far each search has come. It goes round the photos once for each twin that they may take.
    steps: HashMap<Search, usize>,
}

impl Photos {
    /// `sightings` has one for each question, or none for a question that is to be passed over.
    pub fn new(questions: &[Question], sightings: &[Option<Sighting>]) -> Self {
        let mut by_name = HashMap::<CompactString, Photo>::default();
        for (index, (question, sighting)) in questions.iter().zip(sightings).enumerate() {
            let Some(sighting) = sighting else { continue };
            let new = Photo { question: index, named: Habitat::default(), is_known: false, twins: 0 };
            let photo = by_name.entry(question.image_name().key().into()).or_insert(new);
            photo.named |= sighting.named;
            photo.is_known |= sighting.is_sure;
            if question.id < questions[photo.question].id {
                photo.question = index;
            }
        }
        let mut known: Vec<_> =
            by_name.into_iter().filter(|(name, photo)| photo.is_known && !name.is_empty()).collect();
        known.sort_by_cached_key(|(name, _)| stable_hash("photo", name));
        Self { all: known.into_iter().map(|(_, photo)| photo).collect(), steps: HashMap::default() }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// A question on the photo with fewest twins of those that lack the thing.
    pub fn take(
        &mut self,
        thing: Habitat,
        distance: Distance,
        mut is_free: impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        let (steps, count) = (self.steps.entry(Search { thing, distance }).or_default(), self.all.len());
        while *steps < count * usize::from(MOST_TWINS_ON_A_PHOTO) {
            let (round, photo) = (*steps / count, &mut self.all[*steps % count]);
            *steps += 1;
            if usize::from(photo.twins) <= round
                && thing.distance_to(photo.named) == Some(distance)
                && is_free(photo.question)
            {
                photo.twins += 1;
                return Some(photo.question);
            }
        }
        None
    }
}
