//! Joins rows by id: a question with its annotation, or a question with its next answer.

use std::hash::BuildHasher;
use std::path::Path;

use hashbrown::hash_table::{Entry, HashTable};

use super::Needs;
use super::file::{AnswerCell, File, MAX_ANSWERS, Origin};
use crate::error::{excerpt, fail};
use crate::{Error, Question, Result};

type Source<'a> = (&'a Path, Origin);

pub fn join(mut files: Vec<File>, needs: Needs) -> Result<Vec<Question>> {
    if needs == Needs::Scoring && files.len() > 1 {
        // LLaVA's POPE question file only repeats the labelled questions under other ids.
        files.retain(|file| {
            file.questions.iter().any(|question| question.pope_split.is_none() || !question.answers.is_empty())
        });
    }
    files.sort_by_key(|file| !file.has_text);
    let names = files.iter().map(|file| file.path.display().to_string()).collect::<Vec<_>>().join(", ");
    let largest = files.iter().map(|file| file.questions.len()).max().unwrap_or(0);
    let (mut questions, mut sources) = (Vec::<Question>::with_capacity(largest), Vec::<Source>::with_capacity(largest));
    if needs == Needs::Holdout {
        // Benchmarks may share ids, and only their images matter.
        for file in files {
            sources.extend(file.origins.into_iter().map(|origin| (file.path, origin)));
            questions.extend(file.questions);
        }
        return check(&questions, &sources, needs, &names).map(|()| questions);
    }
    let hasher = foldhash::fast::RandomState::default();
    let hash = |question: &Question| hasher.hash_one((&question.id, &question.pope_split));
    let mut index = HashTable::<usize>::with_capacity(largest);
    for file in files {
        for (row, (new, origin)) in file.questions.into_iter().zip(file.origins).enumerate() {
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
            match known {
                Some(at) => merge(&mut questions[at], &mut sources[at], new, origin)
                    .map_err(|error| locate(error, &(file.path, origin)))?,
                None => {
                    questions.push(new);
                    sources.push((file.path, origin));
                }
            }
        }
    }
    check(&questions, &sources, needs, &names)?;
    Ok(questions)
}

fn locate(error: Error, (path, origin): &Source) -> Error {
    error.at(origin.place).at(path.display())
}

fn merge(old: &mut Question, (path, first): &mut Source, new: Question, origin: Origin) -> Result<()> {
    let differ = |a: &str, b: &str| !a.is_empty() && !b.is_empty() && a != b;
    let clash = if differ(&old.text, &new.text) {
        Some(format!("two different questions, {:?} here and {:?}", excerpt(&new.text), excerpt(&old.text)))
    } else if differ(&old.image_id, &new.image_id) || old.image_id.is_empty() && differ(&old.image, &new.image) {
        Some(format!("two different images, {:?} here and {:?}", new.image_key(), old.image_key()))
    } else {
        match (first.answers, origin.answers) {
            (_, AnswerCell::Absent) => None,
            (AnswerCell::Absent, _) => {
                (old.answers, first.answers) = (new.answers, origin.answers);
                None
            }
            (AnswerCell::Single, AnswerCell::Single) if old.answers.len() >= MAX_ANSWERS => {
                Some(format!("more than the limit of {MAX_ANSWERS} answers, the first"))
            }
            (AnswerCell::Single, AnswerCell::Single) => {
                old.answers.append(&new.answers);
                None
            }
            _ => (old.answers != new.answers).then(|| "two different lists of answers, here and".into()),
        }
    };
    if let Some(clash) = clash {
        fail!(
            "id {} has {clash} at {}, {}; give each question its own id, and check that the files belong together",
            old.id,
            path.display(),
            first.place
        );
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
    old.answerable = old.answerable.or(new.answerable);
    Ok(())
}

fn check(questions: &[Question], sources: &[Source], needs: Needs, names: &str) -> Result<()> {
    let all_have = |has: &dyn Fn(&Question, &Origin) -> bool, problem: &str| {
        let mut lacking = questions.iter().zip(sources).filter(|(question, source)| !has(question, &source.1));
        let Some((question, source)) = lacking.next() else { return Ok(()) };
        let message =
            format!("question {} ({} of {} like it) {problem}", question.id, lacking.count() + 1, questions.len());
        Err(locate(Error::new(message), source))
    };
    const MISMATCH: &str =
        "the questions and annotations do not match, or the row is incomplete; give the two files of one split";
    let any_text = questions.iter().any(|question| !question.text.is_empty());
    let makes_requests = matches!(needs, Needs::Generating | Needs::Predicting);
    if makes_requests && !any_text {
        fail!(
            "{names}: there are answers but no questions; add the questions file, or name their column with `--column question=NAME`"
        );
    }
    if matches!(needs, Needs::Generating | Needs::Scoring) {
        if questions.iter().all(|question| question.answers.is_empty()) {
            fail!(
                "{names}: no question has answers. A test split has none, so use train or val. Otherwise add the \
                 annotations file, or name the column with `--column answers=NAME` or under [columns] in the config"
            );
        }
        all_have(&|_, origin| origin.answers != AnswerCell::Absent, &format!("has no answers: {MISMATCH}"))?;
    }
    if any_text && needs != Needs::Holdout {
        all_have(&|question, _| !question.text.is_empty(), &format!("has no text: {MISMATCH}"))?;
    }
    if needs != Needs::Scoring {
        all_have(
            &|question, _| !question.image.is_empty() || !question.image_id.is_empty(),
            "names no image; name its column with `--column image=NAME` or under [columns] in the config, or build the \
             path with --image-template '{question_id}.jpg'",
        )?;
    }
    if makes_requests {
        all_have(
            &|question, _| !question.image.is_empty(),
            "has only an image id, and the file has no header to give its path; add, for example, --image-template \
             'train2014/COCO_train2014_{id12}.jpg' ({id} is the id as it is, {id12} padded to 12 digits)",
        )?;
    }
    Ok(())
}
