//! Where a prompt set's files are, and its `set.toml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use idkgen_abstain::PhraseLists;
use idkgen_abstain::checks::CheckSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::settings::builtin;
use crate::settings::config::Config;
use crate::settings::toml_file::parse_toml;

const DEFAULT_SET: &str = "calibrated";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SetSettings {
    pub checks: CheckSettings,
    pub answerable_checks: CheckSettings,
    pub phrases: PhraseLists,
    /// A built-in set whose prompts for `plain` rows this one uses.
    pub answerable_from: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Source {
    BuiltIn(String),
    Folder(PathBuf),
}

impl Default for Source {
    fn default() -> Self {
        Self::BuiltIn(DEFAULT_SET.into())
    }
}

impl Source {
    pub fn find(flag: Option<&Path>, config: &Config) -> Result<Self> {
        let name = flag.or(config.prompts.as_deref()).unwrap_or(Path::new(DEFAULT_SET));
        if let Some(folder) = flag.filter(|name| name.components().count() > 1 && name.is_dir()) {
            return Ok(Self::Folder(folder.into()));
        }
        // A config that `init` wrote means the prompts written beside it, so that editing them takes effect.
        let beside_config = config
            .prompts_near
            .iter()
            .flat_map(|folder| ["", "prompts", "../prompts"].map(|under| folder.join(under).join(name)));
        if let Some(folder) = beside_config.into_iter().find(|folder| folder.join("question.j2").exists()) {
            return Ok(Self::Folder(folder));
        }
        match name.to_str().filter(|name| !name.contains(['/', '\\']) && builtin::PROMPTS.get_dir(name).is_some()) {
            Some(name) => {
                let (built_in, local) = (Self::BuiltIn(name.into()), Self::Folder(Path::new("prompts").join(name)));
                if local.has("question.j2") && local.hash()? != built_in.hash()? {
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

    pub fn is_built_in(&self) -> bool {
        matches!(self, Self::BuiltIn(_))
    }

    pub(super) fn has(&self, file: &str) -> bool {
        match self {
            Self::BuiltIn(name) => builtin::PROMPTS.contains(format!("{name}/{file}")),
            Self::Folder(folder) => folder.join(file).exists(),
        }
    }

    pub fn shown(&self, file: &str) -> String {
        Path::new(&self.name()).join(file).display().to_string()
    }

    /// Line ends are made the same, so that saving a file on Windows does not change any cache key.
    pub(super) fn optional(&self, file: &str) -> Result<Option<String>> {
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

    pub(super) fn toml<T: DeserializeOwned + Default>(&self, file: &str) -> Result<T> {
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
