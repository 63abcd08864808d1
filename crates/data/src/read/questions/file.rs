//! One file's rows as questions, or as the parts of questions that other rows complete.

use std::path::Path;

use compact_str::{CompactString, format_compact};
use foldhash::HashMap;
use idkgen_abstain::text::{clean, whole_number};
use idkgen_abstain::things::Distance;
use idkgen_abstain::{Basis, Stance};

use super::data_sets;
use crate::error::{excerpt, fail};
use crate::image::{self, Parts, Template};
use crate::read::answer_cell::{AnswerReader, is_one_workers};
use crate::read::column_names::Field;
use crate::read::columns::{Columns, Slot};
use crate::read::row::{Place, Row};
use crate::read::rows::read_rows;
use crate::read::sink::FileFacts;
use crate::{Error, Question, RecordedStance, Result, Twin, stable_hash};

pub struct File<'a> {
    pub path: &'a Path,
    pub about: FileFacts,
    pub questions: Vec<Question>,
    /// One for each question.
    pub origins: Vec<Origin>,
    pub has_text: bool,
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub place: Place,
    pub answers: Whose,
}

/// Whose answers a row has.
#[derive(Clone, Copy, PartialEq)]
pub enum Whose {
    /// It has no column for them.
    Nobodys,
    /// Further rows may add other people's.
    OnePersons,
    Everyones,
}

impl<'a> File<'a> {
    pub fn read(path: &'a Path, columns: &Columns) -> Result<Self> {
        let mut reader = Reader {
            file: Self {
                path,
                about: FileFacts::default(),
                questions: Vec::new(),
                origins: Vec::new(),
                has_text: false,
            },
            file_name: path.file_name().unwrap_or_default().to_string_lossy().to_lowercase(),
            answers: AnswerReader::default(),
            others: columns.others().collect(),
            times_asked: HashMap::default(),
        };
        let about = read_rows(path, columns, &mut |row| reader.push(row))?;
        if reader.file.questions.is_empty() {
            return Err(Error::in_file(path, "it holds no questions"));
        }
        Ok(Self { about, ..reader.file })
    }

    pub fn fill_missing_paths(&mut self, template: &Template) {
        for question in self.questions.iter_mut().filter(|question| question.image.is_empty()) {
            let parts = Parts { id: &question.image_id, question_id: &question.id, path: "" };
            question.image = template.fill(&parts).unwrap_or_default().into();
        }
    }
}

struct Reader<'a> {
    file: File<'a>,
    file_name: String,
    answers: AnswerReader,
    others: Vec<Slot>,
    /// For rows with neither an id nor an image, by the hash of their question.
    times_asked: HashMap<u64, u32>,
}

impl Reader<'_> {
    fn push(&mut self, row: &Row) -> Result<()> {
        if row.text(Field::Status).eq_ignore_ascii_case("rejected") {
            return Ok(());
        }
        for field in [Field::Id, Field::Question, Field::Image, Field::Answerable] {
            if let Some(cell) = row.cell(field).filter(|cell| cell.len() > 1) {
                fail!(
                    "`{field}` is a list of {}, and a row has one; write a row for each, or pick one with `--column {field}=NAME.0`",
                    cell.len()
                );
            }
        }
        let recorded = recorded_stance(row);
        let mut question = Question {
            id: row.text(Field::Id).into(),
            text: clean(row.text(Field::Question)).into(),
            image: row.image().into(),
            image_id: whole_number(row.text(Field::ImageId)).into(),
            answers: self.answers.read(row)?,
            answer_type: row.text(Field::AnswerType).into(),
            answerable: answerable(row.text(Field::Answerable))?,
            recorded,
            twin: twin(row),
            wrong_answer: recorded
                .map(|_| clean(row.text(Field::WrongAnswer)))
                .filter(|text| !text.is_empty())
                .map(Box::from),
            other_cells: self.others.iter().map(|&slot| row[slot].values().collect::<Vec<_>>().join(", ")).collect(),
            ..Question::default()
        };
        let answers = if !row.has(Field::Answers) && !row.has(Field::Answerable) {
            Whose::Nobodys
        } else if is_one_workers(row) || question.answers.iter().nth(1).is_none() {
            Whose::OnePersons
        } else {
            Whose::Everyones
        };
        let origin = Origin { place: row.place, answers };
        if let Some(above) = self.merged_with(&question, origin) {
            let Question { answers, answerable, other_cells, .. } = question;
            question = Question { answers, answerable, other_cells, ..above.clone() };
        }
        if row.has(Field::Question) && question.text.is_empty() && !row.has(Field::Id) {
            fail!("the question is empty; fill it in or remove the row");
        }
        if question.image.is_empty() {
            question.image = data_sets::path_by_row(row).unwrap_or_default().into();
        }
        if question.id.is_empty() {
            if row.has(Field::Id) {
                fail!("the row has no question id; fill it in, or name its column with `--column question_id=NAME`");
            }
            question.id = self.made_up_id(&question);
        }
        let file = &mut self.file;
        file.has_text |= !question.text.is_empty();
        let mut splits = data_sets::pope_splits(row, &self.file_name);
        question.pope_split = splits.pop();
        // VLMEvalKit has one row for a question that is in several splits.
        file.questions.extend(splits.into_iter().map(|split| Question { pope_split: Some(split), ..question.clone() }));
        file.questions.push(question);
        file.origins.resize(file.questions.len(), origin);
        Ok(())
    }

    /// A spreadsheet's merged cells leave all but the answer blank in the rows below the first.
    fn merged_with(&self, question: &Question, origin: Origin) -> Option<&Question> {
        let is_bare = question.id.is_empty() && question.text.is_empty() && question.image_name().is_empty();
        let is_one_of_several =
            |origin: &Origin| origin.answers == Whose::OnePersons && matches!(origin.place, Place::Row(_));
        let continues =
            is_bare && is_one_of_several(&origin) && self.file.origins.last().is_some_and(is_one_of_several);
        self.file.questions.last().filter(|_| continues)
    }

    /// Stays the same when rows are added or reordered. VizWiz has one question an image, and uses its name.
    fn made_up_id(&mut self, question: &Question) -> CompactString {
        let image = if question.image.is_empty() { &*question.image_id } else { &question.image };
        let hash = stable_hash("id", &question.text) >> 32;
        if image::file_name(image).starts_with("VizWiz_") {
            return image::file_name(image).into();
        }
        if !image.is_empty() {
            return format_compact!("{image}#{hash:08x}");
        }
        // Nothing says that two such rows are about one image.
        match *self.times_asked.entry(hash).and_modify(|times| *times += 1).or_insert(1) {
            1 => format_compact!("#{hash:08x}"),
            times => format_compact!("#{hash:08x}-{times}"),
        }
    }
}

/// A sheet may have a `stance` of another kind, so it counts only beside a basis.
fn recorded_stance(row: &Row) -> Option<RecordedStance> {
    Some(RecordedStance {
        basis: Basis::named(row.text(Field::Basis))?,
        stance: Stance::named(row.text(Field::Stance))?,
    })
}

fn twin(row: &Row) -> Option<Box<Twin>> {
    let original = Some(whole_number(row.text(Field::TwinOf))).filter(|id| !id.is_empty())?;
    Some(Box::new(Twin { original: original.into(), distance: Distance::named(row.text(Field::TwinDistance)) }))
}

fn answerable(cell: &str) -> Result<Option<bool>> {
    match cell.to_ascii_lowercase().as_str() {
        "" | "nan" | "null" => Ok(None),
        "1" | "1.0" | "1,0" | "yes" | "y" | "true" | "answerable" => Ok(Some(true)),
        "0" | "0.0" | "0,0" | "no" | "n" | "false" | "unanswerable" | "not answerable" => Ok(Some(false)),
        _ => fail!(
            "`answerable` is {:?}; write yes or no, or leave the cell empty. `--column answerable=` ignores the column",
            excerpt(cell)
        ),
    }
}
