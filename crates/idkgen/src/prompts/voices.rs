//! What the model is sent: a system message, the examples, and the question with its guidance.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use idkgen_abstain::{Answers, Basis, Guidance, Stance, StanceReader, Tally, words};
use idkgen_client::{Message, PackItem, Prefix, Prompt, Role};
use idkgen_data::select::{Repertoire, Selected};
use minijinja::value::{Serde, Value};
use minijinja::{UndefinedBehavior, context};
use serde::Deserialize;

use super::source::{SetSettings, Source};
use super::templates::{Columns, Template, Templates};

const PLAIN_FOLDER: &str = "answerable/";

#[derive(Clone, Copy)]
enum Variable {
    Question,
    Answers,
    Votes,
    VoteList,
    Evidence,
    Stance,
    Leading,
    Options,
    Missing,
}

const VARIABLES: [(&str, Variable); 9] = [
    ("question", Variable::Question),
    ("answers", Variable::Answers),
    ("votes", Variable::Votes),
    ("vote_list", Variable::VoteList),
    ("evidence", Variable::Evidence),
    ("stance", Variable::Stance),
    ("leading", Variable::Leading),
    ("options", Variable::Options),
    ("missing", Variable::Missing),
];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ExamplesFile {
    #[serde(default)]
    example: Vec<WrittenExample>,
}

#[derive(Deserialize)]
struct WrittenExample {
    question: String,
    #[serde(default)]
    answers: Vec<String>,
    #[serde(default)]
    votes: BTreeMap<String, u8>,
    stance: Option<Stance>,
    reply: String,
    /// Stand-ins for the input's other columns.
    #[serde(flatten)]
    cells: BTreeMap<String, String>,
}

pub struct Example {
    pub file: String,
    pub question: String,
    pub answers: Answers,
    pub guidance: Guidance,
    pub cells: Answers,
    pub reply: String,
}

/// What a template is rendered for: a row, or an example.
#[derive(Clone, Copy)]
struct Item<'a> {
    question: &'a str,
    answers: &'a Answers,
    guidance: &'a Guidance,
    cells: &'a Answers,
}

/// The fixed messages and the question template.
struct Voice {
    system: String,
    examples: Vec<Example>,
    prefix: Arc<Prefix>,
    question: Template<Variable>,
    repertoire: Repertoire,
}

pub struct Voices {
    renderer: Renderer,
    main: Voice,
    /// For `plain` rows, where the main voice is not.
    plain: Option<Voice>,
    pack: Option<Template<()>>,
    pub repertoire: Repertoire,
}

impl Voices {
    pub(super) fn load(
        source: &Source,
        settings: &SetSettings,
        reader: &Arc<StanceReader>,
        columns: &mut Columns,
        is_english: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut renderer = Renderer { templates: Templates::new(UndefinedBehavior::Strict), reader: reader.clone() };
        let main = renderer.voice(source, "", columns)?;
        let plain = if let Some(name) = &settings.answerable_from {
            Some(renderer.plain_voice(&Source::BuiltIn(name.clone()), columns)?)
        } else if source.has(&format!("{PLAIN_FOLDER}question.j2")) {
            Some(renderer.plain_voice(source, columns)?)
        } else if !main.repertoire.answers && is_english(&replies_of(&main.examples)) {
            Some(renderer.plain_voice(&Source::default(), columns)?)
        } else {
            None
        };
        let compile_pack = |text: String| {
            renderer.templates.compile(source.shown("pack.j2"), &text, &[("items", ()), ("replies", ())], None)
        };
        let pack = source.optional("pack.j2")?.map(compile_pack).transpose()?;
        let repertoire = Repertoire { answers: main.repertoire.answers || plain.is_some(), ..main.repertoire };
        let voices = Self { renderer, main, plain, pack, repertoire };
        voices.packed(&[PackItem { label: "q1".into(), text: String::new() }], 2).transpose()?;
        Ok(voices)
    }

    pub fn prompt(&self, row: &Selected) -> Result<Prompt> {
        let Selected { question, guidance, .. } = row;
        let voice = self.plain.as_ref().filter(|_| guidance.stance == Stance::Plain).unwrap_or(&self.main);
        let item =
            Item { question: &question.text, answers: &question.answers, guidance, cells: &question.other_cells };
        Ok(Prompt::new(&voice.prefix, self.renderer.question(&voice.question, item)?))
    }

    /// `None` if the set has no wording of its own for a pack.
    pub fn packed(&self, items: &[PackItem], replies: u32) -> Option<Result<String>> {
        self.pack
            .as_ref()
            .map(|template| self.renderer.templates.render(template, context! { items => Serde(items), replies }))
    }

    /// Those of the main voice. The plain one may be borrowed from another set.
    pub fn examples(&self) -> &[Example] {
        &self.main.examples
    }

    pub fn example_replies(&self) -> String {
        replies_of(&self.main.examples)
    }

    /// The system messages, and what the example replies say that their questions and answers do not.
    pub fn own_words(&self) -> String {
        let mut own = String::new();
        for voice in self.plain.iter().chain([&self.main]) {
            own.extend([&voice.system, "\n"]);
            for Example { question, answers, cells, reply, .. } in &voice.examples {
                let (given, reply) = (
                    words::normalise(&[question, answers.joined(), cells.joined()].join(" ")),
                    words::normalise(reply),
                );
                own.extend(reply.split_inclusive(' ').filter(|word| !given.contains(words::stem(word.trim()))));
            }
        }
        own
    }
}

fn replies_of(examples: &[Example]) -> String {
    examples.iter().flat_map(|example| [&example.reply, "\n"]).collect()
}

struct Renderer {
    templates: Templates,
    reader: Arc<StanceReader>,
}

impl Renderer {
    fn plain_voice(&mut self, source: &Source, columns: &mut Columns) -> Result<Voice> {
        let folder = if source.has(&format!("{PLAIN_FOLDER}question.j2")) { PLAIN_FOLDER } else { "" };
        self.voice(source, folder, columns).context("counter-examples need their own prompts")
    }

    fn voice(&mut self, source: &Source, folder: &str, columns: &mut Columns) -> Result<Voice> {
        let [question, system, examples] =
            ["question.j2", "system.txt", "examples.toml"].map(|file| format!("{folder}{file}"));
        let question =
            self.templates.compile(source.shown(&question), &source.text(&question)?, &VARIABLES, Some(columns))?;
        let system = self.templates.compile::<()>(source.shown(&system), &source.text(&system)?, &[], None)?;
        let system = self.templates.render(&system, context! {})?;
        let repertoire = if folder == PLAIN_FOLDER {
            Repertoire { hedges: true, answers: true }
        } else {
            self.repertoire(&question)
        };

        let written = source.toml::<ExamplesFile>(&examples)?.example;
        let example = |written| self.example(written, source.shown(&examples), repertoire, columns);
        let examples = written.into_iter().map(example).collect::<Result<Vec<_>>>()?;
        let mut messages =
            Vec::from_iter((!system.is_empty()).then(|| Message { role: Role::System, content: system.clone() }));
        for Example { question: text, answers, guidance, cells, reply, .. } in &examples {
            let content = self.question(&question, Item { question: text, answers, guidance, cells })?;
            messages.extend([
                Message { role: Role::User, content },
                Message { role: Role::Assistant, content: reply.clone() },
            ]);
        }
        Ok(Voice { system, examples, prefix: Prefix::new(messages), question, repertoire })
    }

    /// A template can ask for a stance if it words that stance otherwise than `scattered`.
    fn repertoire(&self, template: &Template<Variable>) -> Repertoire {
        let text = |stance| {
            let guidance = &Guidance {
                stance,
                basis: Basis::Votes,
                leading: "red".into(),
                options: Box::default(),
                missing: "".into(),
            };
            let (answers, cells) = (&Answers::from_iter(["red", "red", "unknown"]), &Answers::default());
            self.question(template, Item { question: "What color is it?", answers, guidance, cells }).ok()
        };
        let differs = |stance| text(stance) != text(Stance::Scattered);
        // Where `likely` is the last branch, `plain` falls into it.
        let answers = differs(Stance::Plain) && text(Stance::Plain) != text(Stance::Likely);
        Repertoire { hedges: differs(Stance::Likely), answers }
    }

    fn example(
        &self,
        written: WrittenExample,
        file: String,
        repertoire: Repertoire,
        columns: &Columns,
    ) -> Result<Example> {
        let WrittenExample { question, answers, votes, stance, reply, cells } = written;
        if let Some(key) = cells.keys().find(|key| !columns.names.contains(key)) {
            bail!(
                "{file}: unknown key `{key}`; an example has question, answers or votes, stance, reply, and the columns that question.j2 reads"
            );
        }
        let voted = votes.iter().flat_map(|(answer, &count)| std::iter::repeat_n(answer, count.into()));
        let answers: Answers = answers.iter().chain(voted).collect();
        let panel = self.reader.weigh(&question, &answers);
        let stance = stance.unwrap_or_else(|| repertoire.nearest(panel.decide(None).stance, &panel));
        let guidance = panel.guidance(stance, Basis::Votes);
        let cells = columns.names.iter().map(|name| cells.get(name).map_or("", String::as_str)).collect();
        Ok(Example { file, question, answers, guidance, cells, reply })
    }

    fn question(&self, template: &Template<Variable>, item: Item) -> Result<String> {
        let Item { question, guidance, cells, .. } = item;
        // A writer that has seen the answer gives it away.
        let answers = if guidance.stance == Stance::Unsure { &Answers::default() } else { item.answers };
        let votes = LazyCell::new(|| self.reader.votes.read(question, answers));
        let tally =
            |tally: &Tally| context! { answer => &*tally.answer, count => tally.count, doubt => tally.doubt.is_some() };
        let value = |variable| match variable {
            Variable::Question => Value::from(question),
            Variable::Answers => answers.iter().filter(|answer| !answer.is_empty()).collect(),
            Variable::Votes => votes.tally.iter().map(tally).collect(),
            Variable::VoteList => votes.list().into(),
            Variable::Evidence => Serde(votes.evidence).into(),
            Variable::Stance => guidance.stance.name().into(),
            Variable::Leading => guidance.leading.as_str().into(),
            Variable::Options => guidance.options.iter().map(|option| option.as_str()).collect(),
            Variable::Missing => guidance.missing.as_str().into(),
        };
        let variables = template.variables.iter().map(|&(name, variable)| (name, value(variable)));
        let columns = template.columns.iter().map(|used| (used.name.as_str(), used.cell_in(cells).into()));
        self.templates.render(template, Value::from_pairs(variables.chain(columns)))
    }
}
