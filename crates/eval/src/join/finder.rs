//! Looks up the gold questions that a prediction is for, in a time that does not depend on the size of the gold.

use std::cell::OnceCell;

use foldhash::HashMap;
use idkgen_abstain::text::whole_number;
use idkgen_data::Question;
use idkgen_data::image::{ImageIndex, ImageName};
use idkgen_data::prompt::{likeliest_question, possible_questions, question_key};
use idkgen_data::read::Prediction;

use super::agreement::{asks, could_show};
use super::pope_blocks::{self, Blocks};
use crate::{Error, Result, gold};

/// What a file's rows are looked up by.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// lmms-eval's `doc_id`, if every row bears it out.
    RowNumber,
    /// Rows that name their POPE splits. VLMEvalKit merges the splits, and numbers the rows afresh.
    InNamedSplits,
    Id,
    /// POPE's ids with LLaVA's offsets, or with none.
    PopeBlocks,
    /// With the question. For TextVQA, LLaVA puts the image's id where the question's should be.
    Image,
    /// With the human answers, if the row has them.
    Text,
}

/// Each distinct image of the gold, kept outside the finder so that its index can borrow them.
#[derive(Default)]
pub struct Images<'a>(OnceCell<Vec<ImageName<'a>>>);

/// Where a question is looked for by its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scope<'a> {
    split: Option<&'a str>,
    /// `None` for all images.
    image: Option<usize>,
}

/// Gold questions by the key of their text. The empty key has all in the scope.
type ByText<'a> = HashMap<(Scope<'a>, String), Vec<usize>>;

struct ByImage<'a> {
    images: ImageIndex<'a>,
    questions: ByText<'a>,
}

pub struct Finder<'a, 'i> {
    pub way: Way,
    questions: &'a [Question],
    splits: Vec<&'a str>,
    by_id: HashMap<(Option<&'a str>, &'a str), usize>,
    blocks: Blocks<'a>,
    image_names: &'i Images<'a>,
    by_image: OnceCell<ByImage<'i>>,
    by_text: OnceCell<ByText<'a>>,
}

impl<'a: 'i, 'i> Finder<'a, 'i> {
    pub fn new(questions: &'a [Question], predictions: &[Prediction], image_names: &'i Images<'a>) -> Self {
        let ids = questions.iter().map(|question| (question.pope_split.as_deref(), question.id.as_str()));
        let mut finder = Self {
            way: Way::Text,
            questions,
            splits: gold::pope_splits(questions),
            by_id: ids.zip(0..).collect(),
            blocks: Blocks::default(),
            image_names,
            by_image: OnceCell::new(),
            by_text: OnceCell::new(),
        };
        finder.way = finder.choose_way(predictions);
        if finder.way == Way::PopeBlocks {
            let fits = |split, id: &str, row: &Prediction| {
                finder.with_id(Some(split), id).is_some_and(|at| asks(row, &questions[at]))
            };
            finder.blocks = pope_blocks::assign(&finder.splits, predictions, fits);
        }
        finder
    }

    fn choose_way(&self, predictions: &[Prediction]) -> Way {
        let any = |holds: &dyn Fn(&Prediction) -> bool| predictions.iter().any(holds);
        if predictions.iter().all(|row| self.with_row_number(row).is_some()) {
            Way::RowNumber
        } else if any(&|row| self.named_splits(row).next().is_some()) {
            Way::InNamedSplits
        } else if any(&|row| self.with_id(None, &row.id).is_some()) {
            Way::Id
        } else if !self.splits.is_empty() && any(&|row| !row.id.is_empty()) {
            Way::PopeBlocks
        } else if any(&|row| !row.id.is_empty() || !row.image_name().is_empty()) {
            Way::Image
        } else {
            Way::Text
        }
    }

    /// Several only for a row that is in several POPE splits.
    pub fn find(&self, row: &Prediction) -> Result<Vec<usize>> {
        let only_split = Some(&self.splits).filter(|splits| splits.len() == 1).map(|splits| splits[0]);
        let found = match self.way {
            Way::RowNumber => self.with_row_number(row),
            Way::InNamedSplits => {
                return self.named_splits(row).filter_map(|split| self.in_split(row, split).transpose()).collect();
            }
            Way::Id => self.with_id(None, &row.id),
            Way::PopeBlocks => self.blocks.place(row).and_then(|place| self.with_id(Some(place.split), &place.id)),
            Way::Image => self.on_image(row, only_split)?,
            Way::Text => self.with_text(row, only_split)?,
        };
        Ok(found.into_iter().collect())
    }

    fn with_id(&self, split: Option<&'a str>, id: &str) -> Option<usize> {
        [id, whole_number(id)].into_iter().find_map(|id| self.by_id.get(&(split, id))).copied()
    }

    fn with_row_number(&self, row: &Prediction) -> Option<usize> {
        let at = row.row_number? as usize;
        let question = self.questions.get(at)?;
        let has_text = !row.asked().is_empty() && !question.text.is_empty();
        let has_id = row.id == question.id;
        let is_borne_out =
            (has_id || has_text && row.id.is_empty()) && asks(row, question) && has_answers(row, question);
        is_borne_out.then_some(at)
    }

    fn named_splits(&self, row: &Prediction) -> impl Iterator<Item = &'a str> {
        row.category.split(',').filter_map(|name| self.splits.iter().copied().find(|split| *split == name.trim()))
    }

    fn in_split(&self, row: &Prediction, split: &'a str) -> Result<Option<usize>> {
        let agrees = |&at: &usize| asks(row, &self.questions[at]) && could_show(row, &self.questions[at]);
        match self.with_id(Some(split), &row.id) {
            Some(at) if row.image_name().is_empty() || agrees(&at) => Ok(Some(at)),
            _ => self.on_image(row, Some(split)),
        }
    }

    fn on_image(&self, row: &Prediction, split: Option<&'a str>) -> Result<Option<usize>> {
        let ByImage { images, questions } = self.by_image.get_or_init(|| self.index_images());
        let name = Some(row.image_name()).filter(|name| !name.is_empty()).unwrap_or(ImageName::new("", &row.id));
        match images.find(&name).map(|found| found.positions) {
            None => Ok(None),
            Some(&[image]) => {
                only_one(row, asked_in(questions, Scope { split, image: Some(image) }, row).iter().copied())
            }
            Some(several) => Err(Error(format!(
                "{name} could be any of {} images of the gold; give the predictions the gold's paths, or each its question_id",
                several.len()
            ))),
        }
    }

    fn with_text(&self, row: &Prediction, split: Option<&'a str>) -> Result<Option<usize>> {
        let by_text = self.by_text.get_or_init(|| {
            let mut by_text = ByText::default();
            for (at, question) in self.questions.iter().enumerate() {
                let scope = Scope { split: question.pope_split.as_deref(), image: None };
                for key in [question_key(&question.text), with_answers(&question.text, question.answers.joined())] {
                    by_text.entry((scope, key)).or_default().push(at);
                }
            }
            by_text
        });
        let key =
            |text| if row.target.is_empty() { question_key(text) } else { with_answers(text, row.target.joined()) };
        let found =
            possible_questions(row.asked()).find_map(|text| by_text.get(&(Scope { split, image: None }, key(text))));
        only_one(row, found.into_iter().flatten().copied())
    }

    fn index_images(&self) -> ByImage<'i> {
        let (mut numbers, mut names, mut questions) = (HashMap::default(), Vec::new(), ByText::default());
        for (at, question) in self.questions.iter().enumerate() {
            let name = question.image_name();
            let image = *numbers.entry(name.key().to_owned()).or_insert_with(|| {
                names.push(name);
                names.len() - 1
            });
            let scope = Scope { split: question.pope_split.as_deref(), image: Some(image) };
            questions.entry((scope, String::new())).or_default().push(at);
            if !question.text.is_empty() {
                questions.entry((scope, question_key(&question.text))).or_default().push(at);
            }
        }
        ByImage { images: ImageIndex::new(self.image_names.0.get_or_init(|| names)), questions }
    }
}

fn asked_in<'m, 's: 'm>(questions: &'m ByText<'s>, scope: Scope<'s>, row: &Prediction) -> &'m [usize] {
    let with_key = |key: String| questions.get(&(scope, key)).map(Vec::as_slice);
    let found = match row.asked() {
        "" => with_key(String::new()),
        asked => possible_questions(asked).map(question_key).find_map(with_key),
    };
    found.unwrap_or_default()
}

fn with_answers(question: &str, answers: &str) -> String {
    format!("{}\n{answers}", question_key(question))
}

fn has_answers(row: &Prediction, question: &Question) -> bool {
    row.target.is_empty() || row.target == question.answers
}

fn only_one(row: &Prediction, mut found: impl Iterator<Item = usize>) -> Result<Option<usize>> {
    match (found.next(), found.count()) {
        (first, 0) => Ok(first),
        (_, more) => Err(Error(format!(
            "the prediction {:?} for {:?} fits {} gold questions, and rows are never paired by position; give each row its question_id or, for lmms-eval, give the data set that it ran on as the gold",
            &row.text[..row.text.floor_char_boundary(60)],
            Some(likeliest_question(row.asked())).filter(|asked| !asked.is_empty()).unwrap_or(&row.image),
            more + 1
        ))),
    }
}
