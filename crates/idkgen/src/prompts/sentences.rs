//! The template writer's sentences: `offline.toml` has a list of MiniJinja templates for each stance.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use idkgen_abstain::text::capitalised;
use idkgen_abstain::{Asked, Category, Phrases, Stance, StanceReader};
use idkgen_data::select::{Repertoire, Selected};
use minijinja::UndefinedBehavior;
use minijinja::value::{Serde, Value};

use super::phrasing::Phrasing;
use super::source::Source;
use super::templates::{Columns, Template, Templates};
use crate::settings::toml_file::parse_toml;

const FILE: &str = "offline.toml";
/// True of any question. To turn the question itself into a clause would take a parser.
const CLAUSE: &str = "what the answer is";

#[derive(Clone, Copy)]
enum Variable {
    Answer,
    CapitalisedAnswer,
    Options,
    Thing,
    Missing,
    Denial,
    Kind,
    AsksText,
    Question,
    Clause,
}

const VARIABLES: [(&str, Variable); 10] = [
    ("answer", Variable::Answer),
    ("Answer", Variable::CapitalisedAnswer),
    ("options", Variable::Options),
    ("thing", Variable::Thing),
    ("missing", Variable::Missing),
    ("denial", Variable::Denial),
    ("kind", Variable::Kind),
    ("asks_text", Variable::AsksText),
    ("question", Variable::Question),
    ("clause", Variable::Clause),
];

/// By the name of a stance, or of a category.
#[derive(Default)]
pub struct Lists(BTreeMap<String, Vec<Template<Variable>>>);

pub struct Sentences {
    templates: Templates,
    pub own: Lists,
    /// The default set's, for an English set's rows that its own do not serve.
    pub spare: Lists,
    pub repertoire: Repertoire,
    own_words: String,
    phrasing: Phrasing,
    reader: Arc<StanceReader>,
}

impl Sentences {
    pub(super) fn load(
        source: &Source,
        phrases: &Phrases,
        reader: &Arc<StanceReader>,
        columns: &mut Columns,
        is_english: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut templates = Templates::new(UndefinedBehavior::SemiStrict);
        let written = read(source)?;
        let own_words: String = written.values().flatten().flat_map(|sentence| outside_braces(sentence)).collect();
        let own = compile(&written, source, &mut templates, columns)?;
        let has_spare = is_english(&own_words) && *source != Source::default();
        let spare = match has_spare {
            true => compile(&read(&Source::default())?, &Source::default(), &mut templates, columns)?,
            false => Lists::default(),
        };
        let has = |stance: Stance| own.0.get(stance.name()).is_some_and(|list| !list.is_empty());
        let repertoire = Repertoire { hedges: has(Stance::Likely), answers: has(Stance::Plain) || has_spare };
        Ok(Self {
            templates,
            own,
            spare,
            repertoire,
            own_words,
            phrasing: Phrasing::new(phrases),
            reader: reader.clone(),
        })
    }

    pub fn own_words(&self) -> String {
        self.own_words.clone()
    }

    /// The sentences that have all they need for this row. Its id sets which comes first.
    pub fn for_row<'a>(&'a self, lists: &'a Lists, row: &'a Selected) -> impl Iterator<Item = Result<String>> {
        let Selected { question, guidance, categories, .. } = row;
        let category = categories.iter().next().unwrap_or(Category::NotSure).name();
        let names = match guidance.stance {
            stance if stance.gives_answer() => vec![stance.name()],
            stance => vec![stance.name(), category],
        };
        let list = names.into_iter().find_map(|name| lists.0.get(name)).map_or(&[][..], Vec::as_slice);
        let start = idkgen_data::stable_hash("offline", &question.id) as usize % list.len().max(1);
        let panel = LazyCell::new(|| self.reader.weigh(&question.text, &question.answers));

        let missing = Some(guidance.missing.as_str()).filter(|missing| !missing.is_empty());

        let render = move |template: &Template<Variable>| {
            let phrase = |answer: &str| self.phrasing.of(answer, &question.answers, &panel.asked);
            let answer = || guidance.stance.gives_answer().then(|| phrase(&guidance.leading));
            let value = |variable| match variable {
                Variable::Answer => answer().map(Value::from),
                Variable::CapitalisedAnswer => answer().map(|answer| capitalised(&answer).into()),
                Variable::Options => {
                    either(guidance.options.iter().map(|option| phrase(option)).collect()).map(Value::from)
                }
                Variable::Thing => {
                    missing.or_else(|| panel.missing_thing()).map(|thing| self.phrasing.spelled(thing).into())
                }
                Variable::Missing => missing.map(|thing| self.phrasing.of_missing(thing).into()),
                Variable::Denial => panel.denial().map(Value::from),
                Variable::Kind => Some(Serde(panel.asked.kind).into()),
                Variable::AsksText => Some(asks_what_it_says(&panel.asked).into()),
                Variable::Question => Some(Value::from(&*question.text)),
                Variable::Clause => Some(CLAUSE.into()),
            };
            let variables = template.variables.iter().filter_map(|&(name, variable)| Some((name, value(variable)?)));
            let cells = template.columns.iter().map(|used| (used.name.as_str(), used.cell_in(&question.other_cells)));
            let cells = cells.filter(|(_, cell)| !cell.is_empty()).map(|(name, cell)| (name, cell.into()));
            let sentence = self.templates.render_if_defined(template, Value::from_pairs(variables.chain(cells)))?;
            // No one repeats a question word for word to say that they cannot answer it.
            Ok(sentence
                .filter(|sentence| !sentence.is_empty() && !sentence.contains(&format!("\"{}\"", question.text))))
        };
        list[start..].iter().chain(&list[..start]).map(render).filter_map(Result::transpose)
    }
}

fn read(source: &Source) -> Result<BTreeMap<String, Vec<String>>> {
    let text = source.text(FILE).context("this prompt set has no sentences for the template writer")?;
    parse_toml(&text, &source.shown(FILE))
}

fn compile(
    written: &BTreeMap<String, Vec<String>>,
    source: &Source,
    templates: &mut Templates,
    columns: &mut Columns,
) -> Result<Lists> {
    let known: Vec<_> = Stance::ALL.map(Stance::name).into_iter().chain(Category::ALL.map(Category::name)).collect();
    let (file, mut lists) = (source.shown(FILE), Lists::default());
    for (list, sentences) in written {
        ensure!(known.contains(&list.as_str()), "{file}: unknown list `{list}`; there are: {}", known.join(", "));
        let compile = |(number, sentence): (usize, &String)| {
            templates.compile(
                format!("{file}: sentence {number} of `{list}`"),
                &with_double_braces(sentence),
                &VARIABLES,
                Some(columns),
            )
        };
        lists.0.insert(list.clone(), (1..).zip(sentences).map(compile).collect::<Result<_>>()?);
    }
    Ok(lists)
}

/// In a sentence with no other tag, `{answer}` is short for `{{answer}}`.
fn with_double_braces(sentence: &str) -> String {
    let has_tags = ["{{", "{%", "{#"].iter().any(|tag| sentence.contains(tag));
    if has_tags { sentence.into() } else { sentence.replace('{', "{{").replace('}', "}}") }
}

fn outside_braces(sentence: &str) -> impl Iterator<Item = &str> {
    sentence.split('}').flat_map(|piece| [piece.split('{').next().unwrap_or_default(), " "])
}

/// Not "What would you say it is?", nor "What color is it written in?"
fn asks_what_it_says(asked: &Asked) -> bool {
    let opens_so =
        [" what does ", " what do the ", " what is written "].iter().any(|opening| asked.words.starts_with(opening));
    opens_so && (asked.mentions("say") || asked.mentions("written"))
}

/// "Red, pink or orange".
fn either(options: Vec<String>) -> Option<String> {
    options.split_last().map(|(last, rest)| format!("{} or {last}", rest.join(", ")))
}
