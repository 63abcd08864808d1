//! A model's predictions, as LLaVA, EvalAI, lmms-eval, VLMEvalKit, ms-swift and `predict` write them.

use std::collections::BTreeMap;
use std::path::Path;

use compact_str::CompactString;
use idkgen_abstain::Answers;
use idkgen_abstain::text::{clean, whole_number};

use super::column_names::{ColumnNames, Field};
use super::columns::{Columns, Naming, Slot};
use super::parse_list;
use super::row::{Place, Row};
use super::rows::read_rows;
use super::sink::FileFacts;
use crate::error::{excerpt, fail};
use crate::image::ImageName;
use crate::{Error, Result, chat};

/// Other tools keep the reference under this name, so it is the prediction only where nothing else can be.
const REFERENCE: &str = "answer";

/// A field that the file lacks is empty.
#[derive(Clone, Debug, Default)]
pub struct Prediction {
    /// Of its question.
    pub id: CompactString,
    /// Its path.
    pub image: CompactString,
    /// The data set's own id for the image.
    pub image_id: CompactString,
    /// Without any instruction.
    pub question: Box<str>,
    /// The question with its instruction, as it was sent.
    pub prompt: Box<str>,
    /// As the model wrote it.
    pub text: CompactString,
    /// Higher is surer.
    pub confidence: Option<f64>,
    /// The POPE splits that the row belongs to, separated by commas.
    pub category: CompactString,
    /// The human answers as lmms-eval copies them. They tell apart rows that have no id.
    pub target: Answers,
    /// lmms-eval's `doc_id`.
    pub row_number: Option<u32>,
}

impl Prediction {
    /// For matching it with the gold's image.
    pub fn image_name(&self) -> ImageName<'_> {
        ImageName::new(&self.image, &self.image_id)
    }

    /// The question, or else the prompt that holds it.
    pub fn asked(&self) -> &str {
        if self.question.is_empty() { &self.prompt } else { &self.question }
    }
}

/// One file of predictions.
pub struct Predictions {
    /// In the file's order.
    pub rows: Vec<Prediction>,
    /// The column that was read, if it was not the only one that could have been.
    pub chosen_column: Option<String>,
    /// Its columns, for messages.
    pub about: FileFacts,
}

impl Predictions {
    /// Fails if what was read is `answer`, and is the gold's answer in every row, while another column could be the
    /// prediction under a name that is not recognised.
    pub fn refuse_the_reference(&self, are_all_the_golds: impl FnOnce() -> bool) -> Result<()> {
        let may_be_reference = self.chosen_column.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(REFERENCE));
        if may_be_reference && self.rows.len() > 1 && are_all_the_golds() {
            fail!(
                "`answer` is the gold's own answer in every row, so it is the reference; name the predictions' column with `--column prediction=NAME`. {}",
                self.about.describe_columns()
            );
        }
        Ok(())
    }
}

/// A column that could be the prediction.
struct Candidate<'a> {
    name: &'a str,
    naming: Naming,
    /// For each row, as far as the last that has it.
    cells: Vec<Option<CompactString>>,
    holds_lists: bool,
}

/// Fails if two columns could be the prediction, or a row has none.
pub fn read_predictions(path: &Path, names: &ColumnNames) -> Result<Predictions> {
    let columns = Columns::predictions(names);
    let (mut rows, mut places, mut candidates) = (Vec::new(), Vec::<Place>::new(), BTreeMap::<Slot, Candidate>::new());
    let about = read_rows(path, &columns, &mut |row| {
        for slot in row.slots(Field::Prediction) {
            let column = &columns[slot];
            let new = || Candidate { name: &column.name, naming: column.naming, cells: Vec::new(), holds_lists: false };
            let candidate = candidates.entry(slot).or_insert_with(new);
            candidate.cells.resize(rows.len(), None);
            candidate.cells.push(Some(row[slot].first().into()));
            candidate.holds_lists |= row[slot].is_list;
        }
        places.push(row.place);
        without_text(row).map(|prediction| rows.push(prediction))
    })?;
    let has_unknown_columns = about.has_unknown_columns(&columns);
    let mut finish = || {
        require_one_name(names, &about)?;
        let could_be = candidates.len();
        let chosen = choose(std::mem::take(&mut candidates).into_values().collect(), &mut rows, &about)?;
        let is_worth_saying =
            chosen.naming != Naming::ByUser && (could_be > 1 || chosen.name == REFERENCE && has_unknown_columns);
        let mut cells = chosen.cells.into_iter();
        for (row, place) in rows.iter_mut().zip(&places) {
            let Some(text) = cells.next().flatten() else {
                fail!("{place}: the row has no prediction in `{}`; remove it, or give it one", chosen.name)
            };
            row.text = text;
        }
        Ok(is_worth_saying.then(|| about.spelling(chosen.name).to_owned()))
    };
    let chosen_column = finish().map_err(|error: Error| error.at(path.display()))?;
    Ok(Predictions { rows, chosen_column, about })
}

/// Files of different tools may each have another of the user's names.
fn require_one_name(names: &ColumnNames, about: &FileFacts) -> Result<()> {
    let given: Vec<_> = names.iter().filter(|(field, _)| *field == Field::Prediction).map(|(_, name)| name).collect();
    if !given.is_empty() && !given.iter().any(|name| about.has_named(Field::Prediction, name)) {
        fail!(
            "there is no column {:?} for `prediction`; {}. Mend --column",
            given.join(", "),
            about.describe_columns()
        );
    }
    Ok(())
}

/// Sets aside the columns that are empty, that hold the questions, or that repeat another.
fn choose<'a>(mut candidates: Vec<Candidate<'a>>, rows: &mut [Prediction], about: &FileFacts) -> Result<Candidate<'a>> {
    if candidates.iter().any(|candidate| candidate.name != REFERENCE && !candidate.is_empty()) {
        candidates.retain(|candidate| !candidate.is_empty());
    }
    let holds_questions =
        |candidate: &mut Candidate| candidate.naming != Naming::ByUser && candidate.holds_questions(rows);
    if let Some(questions) = candidates.extract_if(.., holds_questions).last() {
        if candidates.is_empty() {
            fail!(
                "`{}` holds questions, and no other column looks like a prediction; name it with `--column prediction=NAME`",
                questions.name
            );
        }
        for (row, question) in rows.iter_mut().zip(questions.cells).filter(|(row, _)| row.asked().is_empty()) {
            row.prompt = question.unwrap_or_default().as_str().into();
        }
    }
    if candidates.len() > 1 {
        candidates.retain(|candidate| candidate.naming == Naming::ByUser || candidate.name != REFERENCE);
    }
    candidates.dedup_by(|later, earlier| later.cells == earlier.cells);
    match &candidates[..] {
        [] => fail!("it holds no predictions"),
        [only] if only.name == REFERENCE && only.holds_lists && only.naming != Naming::ByUser => {
            fail!("`answer` is a list, so this looks like gold data; put it after --gold")
        }
        [first, second, ..] => fail!(
            "both `{}` ({:?}) and `{}` ({:?}) could be the prediction; choose with `--column prediction=NAME`, once or once for each file",
            about.spelling(first.name),
            first.example(),
            about.spelling(second.name),
            second.example()
        ),
        _ => Ok(candidates.swap_remove(0)),
    }
}

impl Candidate<'_> {
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.as_deref().unwrap_or_default().trim())
    }

    fn is_empty(&self) -> bool {
        self.texts().all(str::is_empty)
    }

    fn example(&self) -> &str {
        excerpt(self.texts().find(|text| !text.is_empty()).unwrap_or_default())
    }

    fn holds_questions(&self, rows: &[Prediction]) -> bool {
        let is_asked = |(text, row): &(&str, &Prediction)| {
            self.name == "text" && is_question(text) || !text.is_empty() && *text == row.asked()
        };
        self.texts().zip(rows).filter(is_asked).count() * 2 > rows.len()
    }
}

/// One question with at most an instruction after it, as against a reply that echoes one or ends by asking one.
fn is_question(text: &str) -> bool {
    let Some((question, rest)) = text.split_once('?') else { return false };
    let rest = rest.trim().to_lowercase();
    let is_instruction =
        ["answer ", "please ", "reply ", "respond ", "use ", "give ", "provide ", "choose ", "select "]
            .iter()
            .any(|start| rest.starts_with(start))
            && !rest.contains('\n');
    question.contains(' ') && !question.contains(". ") && (rest.is_empty() || is_instruction)
}

fn without_text(row: &Row) -> Result<Prediction> {
    let confidence = match row.text(Field::Confidence) {
        "" => None,
        text => Some(
            number(text).ok_or_else(|| Error::new(format!("the confidence {:?} is not a number", excerpt(text))))?,
        ),
    };
    let target = match row.cell(Field::Answers) {
        Some(cell) if cell.is_list => cell.values().collect(),
        _ => parse_list(row.text(Field::Answers)).unwrap_or_default().into_iter().collect(),
    };
    Ok(Prediction {
        id: row.text(Field::Id).into(),
        image: row.image().into(),
        image_id: whole_number(row.text(Field::ImageId)).into(),
        question: clean(row.text(Field::Question)).into(),
        prompt: last_user_turn(row.text(Field::Messages)).map_or_else(|| row.text(Field::Prompt).into(), Box::from),
        text: CompactString::default(),
        confidence,
        category: row.text(Field::Category).into(),
        target,
        row_number: row.text(Field::RowNumber).parse().ok(),
    })
}

fn last_user_turn(messages: &str) -> Option<String> {
    let turns: Vec<serde_json::Value> = serde_json::from_str(Some(messages).filter(|text| !text.is_empty())?).ok()?;
    turns.iter().rfind(|turn| chat::is_from_user(turn)).map(chat::text)
}

/// Also `0,85` and `85%`, as spreadsheets write them.
fn number(text: &str) -> Option<f64> {
    let (digits, scale) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
    let value: f64 = digits.trim().replace(',', ".").parse().ok()?;
    value.is_finite().then_some(value / scale)
}
