//! Which column means what.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::Error;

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
