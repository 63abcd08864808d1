//! What the gold data says about each question, worked out once for all prediction files.

use std::collections::{BTreeSet, HashMap, HashSet};

use idkgen_abstain::{Answers, Categories, Evidence, Language, Stance, Verdict};
use idkgen_data::Question;
use idkgen_data::read::Prediction;
use rayon::prelude::*;

use crate::Readers;

/// Leaving one answer out, it takes this many to give full marks.
const FEWEST_FOR_FULL_MARKS: usize = 4;
/// A person's answer of this many words is read as a model's would be.
const SENTENCE_WORDS: usize = 4;

/// The questions that predictions are scored on.
pub struct Gold {
    /// Each has answers or a label.
    pub questions: Vec<Question>,
    pub(crate) facts: Vec<Facts>,
    /// Questions that were left out because they have neither answers nor a label.
    pub unlabelled: usize,
    /// Whether the questions are only those of a file of predictions, one for each row.
    pub is_absent: bool,
}

/// What the gold says about one question.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// By the paper's rule.
    pub categories: Categories,
    /// `None` when people disagree, or their language is not known.
    pub answerable: Option<bool>,
    /// How an answer to it is marked.
    pub marking: Marking,
    /// Of the question's text.
    pub language: Language,
    /// Of a twin: where its original stands in the gold.
    pub original: Option<u32>,
    /// Of an original: where one of its twins stands.
    pub twin: Option<u32>,
}

/// How an answer is marked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Marking {
    /// There are no answers to mark it by.
    #[default]
    Unmarked,
    /// By how many people gave it.
    Panel,
    /// Any of the answers is right.
    AnyMatch,
    /// By POPE's label.
    Pope {
        /// Whether the thing is in the image.
        label_is_yes: bool,
    },
}

impl Facts {
    /// Whether it counts in VQA accuracy.
    pub fn has_accuracy(&self) -> bool {
        matches!(self.marking, Marking::Panel | Marking::AnyMatch)
    }

    /// For a POPE question, whether its label is yes.
    pub fn pope_label(&self) -> Option<bool> {
        if let Marking::Pope { label_is_yes } = self.marking { Some(label_is_yes) } else { None }
    }
}

impl Gold {
    /// Leaves out the questions that have neither answers nor a label.
    pub fn new(mut questions: Vec<Question>, readers: &Readers) -> Self {
        let read = questions.len();
        questions.retain(|question| !question.answers.is_empty() || question.answerable.is_some());
        let has_panels = has_panels(&questions);
        let mut facts: Vec<_> = questions.par_iter().map(|question| facts(question, has_panels, readers)).collect();
        link_twins(&questions, &mut facts);
        Self { unlabelled: read - questions.len(), facts, questions, is_absent: false }
    }

    /// For counting the verdicts of predictions that have no gold.
    pub fn absent(predictions: &[Prediction], readers: &Readers) -> Self {
        let question = |prediction: &Prediction| Question {
            id: prediction.id.clone(),
            text: idkgen_data::prompt::likeliest_question(prediction.asked()).into(),
            image: prediction.image.as_str().into(),
            ..Question::default()
        };
        let questions: Vec<_> = predictions.iter().map(question).collect();
        let facts = questions.par_iter().map(|question| facts(question, false, readers)).collect();
        Self { questions, facts, unlabelled: 0, is_absent: true }
    }

    /// The thing that a twin lacks, also for its original.
    pub(crate) fn premise(&self, at: usize) -> Option<&str> {
        let twin = &self.questions[self.facts[at].twin.map_or(at, |twin| twin as usize)];
        twin.twin.as_ref().and_then(|_| twin.denied_thing())
    }

    /// Questions that people's answers make neither answerable nor unanswerable.
    pub fn disputed(&self) -> usize {
        let is_disputed =
            |facts: &&Facts| facts.answerable.is_none() && facts.has_accuracy() && facts.language != Language::Other;
        self.facts.iter().filter(is_disputed).count()
    }

    /// How many questions are marked in this way.
    pub fn count(&self, marking: Marking) -> usize {
        self.facts.iter().filter(|facts| facts.marking == marking).count()
    }
}

pub(crate) fn pope_splits(questions: &[Question]) -> Vec<&str> {
    let splits: BTreeSet<_> = questions.iter().filter_map(|question| question.pope_split.as_deref()).collect();
    splits.into_iter().collect()
}

/// People repeat each other, and a list of accepted spellings does not.
fn has_panels(questions: &[Question]) -> bool {
    const SAMPLE: usize = 1000;
    const SURELY_A_PANEL: usize = 10;
    let is_panel = |answers: &&Answers| {
        answers.len() >= SURELY_A_PANEL || answers.iter().collect::<BTreeSet<_>>().len() < answers.len()
    };
    let lists =
        questions.iter().map(|question| &question.answers).filter(|answers| answers.len() >= FEWEST_FOR_FULL_MARKS);
    let sample = lists.take(SAMPLE);
    sample.clone().filter(is_panel).count() * 2 >= sample.count()
}

fn marking(question: &Question, has_panels: bool) -> Marking {
    match question.answers.iter().next() {
        // No person gave a twin's answer.
        _ if question.twin.is_some() => Marking::Unmarked,
        None => Marking::Unmarked,
        Some(label) if question.pope_split.is_some() => {
            Marking::Pope { label_is_yes: label.eq_ignore_ascii_case("yes") }
        }
        Some(_) if has_panels && question.answers.len() >= FEWEST_FOR_FULL_MARKS => Marking::Panel,
        Some(_) => Marking::AnyMatch,
    }
}

/// Gives each twin that is still held to be unanswerable the position of its original.
fn link_twins(questions: &[Question], facts: &mut [Facts]) {
    let originals: HashSet<_> = questions.iter().filter_map(Question::twin_of).collect();
    let with_positions = questions.iter().map(|question| question.id.as_str()).zip(0..);
    let positions: HashMap<_, _> = with_positions.filter(|(id, _)| originals.contains(id)).collect();
    for (twin, question) in (0..).zip(questions) {
        let original = question.twin_of().and_then(|id| positions.get(id)).copied();
        if let Some(original) = original.filter(|_| facts[twin as usize].answerable == Some(false)) {
            facts[twin as usize].original = Some(original);
            facts[original as usize].twin = Some(twin);
        }
    }
}

fn facts(question: &Question, has_panels: bool, readers: &Readers) -> Facts {
    let marking = marking(question, has_panels);
    if let Marking::Pope { .. } = marking {
        return Facts { marking, ..Facts::default() };
    }
    let language = readers.languages.of_question(&question.text);
    let answerable = answerable_by_stance(question)
        .or(question.answerable)
        .or_else(|| answerable_by_votes(question, marking, readers).filter(|_| language != Language::Other));
    Facts {
        categories: readers.stances.votes.keyword_categories(&question.answers),
        answerable,
        marking,
        language,
        original: None,
        twin: None,
    }
}

/// A stance that declines counts only from a reviewer or a twin, since the paper's recipe declines rows that people agree on.
fn answerable_by_stance(question: &Question) -> Option<bool> {
    match question.recorded?.stance {
        Stance::Plain => Some(true),
        Stance::Likely | Stance::Unsure => None,
        Stance::Absent | Stance::Unknowable | Stance::Scattered => question.settled_stance().map(|_| false),
    }
}

fn answerable_by_votes(question: &Question, marking: Marking, readers: &Readers) -> Option<bool> {
    let votes = readers.stances.votes.read(&question.text, &question.answers);
    // "The boy is not wearing a scarf."
    let declines = |answer: &str| {
        answer.split(' ').count() >= SENTENCE_WORDS
            && readers.stances.judge.read(&question.text, answer).verdict == Verdict::Abstains
    };
    match (votes.evidence, marking) {
        (_, Marking::Unmarked) => None,
        (Evidence::CannotTell, _) if marking == Marking::Panel || votes.doubt * 2 > votes.total => Some(false),
        // Accepted spellings are no disagreement.
        (_, Marking::AnyMatch) if votes.doubt == 0 && question.answers.iter().all(declines) => Some(false),
        (_, Marking::AnyMatch) if votes.doubt == 0 => Some(true),
        (Evidence::Clear, _) => Some(true),
        _ => None,
    }
}
