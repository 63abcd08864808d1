//! One file's rows as questions, or as the halves of questions that another file completes.

use std::path::Path;

use compact_str::{CompactString, format_compact};
use foldhash::{HashMap, HashSet};
use idkgen_abstain::Answers;

use super::Needs;
use crate::error::{excerpt, fail};
use crate::image::{self, Parts, Template};
use crate::read::columns::{Columns, Field};
use crate::read::row::{Place, Row};
use crate::read::{Header, parse_list, read_rows};
use crate::{Error, POPE_SPLITS, Question, Result, stable_hash};

pub const MAX_ANSWERS: usize = 10_000;

pub struct File<'a> {
    pub path: &'a Path,
    pub questions: Vec<Question>,
    /// One for each question.
    pub origins: Vec<Origin>,
    pub has_text: bool,
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub place: Place,
    pub answers: AnswerCell,
    /// Whether the id came from a column such as `id`, which may number rows and not questions.
    loose_id: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AnswerCell {
    Absent,
    Single,
    List,
}

impl<'a> File<'a> {
    pub fn read(path: &'a Path, columns: &Columns, needs: Needs, template: Option<&Template>) -> Result<Self> {
        let mut file = Self { path, questions: Vec::new(), origins: Vec::new(), has_text: false };
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut plural = false;
        let header = read_rows(path, columns, &mut |row| {
            plural = row.source(Field::Answers).ends_with('s');
            file.push(row, &name)
        })?;
        if file.questions.is_empty() {
            return Err(Error::in_file(path, "it holds no questions"));
        }
        file.group_single_answers(plural);
        if matches!(needs, Needs::Generating | Needs::Predicting) && (file.has_text || template.is_none()) {
            file.fill_paths(&header, template);
        }
        Ok(file)
    }

    fn push(&mut self, row: &Row, file_name: &str) -> Result<()> {
        let (answers, cell) = answers(row)?;
        let mut question = Question {
            id: row.text(Field::Id).into(),
            text: row.text(Field::Question).into(),
            image: row.text(Field::Image).into(),
            image_id: row.text(Field::ImageId).into(),
            answers,
            answer_type: row.text(Field::AnswerType).into(),
            answerable: answerable(row.text(Field::Answerable)),
            pope_split: None,
        };
        // Merged cells leave all but the answer blank in the rows below the first.
        let is_bare =
            [&*question.id, &question.text, &question.image, &question.image_id].iter().all(|text| text.is_empty());
        let follows_single = cell == AnswerCell::Single && self.origins.last().is_some_and(|last| last.answers == cell);
        if let Some(above) =
            self.questions.last().filter(|_| is_bare && follows_single && matches!(row.place, Place::Row(_)))
        {
            question = Question { answers: question.answers, ..above.clone() };
        }
        if row.has(Field::Question) && question.text.is_empty() && !row.has(Field::Id) {
            fail!("the question is empty; fill it in or remove the row");
        }
        if question.image.is_empty() {
            question.image = path_by_data_set(row).unwrap_or_default().into();
        }
        if question.id.is_empty() {
            if row.has(Field::Id) || question.text.is_empty() {
                fail!("the row has no question id; fill it in, or name its column with `--column question_id=NAME`");
            }
            question.id = made_up_id(&question);
        }
        self.has_text |= !question.text.is_empty();
        let origin = Origin {
            place: row.place,
            answers: cell,
            loose_id: matches!(row.source(Field::Id), "id" | "uid" | "index"),
        };
        let mut splits = pope_splits(row, file_name);
        question.pope_split = splits.pop();
        // VLMEvalKit has one row for a question that is in several splits.
        self.questions.extend(splits.into_iter().map(|split| Question { pope_split: Some(split), ..question.clone() }));
        self.questions.push(question);
        self.origins.resize(self.questions.len(), origin);
        Ok(())
    }

    /// A plain answer cell is one person's answer if questions repeat, and may otherwise be a list such as `a; b`.
    fn group_single_answers(&mut self, plural: bool) {
        let singles =
            || self.questions.iter().zip(&self.origins).filter(|(_, origin)| origin.answers == AnswerCell::Single);
        let (mut first_ids, mut ids, mut renamed) = (HashMap::default(), HashSet::default(), Vec::new());
        let mut repeats = 0;
        for (index, (question, origin)) in self.questions.iter().zip(&self.origins).enumerate() {
            let mut id = &question.id;
            if origin.answers == AnswerCell::Single && origin.loose_id && self.has_text && question.pope_split.is_none()
            {
                id = first_ids.entry((&question.image, &question.image_id, &question.text)).or_insert(id);
                renamed.extend((*id != question.id).then(|| (index, id.clone())));
            }
            repeats += usize::from(origin.answers == AnswerCell::Single && !ids.insert(id));
        }
        let count = singles().count();
        let is_common = |separator: &char| {
            singles().filter(|(question, _)| question.answers.joined().contains(*separator)).count() * 2 > count
        };
        let separators = if plural { &['|', ';', ','][..] } else { &['|', ';'] };
        match separators.iter().copied().find(is_common).filter(|_| repeats * 4 < count) {
            Some(separator) => {
                for (question, origin) in self.questions.iter_mut().zip(&mut self.origins) {
                    if origin.answers == AnswerCell::Single {
                        let items = question.answers.iter().flat_map(|cell| split_cell(cell, separator));
                        question.answers = items.filter(|item| !item.trim().is_empty()).collect();
                        origin.answers = AnswerCell::List;
                    }
                }
            }
            None => renamed.into_iter().for_each(|(index, id)| self.questions[index].id = id),
        }
    }

    /// Runs once the file is read, since its header may follow its rows.
    fn fill_paths(&mut self, header: &Header, given: Option<&Template>) {
        let from_header = match (header.data_type.to_lowercase().as_str(), header.data_subtype.replace("-dev", "")) {
            ("mscoco", split) if !split.is_empty() => format!("{split}/COCO_{split}_{{id12}}.jpg").parse().ok(),
            ("textvqa", split) => format!("{}/{{id}}.jpg", textvqa_folder(&split)).parse().ok(),
            _ => None,
        };
        for question in &mut self.questions {
            let template = given.or(from_header.as_ref().filter(|_| question.image.is_empty()));
            let parts = Parts { id: &question.image_id, question_id: &question.id, path: &question.image };
            if let Some(path) = template.and_then(|template| template.fill(&parts)) {
                question.image = path.into();
            }
        }
    }
}

fn answers(row: &Row) -> Result<(Answers, AnswerCell)> {
    let cell = row.cell(Field::Answers);
    let (answers, kind) = match &*cell.text {
        _ if cell.column.is_none() => (Answers::default(), AnswerCell::Absent),
        text if cell.is_list => (Answers::from_terminated(text), AnswerCell::List),
        "" => (Answers::default(), AnswerCell::Single),
        text => match parse_list(text) {
            Some(items) => (items.into_iter().collect(), AnswerCell::List),
            None if text.starts_with('[') && (!text.contains(']') || text[1..].starts_with(['\'', '"', '{'])) => {
                fail!("the list of answers {:?} is cut off or lacks a quote; mend that cell", excerpt(text))
            }
            None => ([text].into_iter().collect(), AnswerCell::Single),
        },
    };
    if answers.joined().len() > MAX_ANSWERS && answers.len() > MAX_ANSWERS {
        fail!("the question has more than the limit of {MAX_ANSWERS} answers; check the answers column");
    }
    Ok((answers, kind))
}

fn answerable(cell: &str) -> Option<bool> {
    let is_any = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    is_any(["1", "1.0", "yes", "true"]).then_some(true).or(is_any(["0", "0.0", "no", "false"]).then_some(false))
}

/// POPE's own files name the split only in their file name; LLaVA's and Hugging Face's have a column.
fn pope_splits(row: &Row, file_name: &str) -> Vec<Box<str>> {
    let category = row.text(Field::Category);
    if !category.is_empty() && category.split(',').all(|name| POPE_SPLITS.contains(&name.trim())) {
        return category.split(',').map(|name| name.trim().into()).collect();
    }
    let is_pope = row.source(Field::Answers) == "label"
        && row.source(Field::Question) == "text"
        && ["yes", "no"].iter().any(|label| label.eq_ignore_ascii_case(row.text(Field::Answers)));
    let stem = || file_name.split('.').next().unwrap_or(file_name);
    is_pope
        .then(|| POPE_SPLITS.into_iter().find(|split| file_name.contains(split)).unwrap_or_else(stem).into())
        .into_iter()
        .collect()
}

fn textvqa_folder(split: &str) -> &'static str {
    if split.contains("test") { "test_images" } else { "train_images" }
}

/// The path for rows whose own columns show which data set they are from.
fn path_by_data_set(row: &Row) -> Option<String> {
    let (id, question_id, split) = (row.text(Field::ImageId), row.text(Field::Id), row.text(Field::Split));
    match id {
        "" => question_id.starts_with("VizWiz_").then(|| format!("{}.jpg", question_id.trim_end_matches(".jpg"))),
        _ if image::media_type(id).is_some() => Some(id.into()),
        _ if row.source(Field::Split) == "setname" => Some(format!("{}/{id}.jpg", textvqa_folder(split))),
        _ if row.source(Field::Answers) == "directanswers" && !split.is_empty() => {
            Some(format!("{split}2017/{id:0>12}.jpg"))
        }
        _ => None,
    }
}

/// Stays the same when rows are added or reordered. VizWiz has one question an image, and uses its name.
fn made_up_id(question: &Question) -> CompactString {
    let image = if question.image.is_empty() { &*question.image_id } else { &question.image };
    match image::file_name(image) {
        name if name.starts_with("VizWiz_") => name.into(),
        _ => format_compact!("{image}#{:08x}", stable_hash("id", &question.text) >> 32),
    }
}

/// The comma in "1,000" separates nothing.
fn split_cell(cell: &str, separator: char) -> Vec<&str> {
    let in_number = |at: usize| {
        separator == ',' && cell[..at].ends_with(|c: char| c.is_ascii_digit()) && cell[at + 1..].starts_with("000")
    };
    let cuts = cell.match_indices(separator).map(|(at, _)| at).filter(|&at| !in_number(at)).chain([cell.len()]);
    cuts.scan(0, |start, end| Some(&cell[std::mem::replace(start, end + 1)..end])).collect()
}
