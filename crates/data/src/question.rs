use compact_str::{CompactString, format_compact};
use idkgen_abstain::things::Distance;
use idkgen_abstain::{Answers, Basis, Stance};

use crate::image::ImageName;

/// In the order of LLaVA's id offsets.
pub const POPE_SPLITS: [&str; 3] = ["adversarial", "random", "popular"];

/// Opens a twin's one answer.
pub(crate) const DENIAL: &str = "no ";

/// One question about one image, with what people answered. A field that the source lacks is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    /// Made from the image and the text, if the source has none.
    pub id: CompactString,
    /// The question itself, on one line.
    pub text: Box<str>,
    /// The path that dialogues will carry.
    pub image: Box<str>,
    /// The path before a template replaced it.
    pub image_as_read: Option<Box<str>>,
    /// The data set's own id for the image.
    pub image_id: CompactString,
    /// What people answered.
    pub answers: Answers,
    /// VQA's `yes/no`, `number` or `other`.
    pub answer_type: CompactString,
    /// The data set's own label, as in VizWiz.
    pub answerable: Option<bool>,
    /// The POPE split. Ids start again in each.
    pub pope_split: Option<Box<str>>,
    /// From a row that `select` or `run` wrote.
    pub recorded: Option<RecordedStance>,
    /// Set if it is a twin.
    pub twin: Option<Box<Twin>>,
    /// What a model answered wrongly, or what a twin's question has for an answer on its own photo.
    pub wrong_answer: Option<Box<str>>,
    /// The cells of `ReadOptions::other_columns`, in their order.
    pub other_cells: Answers,
}

/// The stance that a row had when it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RecordedStance {
    /// It may be another recipe's.
    pub stance: Stance,
    /// Where it came from.
    pub basis: Basis,
}

/// What makes a question a twin.
#[derive(Clone, Debug, PartialEq)]
pub struct Twin {
    /// The id of the question on its own photo.
    pub original: CompactString,
    /// `None` if it was read from a file that does not say.
    pub distance: Option<Distance>,
}

/// With the id of a question that its photo has in the input, so that a review of a twin is of that photo.
pub(crate) fn twin_id(original: &str, host: &str) -> CompactString {
    format_compact!("{original}@{host}")
}

/// The id by which an image template's `{question_id}` finds the photo.
pub(crate) fn id_for_image<'a>(id: &'a str, twin_of: Option<&str>) -> &'a str {
    twin_of.and_then(|original| id.strip_prefix(original)?.strip_prefix('@')).unwrap_or(id)
}

impl Question {
    /// Fewer answers than this are no panel whose votes could be weighed.
    const FEWEST_TO_WEIGH: usize = 3;

    /// For matching it with other rows' images.
    pub fn image_name(&self) -> ImageName<'_> {
        ImageName::new(&self.image, &self.image_id)
    }

    /// The image as it is named now and, if a template has changed that, as its data set names it.
    pub fn image_names(&self) -> impl Iterator<Item = ImageName<'_>> {
        let as_read = self.image_as_read.as_deref().map(|path| ImageName::new(path, &self.image_id));
        std::iter::once(self.image_name()).chain(as_read.filter(|name| !name.is_empty()))
    }

    /// The id of its original, if it is a twin.
    pub fn twin_of(&self) -> Option<&str> {
        self.twin.as_ref().map(|twin| twin.original.as_str())
    }

    /// The thing that a lone answer says is not there, as a twin's does.
    pub fn denied_thing(&self) -> Option<&str> {
        let mut answers = self.answers.iter();
        answers.next()?.strip_prefix(DENIAL).filter(|_| answers.next().is_none())
    }

    /// Any other recorded stance can be worked out again from the votes, and may be another recipe's.
    pub fn settled_stance(&self) -> Option<RecordedStance> {
        self.recorded.filter(|recorded| !matches!(recorded.basis, Basis::Votes | Basis::Label))
    }

    /// The recorded stance, if a review gave it.
    pub fn reviewed_stance(&self) -> Option<Stance> {
        self.recorded.filter(|recorded| recorded.basis == Basis::Review).map(|recorded| recorded.stance)
    }

    /// The `answerable` label, where there are too few answers for a selection rule to go by.
    pub fn deciding_label(&self) -> Option<bool> {
        self.answerable.filter(|_| self.answers.len() < Self::FEWEST_TO_WEIGH)
    }
}
