//! A model's predictions, as LLaVA, EvalAI, lmms-eval, VLMEvalKit and `predict` write them.

use std::path::Path;

use compact_str::CompactString;
use idkgen_abstain::Answers;

use super::columns::{ColumnNames, Columns, Field};
use super::row::Row;
use super::{parse_list, read_rows};
use crate::error::{excerpt, fail};
use crate::{Error, Result};

/// A field that the file lacks is empty.
#[derive(Clone, Debug, Default)]
pub struct Prediction {
    pub id: CompactString,
    pub image: CompactString,
    pub question: Box<str>,
    /// The question with its instruction, as it was sent.
    pub prompt: Box<str>,
    pub text: CompactString,
    pub confidence: Option<f64>,
    /// The POPE splits that the row belongs to, separated by commas.
    pub category: CompactString,
    /// The human answers as lmms-eval copies them. They tell apart rows that have no id.
    pub target: Answers,
    /// lmms-eval's `doc_id`.
    pub row_number: Option<u32>,
    /// Whether `text` came from a column called `answer`, which some files use for the reference.
    pub from_answer_column: bool,
}

pub fn read_predictions(path: &Path, names: &ColumnNames) -> Result<Vec<Prediction>> {
    let mut predictions = Vec::new();
    read_rows(path, &Columns::predictions(names), &mut |row| prediction(row).map(|found| predictions.push(found)))?;
    if predictions.is_empty() {
        return Err(Error::in_file(path, "it holds no predictions"));
    }
    Ok(predictions)
}

fn prediction(row: &Row) -> Result<Prediction> {
    if !row.has(Field::Prediction) {
        fail!("the row has no prediction; remove it, or give it one");
    }
    if row.cell(Field::Prediction).is_list && row.source(Field::Prediction) == "answer" {
        fail!("`answer` is a list, so this looks like gold data; put it after --gold");
    }
    let confidence = match row.text(Field::Confidence) {
        "" => None,
        text => Some(
            number(text).ok_or_else(|| Error::new(format!("the confidence {:?} is not a number", excerpt(text))))?,
        ),
    };
    let target = match row.cell(Field::Answers) {
        cell if cell.is_list => Answers::from_terminated(&cell.text),
        cell => parse_list(&cell.text).unwrap_or_default().into_iter().collect(),
    };
    Ok(Prediction {
        id: row.text(Field::Id).into(),
        image: row.text(if row.has(Field::ImageId) { Field::ImageId } else { Field::Image }).into(),
        question: row.text(Field::Question).into(),
        prompt: row.text(Field::Prompt).into(),
        text: row.text(Field::Prediction).into(),
        confidence,
        category: row.text(Field::Category).into(),
        target,
        row_number: row.text(Field::RowNumber).parse().ok(),
        from_answer_column: row.source(Field::Prediction) == "answer",
    })
}

/// Also `0,85` and `85%`, as spreadsheets write them.
fn number(text: &str) -> Option<f64> {
    let (digits, scale) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
    let value: f64 = digits.trim().replace(',', ".").parse().ok()?;
    value.is_finite().then_some(value / scale)
}
