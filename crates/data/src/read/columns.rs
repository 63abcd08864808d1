//! Which column means what, and the row that every format is read into.

use std::fmt;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Answers, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Id,
    Question,
    Image,
    ImageId,
    Answers,
    AnswerType,
    Answerable,
    Split,
    Category,
    Prediction,
    Prompt,
    Confidence,
    RowNumber,
    /// An object whose own keys count as columns.
    Nested,
}
const FIELDS: usize = Field::Nested as usize + 1;

/// Names are in lower case without punctuation, the most telling first.
type Names = &'static [(Field, &'static [&'static str])];

const SHARED: Names = &[
    (Field::Id, &["questionid", "quesid", "qid", "questionno", "questionnumber", "id", "uid", "index"]),
    (
        Field::Image,
        &[
            "image",
            "imagepath",
            "imagefile",
            "imagefilename",
            "imagename",
            "img",
            "imgpath",
            "imgname",
            "filename",
            "filepath",
            "file",
            "path",
            "picture",
            "photo",
            "imageurl",
        ],
    ),
    (Field::ImageId, &["imageid", "imgid", "cocoid"]),
    (Field::Category, &["category"]),
];
const QUESTIONS: Names = &[
    (Field::Question, &["question", "questiontext", "questions", "query", "text", "prompt"]),
    (
        Field::Answers,
        &[
            "answers",
            "directanswers",
            "humananswers",
            "gtanswers",
            "gtanswer",
            "answerlist",
            "allanswers",
            "workeranswers",
            "annotatoranswers",
            "crowdanswers",
            "referenceanswers",
            "workerresponses",
            "humanresponses",
            "annotatorresponses",
            "answer",
            "answertext",
            "humananswer",
            "groundtruth",
            "labels",
            "label",
            "responses",
            "response",
        ],
    ),
    (Field::AnswerType, &["answertype"]),
    (Field::Answerable, &["answerable"]),
    (Field::Split, &["setname", "split"]),
];
const PREDICTIONS: Names = &[
    (
        Field::Prediction,
        &[
            "filteredresps",
            "prediction",
            "pred",
            "predictedanswer",
            "predanswer",
            "modelanswer",
            "modeloutput",
            "modelprediction",
            "modelresponse",
            "generatedtext",
            "generation",
            "completion",
            "text",
            "response",
            "reply",
            "output",
            "answer",
        ],
    ),
    (Field::Question, &["question"]),
    (Field::Prompt, &["prompt", "input"]),
    (Field::Answers, &["target"]),
    (Field::Confidence, &["confidence", "conf", "probability", "prob"]),
    (Field::RowNumber, &["docid"]),
    // Where lmms-eval keeps the question id.
    (Field::Nested, &["doc", "submission", "popeaccuracy"]),
];
/// With a number in it, each of these is one person's answer: `Answer 1`, `worker2_answer`.
const NUMBERED_ANSWERS: &[&str] = &[
    "answer",
    "answers",
    "ans",
    "humananswer",
    "annotatoranswer",
    "workeranswer",
    "rateranswer",
    "response",
    "label",
    "vote",
    "a",
    "annotator",
    "worker",
    "rater",
];

/// The user's own names for columns, from `[columns]` or `--column`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnNames {
    pub question_id: Option<String>,
    pub question: Option<String>,
    pub image: Option<String>,
    pub image_id: Option<String>,
    pub answers: Option<String>,
    pub prediction: Option<String>,
    pub confidence: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub field: Field,
    /// Of two columns for one field, the lower rank wins.
    pub rank: u8,
    pub name: &'static str,
    /// One of several columns whose cells make up the list.
    pub numbered: bool,
}

pub struct Columns {
    exact: HashMap<Box<[u8]>, Column>,
    numbered: HashMap<Box<[u8]>, Column>,
    /// A table or an object with none of these is not a row of this kind.
    pub telling: &'static [Field],
    /// OK-VQA has each answer twice: stemmed for scoring, and as it was typed.
    pub raw_answers: bool,
}

impl Columns {
    pub fn questions(own: &ColumnNames, raw_answers: bool) -> Self {
        let mut columns = Self::new(QUESTIONS, &[Field::Question, Field::Answers], own);
        columns.raw_answers = raw_answers;
        for (rank, name) in (2..).zip(NUMBERED_ANSWERS) {
            columns
                .numbered
                .insert(name.as_bytes().into(), Column { field: Field::Answers, rank, name, numbered: true });
        }
        if let Some(name) = &own.answers {
            let column = Column { field: Field::Answers, rank: 0, name: "answer", numbered: true };
            columns.numbered.insert(without_digits(&simplify(name.as_bytes())).into(), column);
            columns.rename(name, Field::Answers);
        }
        columns
    }

    pub fn predictions(own: &ColumnNames) -> Self {
        let mut columns = Self::new(PREDICTIONS, &[Field::Prediction], own);
        for (name, field) in [(&own.prediction, Field::Prediction), (&own.confidence, Field::Confidence)] {
            name.iter().for_each(|name| columns.rename(name, field));
        }
        columns
    }

    pub fn ids() -> Self {
        Self::new(QUESTIONS, &[Field::Id], &ColumnNames::default())
    }

    fn new(names: Names, telling: &'static [Field], own: &ColumnNames) -> Self {
        let mut columns = Self { exact: HashMap::default(), numbered: HashMap::default(), telling, raw_answers: false };
        for &(field, names) in SHARED.iter().chain(names) {
            for (rank, name) in (20..).zip(names) {
                columns.exact.insert(name.as_bytes().into(), Column { field, rank, name, numbered: false });
            }
        }
        let shared = [&own.question_id, &own.question, &own.image, &own.image_id];
        for (name, field) in shared.into_iter().zip([Field::Id, Field::Question, Field::Image, Field::ImageId]) {
            name.iter().for_each(|name| columns.rename(name, field));
        }
        columns
    }

    fn rename(&mut self, name: &str, field: Field) {
        self.exact.insert(simplify(name.as_bytes()).into(), Column { field, rank: 1, name: "", numbered: false });
    }

    pub fn find(&self, name: &[u8]) -> Option<Column> {
        let name = simplify(name);
        let numbered = || name.iter().any(u8::is_ascii_digit).then(|| self.numbered.get(&*without_digits(&name)))?;
        numbered().or_else(|| self.exact.get(&*name)).copied()
    }

    pub fn is_telling(&self, column: Column) -> bool {
        self.telling.contains(&column.field)
    }

    /// For a file in which the needed columns were not found.
    pub fn not_found(&self, seen: &str) -> Error {
        let (wanted, key) = match self.telling {
            [Field::Prediction] => ("a prediction column beside an id", "prediction"),
            _ => ("a question or an answers column beside an id or an image", "question"),
        };
        Error::new(format!(
            "found no row with {wanted}{seen}; name yours with `--column {key}=NAME`, or under [columns] in the config \
             (question_id, question, image, image_id, answers, prediction, confidence)"
        ))
    }
}

fn simplify(name: &[u8]) -> Vec<u8> {
    let mut simple = Vec::with_capacity(name.len());
    match name.is_ascii() {
        true => simple.extend(name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)),
        false => simple
            .extend(String::from_utf8_lossy(name).to_lowercase().replace(|c: char| !c.is_alphanumeric(), "").bytes()),
    }
    simple
}

fn without_digits(name: &[u8]) -> Vec<u8> {
    name.iter().copied().filter(|byte| !byte.is_ascii_digit()).collect()
}

#[derive(Default)]
pub struct Cell {
    /// One value, or with `is_list` each item followed by `Answers::END`.
    pub text: String,
    pub is_list: bool,
    /// `None` when the row has no such column. An empty or null cell still has one.
    pub column: Option<Column>,
}

impl Cell {
    pub fn push_item(&mut self, item: &str) {
        self.is_list = true;
        push_clean(&mut self.text, item);
        self.text.push(Answers::END);
    }

    /// Takes a value that is not in a list.
    pub fn push_value(&mut self, value: &str) {
        match self.column {
            Some(column) if column.numbered && value.trim().is_empty() => {}
            Some(column) if column.numbered => self.push_item(value),
            // One answer a line, as Alt+Enter makes them.
            Some(column)
                if column.field == Field::Answers
                    && value.trim().contains('\n')
                    && !value.trim().starts_with(['[', '(']) =>
            {
                value.lines().filter(|line| !line.trim().is_empty()).for_each(|line| self.push_item(line));
            }
            // Scores are of the text as the model wrote it, and a prompt's lines tell its parts.
            Some(column) if matches!(column.field, Field::Prediction | Field::Prompt) => self.text.push_str(value),
            Some(column) if matches!(column.field, Field::Id | Field::Image) => self.text.push_str(value.trim()),
            Some(column) if column.field == Field::ImageId => self.text.push_str(crate::whole_number(value.trim())),
            _ => push_clean(&mut self.text, value),
        }
    }
}

/// Appends text trimmed, on one line, composed, and with typographic quotes and full-width letters as plain ones.
pub fn push_clean(out: &mut String, text: &str) {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return out.push_str(text.trim_ascii());
    }
    let invisible = |c: char| matches!(c, '\r' | '\u{200b}' | '\u{feff}');
    let text = text.trim_matches(|c: char| c.is_whitespace() || c.is_control() || invisible(c));
    out.extend(text.nfc().filter(|&c| !invisible(c)).map(|c| match c {
        '\u{2018}' | '\u{2019}' | '\u{2bc}' => '\'',
        '\u{201c}' | '\u{201d}' => '"',
        'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '０'..='９' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET).unwrap_or(c),
        _ if c.is_whitespace() || c.is_control() => ' ',
        _ => c,
    }));
}

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Line(u32),
    Row(u32),
    Item { line: u32, item: u32 },
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(out, "line {line}"),
            Self::Row(row) => write!(out, "row {row}"),
            Self::Item { line, item } => write!(out, "line {line}, item {item}"),
        }
    }
}

/// Readers refill one row for a whole file, so that reading allocates only what is kept.
pub struct Row {
    cells: [Cell; FIELDS],
    pub place: Place,
}

impl Row {
    pub fn new() -> Self {
        Self { cells: Default::default(), place: Place::Row(0) }
    }

    pub fn clear(&mut self) {
        for cell in &mut self.cells {
            cell.text.clear();
            (cell.is_list, cell.column) = (false, None);
        }
    }

    /// The cell to fill from this column, unless a better column has filled it.
    pub fn claim(&mut self, column: Column) -> Option<&mut Cell> {
        let cell = &mut self.cells[column.field as usize];
        match cell.column {
            Some(held) if held.numbered && column.numbered && held.rank == column.rank => return Some(cell),
            Some(held) if held.rank <= column.rank => return None,
            _ => cell.text.clear(),
        }
        (cell.is_list, cell.column) = (false, Some(column));
        Some(cell)
    }

    pub fn cell(&self, field: Field) -> &Cell {
        &self.cells[field as usize]
    }

    pub fn has(&self, field: Field) -> bool {
        self.cell(field).column.is_some()
    }

    /// The name of the column that filled this field; empty for the user's own names.
    pub fn source(&self, field: Field) -> &'static str {
        self.cell(field).column.map_or("", |column| column.name)
    }

    /// The value, or the first item of a list.
    pub fn text(&self, field: Field) -> &str {
        let cell = self.cell(field);
        if cell.is_list { cell.text.split(Answers::END).next().unwrap_or_default() } else { &cell.text }
    }

    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.text.is_empty())
    }
}
