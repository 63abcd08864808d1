//! Which column of a file fills which cell of a `Row`.
//!
//! A name that the user gives means that column and no other. Only for the other fields are names recognised.

use foldhash::HashMap;
use idkgen_abstain::text::simplify;

use super::column_names::{
    ColumnNames, Field, IN_ALL_FILES, IN_PREDICTIONS, IN_QUESTIONS, NUMBERED_ANSWERS, Recognised,
};
use super::dotted_path::DottedPath;

/// A column that a file may have.
pub struct Column {
    pub field: Field,
    pub name: String,
    pub naming: Naming,
    /// A table or an object with none of these is not a row of this kind.
    pub is_telling: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    ByUser,
    /// Stands for all the columns that have its name and a number.
    Numbered,
    Recognised,
}

/// A position among the `Columns`. Of two for one field, the lower is preferred.
pub type Slot = usize;

/// Where a file's column goes.
#[derive(Clone, Copy)]
pub struct Target {
    pub slot: Slot,
    /// Whether it is spelled as the user spelled it, and so is preferred to one in another case or spacing.
    pub is_exact: bool,
}

/// What the user's names for the id, the question and the image say about a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// It has them.
    ThisFile,
    /// They may be meant for the command's other files, so without them its names are recognised.
    AnyFile,
}

pub struct Columns {
    all: Vec<Column>,
    by_name: HashMap<String, Vec<Slot>>,
    pub paths: Vec<DottedPath>,
    /// What a file must have, in words.
    pub wanted: &'static str,
    /// OK-VQA has each answer twice: stemmed for scoring, and as it was typed.
    pub raw_answers: bool,
}

impl Columns {
    pub fn questions(names: &ColumnNames, reach: Reach, raw_answers: bool) -> Self {
        let telling = [Field::Question, Field::Answers, Field::Answerable];
        let own = names.iter().filter(|(field, _)| field.identifies() || telling.contains(field));
        let wanted = "a question or an answers column beside an id or an image";
        Self { wanted, raw_answers, ..Self::new(own.collect(), reach, IN_QUESTIONS, &telling) }
    }

    pub fn with_others(mut self, names: &[String]) -> Self {
        for name in names {
            self.add(Column { field: Field::Other, name: name.clone(), naming: Naming::Recognised, is_telling: false });
        }
        self
    }

    /// In the order in which `with_others` named them.
    pub fn others(&self) -> impl Iterator<Item = Slot> {
        (0..self.all.len()).filter(|&slot| self.all[slot].field == Field::Other)
    }

    pub fn predictions(names: &ColumnNames) -> Self {
        // The gold's question may be under `text`, which here is mostly the prediction. Its content will tell.
        let is_golds = |field, name| {
            matches!(field, Field::Answers | Field::Answerable) || field == Field::Question && simplify(name) == "text"
        };
        let own = names.iter().filter(|&(field, name)| !is_golds(field, name));
        let wanted = "a prediction column beside an id or a question";
        Self { wanted, ..Self::new(own.collect(), Reach::AnyFile, IN_PREDICTIONS, &[Field::Prediction]) }
    }

    pub fn ids() -> Self {
        Self { wanted: "an id column", ..Self::new(Vec::new(), Reach::ThisFile, &[], &[Field::Id]) }
    }

    fn new(own: Vec<(Field, &str)>, reach: Reach, recognised: Recognised, telling: &[Field]) -> Self {
        let mut columns =
            Self { all: Vec::new(), by_name: HashMap::default(), paths: Vec::new(), wanted: "", raw_answers: false };
        for &(field, name) in own.iter().filter(|(_, name)| !name.is_empty()) {
            let is_telling = telling.contains(&field);
            let slot = columns.add(Column { field, name: name.into(), naming: Naming::ByUser, is_telling });
            if let Some(path) = DottedPath::parse(name, slot) {
                path.beginnings().for_each(|beginning| columns.add_holder(beginning, is_telling));
                columns.paths.push(path);
            }
        }
        let may_be_elsewhere =
            |field: Field, name: &str| reach == Reach::AnyFile && field.identifies() && !name.is_empty();
        let is_settled = |field| own.iter().any(|&(named, name)| named == field && !may_be_elsewhere(field, name));
        // An image's name may serve as the id as well. Any other column means one thing.
        let is_taken = |field, name: &str| {
            own.iter().any(|&(named, own)| (named != Field::Id || named == field) && simplify(own) == name)
        };
        let numbered =
            telling.contains(&Field::Answers).then_some((Field::Answers, NUMBERED_ANSWERS, Naming::Numbered));
        let plain = IN_ALL_FILES.iter().chain(recognised).map(|&(field, names)| (field, names, Naming::Recognised));
        for (field, names, naming) in numbered.into_iter().chain(plain).filter(|(field, ..)| !is_settled(*field)) {
            for name in names.split_whitespace().filter(|name| !is_taken(field, name)) {
                columns.add(Column { field, name: name.into(), naming, is_telling: telling.contains(&field) });
            }
        }
        columns
    }

    fn add(&mut self, column: Column) -> Slot {
        self.by_name.entry(simplify(&column.name)).or_default().push(self.all.len());
        self.all.push(column);
        self.all.len() - 1
    }

    fn add_holder(&mut self, name: String, is_telling: bool) {
        match self.all.iter_mut().find(|column| column.field == Field::Holder && column.name == name) {
            Some(known) => known.is_telling |= is_telling,
            None => _ = self.add(Column { field: Field::Holder, name, naming: Naming::ByUser, is_telling }),
        }
    }

    /// The cells that a column of this name fills: mostly one, or none.
    pub fn find(&self, name: &str) -> Vec<Target> {
        let simple = simplify(name);
        let target = |slot: Slot| Target { slot, is_exact: self.all[slot].name == name.trim() };
        let named = self.slots(&simple).filter(|&slot| self.all[slot].naming != Naming::Numbered).map(target);
        let mut targets: Vec<_> = named.filter(|target| target.is_exact || !simple.is_empty()).collect();
        let has_meaning = targets.iter().any(|target| self.all[target.slot].field != Field::Other);
        if !has_meaning && simple.contains(|c: char| c.is_ascii_digit()) {
            targets.extend(self.series(&simple.replace(|c: char| c.is_ascii_digit(), "")));
        }
        targets
    }

    /// The cell for all of `answer 1`, `answer 2` and so on.
    pub fn series(&self, name: &str) -> Option<Target> {
        let slot = self.slots(name).find(|&slot| self.all[slot].naming == Naming::Numbered)?;
        Some(Target { slot, is_exact: false })
    }

    fn slots(&self, simple_name: &str) -> impl Iterator<Item = Slot> {
        self.by_name.get(simple_name).into_iter().flatten().copied()
    }

    pub fn all(&self) -> &[Column] {
        &self.all
    }

    pub fn are_for_predictions(&self) -> bool {
        self.all.iter().any(|column| column.field == Field::Prediction)
    }
}

impl std::ops::Index<Slot> for Columns {
    type Output = Column;

    fn index(&self, slot: Slot) -> &Column {
        &self.all[slot]
    }
}
