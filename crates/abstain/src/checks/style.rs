//! What a prompt set asks of its replies.

use serde::Deserialize;

use crate::{ReplyLanguage, Stance};

/// A `[checks]` table of `set.toml`.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    pub(super) max_words: usize,
    pub(super) off: Vec<String>,
}

impl Default for CheckSettings {
    fn default() -> Self {
        Self { max_words: 60, off: Vec::new() }
    }
}

/// What a prompt set asks of its replies.
pub struct Style {
    /// For every stance but `plain`.
    pub settings: CheckSettings,
    /// For `plain` rows.
    pub plain_settings: CheckSettings,
    /// That of the set's own replies.
    pub language: ReplyLanguage,
    /// Text whose words any reply may use, such as the name that the system message gives the assistant.
    pub own_words: String,
    /// Follows from the stances that the set can word.
    pub strictness: Strictness,
}

/// How closely a reply is held to its stance.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// The writer is told the stance, and is held to it.
    ToTheStance,
    /// It is not, so any way of declining will do, with any answers that people gave.
    AnyDoubt,
}

impl Style {
    pub(super) fn settings_for(&self, stance: Stance) -> &CheckSettings {
        if stance == Stance::Plain { &self.plain_settings } else { &self.settings }
    }

    /// The checks that it turns off for any stance.
    pub(super) fn turned_off(&self) -> impl Iterator<Item = &str> {
        self.settings.off.iter().chain(&self.plain_settings.off).map(String::as_str)
    }
}
