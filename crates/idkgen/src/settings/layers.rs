//! Finds each `--config`, and lays them over each other.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use idkgen_abstain::Phrases;
use idkgen_abstain::things::TwinSettings;
use idkgen_data::read::{self, ColumnNames};
use toml::{Table, Value};
use url::Url;

use super::builtin;
use super::config::{Config, PhraseLayer};
use super::flags::ConfigFlags;
use super::toml_file::parse_toml;

const DEFAULT: &str = "openai";
const THINGS: &str = "things";

/// One config file, which is valid by itself.
struct Layer {
    config: Config,
    table: Table,
    /// What its paths are relative to. `None` for a built-in one.
    folder: Option<PathBuf>,
}

pub fn built_in_openai() -> Result<Config> {
    Ok(Layer::named(Path::new(DEFAULT))?.config)
}

/// The config's own things if it has scenes, and otherwise the built-in ones with its additions.
pub fn things_in_force(config: &Config) -> Result<TwinSettings> {
    let mut settings = config.twins.clone();
    if settings.scenes.is_empty() {
        let built_in = Layer::named(Path::new(THINGS))?.config.twins;
        settings.scenes = built_in.scenes;
        for (own, built_in) in [(&mut settings.things, built_in.things), (&mut settings.clues, built_in.clues)] {
            built_in.into_iter().for_each(|(names, scenes)| _ = own.entry(names).or_insert(scenes));
        }
    }
    Ok(settings)
}

pub fn load_config(flags: &ConfigFlags) -> Result<Config> {
    warn_of_unused_edits(&flags.config);
    let layers = flags.config.iter().map(|name| Layer::named(name)).collect::<Result<Vec<_>>>()?;
    let mut config = combine(layers)?;
    let mut columns = ColumnNames::default();
    for mapping in &flags.column {
        let (field, name) =
            mapping.split_once('=').with_context(|| format!("--column {mapping:?}: write FIELD=NAME"))?;
        columns.add(field, name).with_context(|| format!("--column {mapping:?}"))?;
    }
    config.columns.override_with(columns);
    Ok(config)
}

impl Layer {
    fn named(name: &Path) -> Result<Self> {
        let shown = name.display().to_string();
        let built_in = builtin::config(name);
        let text = match built_in {
            Some(text) => text.into(),
            None if name.exists() => read::read_text(name)?,
            None => bail!("there is no config {shown}; give a file, or one of: {}", builtin::names(&builtin::CONFIGS)),
        };
        let config = Config { name: shown.clone(), ..parse_toml(&text, &shown)? };
        config.check().with_context(|| shown.clone())?;
        let folder = built_in.is_none().then(|| name.parent().unwrap_or(Path::new("")).into());
        Ok(Self { config, table: parse_toml(&text, &shown)?, folder })
    }
}

fn combine(layers: Vec<Layer>) -> Result<Config> {
    let (mut table, mut names, mut phrase_layers) = (Table::new(), Vec::new(), Vec::new());
    let (mut cache, mut prompts_near, mut url) = (None, Vec::new(), None);
    for Layer { config, table: own, folder } in layers {
        if let Some(new) = &config.endpoint.base_url {
            leave_the_old_origin(&mut table, url.as_deref(), new)?;
            url = Some(new.clone());
        }
        if let Some((old, new)) = table.get("prompts").zip(own.get("prompts")).filter(|(old, new)| old != new) {
            let (old, new) = (old.as_str().unwrap_or_default(), new.as_str().unwrap_or_default());
            tracing::warn!(
                "{} replaces the prompts {old:?} with {new:?}; to keep them, give it first, or delete its `prompts`",
                config.name
            );
        }
        lay_over(&mut table, own);
        cache = folder.as_ref().zip(config.cache).map(|(folder, cache)| folder.join(cache)).or(cache);
        // A set is looked for beside the config that names it, or if none does, beside any.
        if config.prompts.is_some() {
            prompts_near = Vec::from_iter(folder);
        } else if !table.contains_key("prompts") {
            prompts_near.splice(..0, folder);
        }
        phrase_layers.push(PhraseLayer { file: config.name.clone(), lists: config.phrases });
        names.push(config.name);
    }
    let name = if names.is_empty() { "the default config".into() } else { names.join(" + ") };
    let combined = table.try_into().with_context(|| name.clone())?;
    Ok(Config { name, cache, prompts_near, phrase_layers, ..combined })
}

/// A key, a model and headers were meant for the URL that stood beside them. Headers beside no URL are tied to none.
fn leave_the_old_origin(table: &mut Table, old: Option<&str>, new: &str) -> Result<()> {
    let origin = |url: &str| Url::parse(url.trim()).ok().map(|url| url.origin());
    let default = built_in_openai()?.endpoint.base_url;
    if old.or(default.as_deref()).and_then(origin) != origin(new) {
        table.remove("endpoint");
        if old.is_some() {
            table.remove("headers");
        }
    }
    Ok(())
}

fn lay_over(table: &mut Table, over: Table) {
    for (key, value) in over {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(over)) => lay_over(inner, over),
            (_, value) => _ = table.insert(key, value),
        }
    }
}

/// A built-in name means the built-in file, and a person who has edited its copy expects otherwise.
fn warn_of_unused_edits(given: &[PathBuf]) {
    let is_given = |copy: &Path| given.iter().any(|name| name.canonicalize().ok() == copy.canonicalize().ok());
    let warn_if_edited = |copy: PathBuf, original: &str| {
        let Ok(text) = std::fs::read_to_string(&copy) else { return };
        if text.parse::<Table>().ok() != original.parse::<Table>().ok() && !is_given(&copy) {
            tracing::warn!(
                "{0} differs from the built-in file, which is the one in use; give --config {0} to use it",
                copy.display()
            );
        }
    };
    let default = [PathBuf::from(DEFAULT)];
    for name in if given.is_empty() { &default } else { given } {
        if let Some(original) = builtin::config(name) {
            let file = name.with_extension("toml");
            [Path::new("config").join(&file), file].into_iter().for_each(|copy| warn_if_edited(copy, original));
        }
    }
    for file in &Phrases::ENGLISH {
        let copy = Path::new(builtin::PHRASES_FOLDER).join(file.name);
        if copy.exists() {
            warn_if_edited(copy, &builtin::phrases_as_config(file));
        }
    }
}
