//! MiniJinja templates, each with the variables that it reads. A name that is not built in is a column of the input.

use anyhow::{Result, anyhow, bail};
use idkgen_abstain::Answers;
use idkgen_data::read::Questions;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};

pub struct Templates(Environment<'static>);

pub struct Template<V> {
    name: String,
    /// Only these are worked out.
    pub variables: Vec<(&'static str, V)>,
    pub columns: Vec<ColumnUse>,
}

#[derive(Clone)]
pub struct ColumnUse {
    pub name: String,
    /// Among `Columns::names`.
    position: usize,
}

impl ColumnUse {
    pub fn cell_in<'a>(&self, cells: &'a Answers) -> &'a str {
        cells.iter().nth(self.position).unwrap_or_default()
    }
}

/// The columns that all of a set's templates read.
#[derive(Default)]
pub struct Columns {
    pub names: Vec<String>,
    /// For each: what to say if the input lacks it.
    complaints: Vec<String>,
}

impl Columns {
    fn add(&mut self, name: &str, complaint: String) -> ColumnUse {
        let position = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.into());
            self.complaints.push(complaint);
            self.names.len() - 1
        });
        ColumnUse { name: name.into(), position }
    }

    pub fn require_in(&self, questions: &Questions) -> Result<()> {
        match self.names.iter().position(|name| !questions.has_column(name)) {
            Some(at) => bail!("{}, and the input's own columns; {}", self.complaints[at], questions.describe_columns()),
            None => Ok(()),
        }
    }
}

impl Templates {
    pub fn new(undefined: UndefinedBehavior) -> Self {
        let mut templates = Environment::new();
        templates.set_undefined_behavior(undefined);
        templates.set_auto_escape_callback(|_| AutoEscape::None);
        Self(templates)
    }

    /// An unknown variable is an error even in a branch that no question takes. With no `columns`, none can be read.
    pub fn compile<V: Copy>(
        &mut self,
        name: String,
        text: &str,
        known: &[(&'static str, V)],
        mut columns: Option<&mut Columns>,
    ) -> Result<Template<V>> {
        self.0.add_template_owned(name.clone(), text.to_owned()).map_err(|error| explain(&name, &error))?;
        let mut used = Vec::from_iter(self.0.get_template(&name)?.undeclared_variables(false));
        used.retain(|word| self.0.globals().all(|(global, _)| global != word));
        used.sort();
        let variables =
            known.iter().copied().filter(|(variable, _)| used.iter().any(|word| word == variable)).collect();
        let mut template = Template { name, variables, columns: Vec::new() };
        for word in used.iter().filter(|word| known.iter().all(|(variable, _)| variable != word)) {
            let complaint = complaint(&template.name, text, word, known);
            let Some(columns) = &mut columns else { bail!("{complaint}") };
            template.columns.push(columns.add(word, complaint));
        }
        Ok(template)
    }

    pub fn render<V>(&self, template: &Template<V>, values: Value) -> Result<String> {
        self.try_render(template, values).map_err(|error| explain(&template.name, &error))
    }

    /// `None` if it prints a variable that has no value.
    pub fn render_if_defined<V>(&self, template: &Template<V>, values: Value) -> Result<Option<String>> {
        match self.try_render(template, values) {
            Err(error) if error.kind() == minijinja::ErrorKind::UndefinedError => Ok(None),
            rendered => rendered.map(Some).map_err(|error| explain(&template.name, &error)),
        }
    }

    fn try_render<V>(&self, template: &Template<V>, values: Value) -> Result<String, minijinja::Error> {
        let text = self.0.get_template(&template.name)?.render(values)?;
        Ok(if text.trim().len() == text.len() { text } else { text.trim().into() })
    }
}

fn complaint<V>(file: &str, text: &str, unknown: &str, known: &[(&str, V)]) -> String {
    let is_on = |line: &str| {
        let code = line.split_once('{').map_or("", |(_, code)| code);
        code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == unknown)
    };
    let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
    let known = match names[..] {
        [] => "this file has none, since it is the same for every question".into(),
        _ => format!("there are: {}", names.join(", ")),
    };
    format!("{file}: line {}: unknown variable `{unknown}`; {known}", text.lines().position(is_on).unwrap_or(0) + 1)
}

fn explain(file: &str, error: &minijinja::Error) -> anyhow::Error {
    let detail = error.detail().map_or(String::new(), |detail| format!(": {detail}"));
    anyhow!("{file}: line {}: {}{detail}; mend the template", error.line().unwrap_or(1), error.kind())
}
