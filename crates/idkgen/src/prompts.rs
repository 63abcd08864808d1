//! A prompt set: its templates, few-shot examples, and the settings of its checks. docs/prompts.md describes the files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use idkgen_abstain::checks::CheckSettings;
use idkgen_abstain::{Answers, PhraseLists, Phrases, VoteReader};
use idkgen_client::{Message, Prefix, Prompt, Role};
use minijinja::value::Value;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::builtin;
use crate::config::{Config, parse_toml};

const DEFAULT_SET: &str = "calibrated";
const VARIABLES: [&str; 8] = ["question", "answers", "votes", "vote_list", "evidence", "stance", "leading", "options"];
const PACK_VARIABLES: [&str; 2] = ["items", "replies"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SetSettings {
    pub checks: CheckSettings,
    pub answerable_checks: CheckSettings,
    pub phrases: PhraseLists,
    /// A built-in set whose counter-example prompts this one uses.
    answerable_from: Option<String>,
}

/// The config's phrases with its prompt set's over them, so that `select` and `eval` read votes as `run` does.
pub fn phrases_in_force(config: &Config) -> Result<Phrases> {
    Ok(config.phrases()?.with(&Source::find(None, config)?.settings()?.phrases)?)
}

/// Where a set's files are.
#[derive(Clone)]
pub enum Source {
    BuiltIn(String),
    Folder(PathBuf),
}

impl Source {
    pub fn find(flag: Option<&Path>, config: &Config) -> Result<Self> {
        let name = flag.or(config.prompts.as_deref()).unwrap_or(Path::new(DEFAULT_SET));
        if let Some(folder) = flag.filter(|name| name.components().count() > 1 && name.is_dir()) {
            return Ok(Self::Folder(folder.into()));
        }
        // A config that `init` wrote means the prompts written beside it, so that editing them takes effect.
        let beside_config = config
            .folder
            .iter()
            .flat_map(|folder| ["", "prompts", "../prompts"].map(|under| folder.join(under).join(name)));
        if let Some(folder) = beside_config.into_iter().find(|folder| folder.join("question.j2").exists()) {
            return Ok(Self::Folder(folder));
        }
        match name.to_str().filter(|name| !name.contains(['/', '\\']) && builtin::PROMPTS.get_dir(name).is_some()) {
            Some(name) => {
                let (built_in, local) = (Self::BuiltIn(name.into()), Self::Folder(Path::new("prompts").join(name)));
                if Path::new(&local.shown("question.j2")).exists() && local.hash()? != built_in.hash()? {
                    tracing::warn!(
                        "{0} differs from the built-in set, which is the one in use; give --prompts {0} to use it",
                        local.name()
                    );
                }
                Ok(built_in)
            }
            None if flag.is_some() && name.is_dir() => Ok(Self::Folder(name.into())),
            None => bail!(
                "there is no prompt set {}; give a folder that has a question.j2, or one of: {}",
                name.display(),
                builtin::names(&builtin::PROMPTS)
            ),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::BuiltIn(name) => name.clone(),
            Self::Folder(folder) => folder.display().to_string(),
        }
    }

    pub fn shown(&self, file: &str) -> String {
        Path::new(&self.name()).join(file).display().to_string()
    }

    /// Line ends are made the same, so that saving a file on Windows does not change any cache key.
    fn optional(&self, file: &str) -> Result<Option<String>> {
        let text = match self {
            Self::BuiltIn(name) => builtin::text(&builtin::PROMPTS, &format!("{name}/{file}")).map(String::from),
            Self::Folder(folder) => {
                folder.join(file).exists().then(|| idkgen_data::read::read_text(&folder.join(file))).transpose()?
            }
        };
        Ok(text.map(|text| text.replace("\r\n", "\n")))
    }

    pub fn text(&self, file: &str) -> Result<String> {
        self.optional(file)?.with_context(|| {
            format!("{} is missing; `idkgen init` writes out whole sets to copy it from", self.shown(file))
        })
    }

    fn toml<T: DeserializeOwned + Default>(&self, file: &str) -> Result<T> {
        self.optional(file)?.map_or_else(|| Ok(T::default()), |text| parse_toml(&text, &self.shown(file)))
    }

    pub fn settings(&self) -> Result<SetSettings> {
        self.toml("set.toml")
    }

    pub fn hash(&self) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        let own = ["set.toml", "pack.j2", "offline.toml"].map(String::from);
        let voices = ["", "answerable/"]
            .into_iter()
            .flat_map(|folder| ["system.txt", "examples.toml", "question.j2"].map(|file| format!("{folder}{file}")));
        for file in own.into_iter().chain(voices) {
            hasher.update(self.optional(&file)?.unwrap_or_default().as_bytes()).update(&[0]);
        }
        Ok(hasher.finalize().to_string())
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Examples {
    #[serde(default)]
    example: Vec<Example>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Example {
    question: String,
    #[serde(default)]
    answers: Vec<String>,
    #[serde(default)]
    votes: BTreeMap<String, u8>,
    reply: String,
}

/// A template, and which variables it reads, since only those are worked out.
struct Template {
    name: String,
    uses: Vec<&'static str>,
}

/// The fixed messages and the question template, for IDK questions or for counter-examples.
struct Voice {
    prefix: Arc<Prefix>,
    question: Template,
}

pub struct Prompts<'a> {
    templates: Environment<'static>,
    votes: &'a VoteReader,
    /// For IDK questions, and for counter-examples if there are any.
    voices: Vec<Voice>,
    pack: Option<Template>,
}

impl<'a> Prompts<'a> {
    pub fn new(
        source: &Source,
        settings: &SetSettings,
        votes: &'a VoteReader,
        with_counter_examples: bool,
    ) -> Result<Self> {
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_auto_escape_callback(|_| AutoEscape::None);
        let mut prompts = Self { templates, votes, voices: Vec::new(), pack: None };
        prompts.add_voice(source, "")?;
        if with_counter_examples {
            let source = settings.answerable_from.clone().map_or_else(|| source.clone(), Source::BuiltIn);
            prompts.add_voice(&source, "answerable/").context("counter-examples need their own prompts")?;
        }
        if source.optional("pack.j2")?.is_some() {
            prompts.pack = Some(prompts.compile(source, "pack.j2", &PACK_VARIABLES)?);
            prompts.packed(&[("q1".into(), String::new())], 2).transpose()?;
        }
        Ok(prompts)
    }

    fn add_voice(&mut self, source: &Source, folder: &str) -> Result<()> {
        let question = self.compile(source, &format!("{folder}question.j2"), &VARIABLES)?;
        let system = self.compile(source, &format!("{folder}system.txt"), &[])?;
        let system = Message { role: Role::System, content: self.render(&system, context! {})? };
        let mut messages = Vec::from_iter(Some(system).filter(|system| !system.content.is_empty()));
        for example in source.toml::<Examples>(&format!("{folder}examples.toml"))?.example {
            let voted = example.votes.iter().flat_map(|(answer, &count)| std::iter::repeat_n(answer, count.into()));
            let content =
                self.render_question(&question, &example.question, &example.answers.iter().chain(voted).collect())?;
            messages.extend([
                Message { role: Role::User, content },
                Message { role: Role::Assistant, content: example.reply },
            ]);
        }
        self.voices.push(Voice { prefix: Prefix::new(messages), question });
        Ok(())
    }

    /// An unknown variable is an error even in a branch that no question takes.
    fn compile(&mut self, source: &Source, file: &str, variables: &[&'static str]) -> Result<Template> {
        let (name, text) = (source.shown(file), source.text(file)?);
        self.templates.add_template_owned(name.clone(), text.clone()).map_err(|error| explain(&name, &error))?;
        let used = self.templates.get_template(&name)?.undeclared_variables(false);
        let is_known = |word: &&String| {
            variables.contains(&word.as_str()) || self.templates.globals().any(|(global, _)| global == *word)
        };
        if let Some(unknown) = used.iter().filter(|word| !is_known(word)).min() {
            let is_on = |line: &str| {
                line.split_once('{').is_some_and(|(_, code)| {
                    code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == unknown)
                })
            };
            let known = if variables.is_empty() {
                "this file has none, since it is the same for every question".into()
            } else {
                format!("there are: {}", variables.join(", "))
            };
            bail!(
                "{name}: line {}: unknown variable `{unknown}`; {known}",
                text.lines().position(is_on).unwrap_or(0) + 1
            );
        }
        Ok(Template { name, uses: variables.iter().copied().filter(|variable| used.contains(*variable)).collect() })
    }

    fn render(&self, template: &Template, values: Value) -> Result<String> {
        let text = self
            .templates
            .get_template(&template.name)?
            .render(values)
            .map_err(|error| explain(&template.name, &error))?;
        Ok(if text.trim().len() == text.len() { text } else { text.trim().into() })
    }

    fn render_question(&self, template: &Template, question: &str, answers: &Answers) -> Result<String> {
        let votes = self.votes.read(question, answers);
        let value = |variable| match variable {
            "question" => Value::from(question),
            "answers" => answers.iter().filter(|answer| !answer.is_empty()).collect(),
            "votes" => votes
                .tally
                .iter()
                .map(
                    |tally| context! { answer => &*tally.answer, count => tally.count, doubt => tally.doubt.is_some() },
                )
                .collect(),
            "vote_list" => votes.list().into(),
            "evidence" => Value::from(minijinja::value::Serde(votes.evidence)),
            "stance" => Value::from(minijinja::value::Serde(votes.stance(&self.votes.asked(question)))),
            "leading" => votes.leading().unwrap_or_default().into(),
            _ => votes.options().into_iter().collect(),
        };
        self.render(template, Value::from_pairs(template.uses.iter().map(|&variable| (variable, value(variable)))))
    }

    pub fn prompt(&self, selected: &idkgen_data::select::Selected) -> Result<Prompt> {
        let (voice, question) = (&self.voices[usize::from(selected.counter_example)], &selected.question);
        Ok(Prompt::new(&voice.prefix, self.render_question(&voice.question, &question.text, &question.answers)?))
    }

    /// `None` if the set has no wording of its own for a pack.
    pub fn packed(&self, items: &[(String, String)], replies: u32) -> Option<Result<String>> {
        let items: Value =
            items.iter().map(|(label, text)| context! { label => label.as_str(), text => text.as_str() }).collect();
        self.pack.as_ref().map(|template| self.render(template, context! { items, replies }))
    }
}

fn explain(file: &str, error: &minijinja::Error) -> anyhow::Error {
    let detail = error.detail().map_or(String::new(), |detail| format!(": {detail}"));
    anyhow!("{file}: line {}: {}{detail}; mend the template", error.line().unwrap_or(1), error.kind())
}
