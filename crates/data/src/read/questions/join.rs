//! Joins rows by id: a question with its annotation, or a question with its next answer.

use std::hash::BuildHasher;
use std::path::Path;

use hashbrown::hash_table::{Entry, HashTable};

use super::file::{File, Origin, Whose};
use crate::error::{excerpt, fail};
use crate::read::answer_cell::MAX_ANSWERS;
use crate::{Error, Question, Result};

/// The first row of a question.
pub struct Source<'a> {
    path: &'a Path,
    pub origin: Origin,
    /// How many more of its rows call it answerable than not.
    answerable_lead: i32,
}

impl<'a> Source<'a> {
    fn new(path: &'a Path, origin: Origin, question: &Question) -> Self {
        Self {
            path,
            origin,
            answerable_lead: question.answerable.map_or(0, |answerable| if answerable { 1 } else { -1 }),
        }
    }

    pub fn locate(&self, error: Error) -> Error {
        error.at(self.origin.place).at(self.path.display())
    }
}

#[derive(Default)]
pub struct Joined<'a> {
    pub questions: Vec<Question>,
    /// One for each question.
    pub sources: Vec<Source<'a>>,
}

/// Takes the files' rows as they are.
pub fn concatenate<'a>(files: &mut [File<'a>]) -> Joined<'a> {
    let mut joined = Joined::default();
    for file in files {
        let rows = file.origins.iter().zip(&file.questions);
        joined.sources.extend(rows.map(|(&origin, question)| Source::new(file.path, origin, question)));
        joined.questions.append(&mut file.questions);
    }
    joined
}

/// Takes the files' rows, and makes one question of those with one id.
pub fn by_id<'a>(files: &mut [File<'a>]) -> Result<Joined<'a>> {
    let largest = files.iter().map(|file| file.questions.len()).max().unwrap_or(0);
    let (mut questions, mut sources) = (Vec::<Question>::with_capacity(largest), Vec::<Source>::with_capacity(largest));
    let hasher = foldhash::fast::RandomState::default();
    let hash = |question: &Question| hasher.hash_one((&question.id, &question.pope_split));
    let mut index = HashTable::<usize>::with_capacity(largest);
    for file in files {
        for (row, (new, &origin)) in std::mem::take(&mut file.questions).into_iter().zip(&file.origins).enumerate() {
            let is_same = |&at: &usize| questions[at].id == new.id && questions[at].pope_split == new.pope_split;
            // The two files of a pair are nearly always in the same order.
            let known = Some(row).filter(|row| *row < questions.len() && is_same(row)).or_else(|| {
                match index.entry(hash(&new), is_same, |&at| hash(&questions[at])) {
                    Entry::Occupied(entry) => Some(*entry.get()),
                    Entry::Vacant(entry) => {
                        entry.insert(questions.len());
                        None
                    }
                }
            });
            let source = Source::new(file.path, origin, &new);
            match known {
                Some(at) => {
                    merge(&mut questions[at], &mut sources[at], new, &source).map_err(|error| source.locate(error))?
                }
                None => {
                    questions.push(new);
                    sources.push(source);
                }
            }
        }
    }
    Ok(Joined { questions, sources })
}

fn merge(old: &mut Question, first: &mut Source, new: Question, source: &Source) -> Result<()> {
    if let Some(clash) = clash(old, first, &new, source) {
        fail!(
            "id {} has {clash} at {}, {}; give each question its own id, and check that the files belong together",
            old.id,
            first.path.display(),
            first.origin.place
        );
    }
    if adds_a_person(first, source) {
        old.answers.append(&new.answers);
    } else if old.answers.is_empty() && source.origin.answers != Whose::Nobodys {
        (old.answers, first.origin.answers) = (new.answers, source.origin.answers);
    }
    if old.text.is_empty() {
        old.text = new.text;
    }
    if old.image.is_empty() {
        old.image = new.image;
    }
    if old.image_id.is_empty() {
        old.image_id = new.image_id;
    }
    if old.answer_type.is_empty() {
        old.answer_type = new.answer_type;
    }
    if old.other_cells != new.other_cells {
        let cells = old.other_cells.iter().zip(new.other_cells.iter());
        old.other_cells = cells.map(|(old, new)| if old.is_empty() { new } else { old }).collect();
    }
    first.answerable_lead += source.answerable_lead;
    old.answerable = (first.answerable_lead != 0).then_some(first.answerable_lead > 0);
    Ok(())
}

/// Among rows of one answer each, a longer one is a person who gave several. Another file's may be a whole panel.
fn adds_a_person(first: &Source, next: &Source) -> bool {
    match (first.origin.answers, next.origin.answers) {
        (Whose::OnePersons, Whose::OnePersons) => true,
        (Whose::OnePersons, Whose::Everyones) | (Whose::Everyones, Whose::OnePersons) => first.path == next.path,
        _ => false,
    }
}

fn clash(old: &Question, first: &Source, new: &Question, source: &Source) -> Option<String> {
    let differ = |a: &str, b: &str| !a.is_empty() && !b.is_empty() && a != b;
    let has_other_path = || differ(&old.image, &new.image) && old.image_name().likeness(&new.image_name()).is_none();
    if differ(&old.text, &new.text) {
        Some(format!("two different questions, {:?} here and {:?}", excerpt(&new.text), excerpt(&old.text)))
    } else if differ(&old.image_id, &new.image_id) || has_other_path() {
        Some(format!("two different images, {} here and {}", new.image_name(), old.image_name()))
    } else if adds_a_person(first, source) {
        (old.answers.len() >= MAX_ANSWERS).then(|| format!("more than the limit of {MAX_ANSWERS} answers, the first"))
    } else {
        differ(old.answers.joined(), new.answers.joined()).then(|| "two different lists of answers, here and".into())
    }
}
