//! A prompt set: its wording for the model or the template writer, and what it asks of the replies.
//! docs/prompts.md describes the files.

mod phrasing;
mod sentences;
mod source;
mod templates;
mod voices;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use idkgen_abstain::checks::{Checks, Strictness, Style, Subject};
use idkgen_abstain::{Languages, Phrases, StanceReader};
use idkgen_data::select::Repertoire;

pub use self::sentences::Sentences;
use self::source::SetSettings;
pub use self::source::Source;
use self::templates::Columns;
pub use self::voices::Voices;
use crate::settings::config::{Config, Writer};

pub struct PromptSet {
    pub source: Source,
    pub reader: Arc<StanceReader>,
    pub wording: Wording,
    pub repertoire: Repertoire,
    /// The input's other columns that the templates read.
    pub columns: Columns,
    settings: SetSettings,
    pub phrases: Phrases,
}

pub enum Wording {
    Prompts(Voices),
    Sentences(Sentences),
}

/// The config's phrases with its prompt set's over them, so that `eval` reads votes as `run` does.
pub fn phrases_in_force(config: &Config) -> Result<Phrases> {
    let source = Source::find(None, config)?;
    config.phrases()?.with(&source.settings()?.phrases).with_context(|| source.shown("set.toml"))
}

impl PromptSet {
    pub fn load(flag: Option<&Path>, config: &Config) -> Result<Self> {
        let source = Source::find(flag, config)?;
        let settings = source.settings()?;
        let phrases = config.phrases()?.with(&settings.phrases).with_context(|| source.shown("set.toml"))?;
        let reader = Arc::new(StanceReader::new(&phrases, config.votes)?);
        let is_english = |replies: &str| Languages::new(&phrases).of_replies(replies, &phrases).is_english();
        let mut columns = Columns::default();
        let wording = match config.writer {
            Writer::Model => Wording::Prompts(Voices::load(&source, &settings, &reader, &mut columns, is_english)?),
            Writer::Template => {
                Wording::Sentences(Sentences::load(&source, &phrases, &reader, &mut columns, is_english)?)
            }
        };
        let repertoire = match &wording {
            Wording::Prompts(voices) => voices.repertoire,
            Wording::Sentences(sentences) => sentences.repertoire,
        };
        Ok(Self { source, reader, wording, repertoire, columns, settings, phrases })
    }

    pub fn checks(&self) -> Result<Checks> {
        let (replies, own_words) = match &self.wording {
            Wording::Prompts(voices) => (voices.example_replies(), voices.own_words()),
            Wording::Sentences(sentences) => (sentences.own_words(), sentences.own_words()),
        };
        let style = Style {
            settings: self.settings.checks.clone(),
            plain_settings: self.settings.answerable_checks.clone(),
            language: Languages::new(&self.phrases).of_replies(&replies, &self.phrases),
            own_words,
            strictness: if self.repertoire.hedges { Strictness::ToTheStance } else { Strictness::AnyDoubt },
        };
        let checks =
            Checks::new(style, &self.phrases, self.reader.clone()).with_context(|| self.source.shown("set.toml"))?;
        if let Wording::Prompts(voices) = &self.wording {
            warn_of_failing_examples(voices, &checks);
        }
        Ok(checks)
    }
}

/// The model follows the examples, so one that fails a check foretells paid replies that do.
fn warn_of_failing_examples(voices: &Voices, checks: &Checks) {
    for example in voices.examples() {
        let notes = &example.cells.iter().collect::<Vec<_>>().join(" ");
        let subject =
            Subject { question: &example.question, answers: &example.answers, guidance: &example.guidance, notes };
        if let Some(check) = checks.brief(subject).fault(&example.reply) {
            tracing::warn!(
                "{}: the reply {:?} fails the check `{check}` for its stance `{}`, and replies like it will be rejected; reword it, give the example a `stance`, or add your wording under [phrases] in set.toml",
                example.file,
                example.reply,
                example.guidance.stance.name()
            );
        }
    }
}
