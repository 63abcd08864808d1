//! What columns are called: by the user, and in the files that people bring.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use crate::Result;
use crate::error::fail;

/// What a column means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Id,
    Question,
    Image,
    ImageId,
    Answers,
    Answerable,
    Prediction,
    Confidence,
    AnswerType,
    Split,
    Category,
    /// Who gave this row's answers.
    Worker,
    /// Whether the worker's assignment was accepted.
    Status,
    Stance,
    Basis,
    TwinOf,
    TwinDistance,
    WrongAnswer,
    /// A column that the caller asks for by name.
    Other,
    Prompt,
    Messages,
    RowNumber,
    /// An object whose own keys say which question a prediction is for.
    Record,
    /// Where one of the user's dotted paths begins.
    Holder,
}

impl Field {
    pub const COUNT: usize = Self::Holder as usize + 1;

    /// Those that a user can name a column for.
    const KEYS: [(&str, Self); 8] = [
        ("question_id", Self::Id),
        ("question", Self::Question),
        ("image", Self::Image),
        ("image_id", Self::ImageId),
        ("answers", Self::Answers),
        ("answerable", Self::Answerable),
        ("prediction", Self::Prediction),
        ("confidence", Self::Confidence),
    ];

    fn from_key(key: &str) -> Result<Self> {
        match Self::KEYS.iter().find(|(known, _)| *known == key) {
            Some((_, field)) => Ok(*field),
            None => fail!("there is no field {key:?}; there are: {}", Self::KEYS.map(|(key, _)| key).join(", ")),
        }
    }

    /// Whether it says which question a row is about. Gold, predictions and held-out files all have these.
    pub(super) fn identifies(self) -> bool {
        matches!(self, Self::Id | Self::Question | Self::Image | Self::ImageId)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(Self::KEYS.iter().find(|(_, field)| field == self).map_or("", |(key, _)| key))
    }
}

/// The user's own names for columns, from `[columns]` or `--column`. An empty name says that there is no such column.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, OneOrMore>")]
pub struct ColumnNames(BTreeMap<Field, Vec<String>>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "give a column's name in quotes, or a list of them")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl TryFrom<BTreeMap<String, OneOrMore>> for ColumnNames {
    type Error = crate::Error;

    fn try_from(table: BTreeMap<String, OneOrMore>) -> Result<Self> {
        let mut names = Self::default();
        for (key, given) in table {
            match given {
                OneOrMore::One(name) => names.add(&key, &name)?,
                OneOrMore::More(all) => all.iter().try_for_each(|name| names.add(&key, name))?,
            }
        }
        Ok(names)
    }
}

impl ColumnNames {
    /// Adds a name for a field, which is given as `--column` spells it.
    pub fn add(&mut self, field: &str, name: &str) -> Result<()> {
        let (names, name) = (self.0.entry(Field::from_key(field.trim())?).or_default(), name.trim());
        if !names.iter().any(|known| known == name) {
            names.push(name.into());
        }
        Ok(())
    }

    /// The fields that `other` names lose the names that they had.
    pub fn override_with(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// With a name for the prediction for each of the files, this file's alone.
    pub fn for_file(&self, position: usize, files: usize) -> Self {
        let mut own = self.clone();
        if let Some(names) = own.0.get_mut(&Field::Prediction).filter(|names| names.len() == files) {
            *names = vec![names[position].clone()];
        }
        own
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Field, &str)> {
        self.0.iter().flat_map(|(field, names)| names.iter().map(|name| (*field, name.as_str())))
    }
}

/// For each field, names in lower case without punctuation, the most telling first.
pub(super) type Recognised = &'static [(Field, &'static str)];

pub(super) const IN_ALL_FILES: Recognised = &[
    (Field::Id, "questionid quesid qid qaid questionno questionnumber id uid index"),
    (
        Field::Image,
        "image imagepath imagefile imagefilename imagename img imgpath imgname filename filepath file path picture \
         photo imageurl images",
    ),
    (Field::ImageId, "imageid imgid cocoid"),
    (Field::Category, "category"),
];

pub(super) const IN_QUESTIONS: Recognised = &[
    (Field::Question, "question questiontext questions query text prompt"),
    (
        Field::Answers,
        "answers directanswers humananswers gtanswers gtanswer answerlist allanswers workeranswers annotatoranswers \
         crowdanswers referenceanswers workerresponses humanresponses annotatorresponses answer answertext humananswer \
         groundtruth labels label responses response",
    ),
    (Field::Answerable, "answerable isanswerable"),
    (Field::AnswerType, "answertype"),
    (Field::Stance, "stance"),
    (Field::Basis, "basis"),
    (Field::TwinOf, "twinof"),
    (Field::TwinDistance, "twindistance"),
    (Field::WrongAnswer, "wronganswer"),
    (Field::Split, "setname split"),
    (Field::Worker, "annotator annotatorid worker workerid assignmentid rater raterid completedby"),
    (Field::Status, "assignmentstatus"),
];

pub(super) const IN_PREDICTIONS: Recognised = &[
    (
        Field::Prediction,
        "filteredresps prediction pred predict predictedanswer predanswer modelanswer modeloutput modelprediction \
         modelresponse generatedtext generation completion text response reply output answer",
    ),
    (Field::Question, "question query"),
    (Field::Prompt, "prompt input"),
    (Field::Messages, "messages"),
    (Field::Answers, "target"),
    (Field::Confidence, "confidence conf probability prob"),
    (Field::RowNumber, "docid"),
    // Where lmms-eval keeps the question id.
    (Field::Record, "doc submission popeaccuracy"),
];

/// With a number in it, each of these is one person's answer: `Answer 1`, `worker2_answer`.
pub(super) const NUMBERED_ANSWERS: &str = "answer answers ans humananswer annotatoranswer workeranswer rateranswer response label vote a annotator worker rater";
