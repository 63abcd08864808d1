//! Parsing a TOML file that a person wrote.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

/// The error names the line without quoting it, and shows no value that could be a key pasted there.
pub fn parse_toml<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let line = text.get(..span.start).unwrap_or_default().matches('\n').count() + 1;
        let at_fault = text.get(span).unwrap_or_default().trim_matches(['"', '\'']);
        let could_be_a_key = at_fault.len() >= 16 && at_fault.contains(|c: char| !c.is_ascii_lowercase() && c != '_');
        let message =
            if could_be_a_key { error.message().replace(at_fault, "[hidden]") } else { error.message().into() };
        anyhow!("{file}: line {line}: {}", message.trim())
    })
}
