//! Named lists of phrases, and their compilation into patterns over `words::normalise`d text.

use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::HashSet;
use regex::bytes::{Regex, RegexBuilder};

use crate::pattern_set::PatternSet;
use crate::script::runs_words_together;
use crate::{Error, Result, words};

/// Matches whole words of normalised text.
pub type Pattern = Regex;
/// Single words in lower case.
pub type WordSet = HashSet<CompactString>;
/// Entries by the name of their list, as a config gives them.
pub type PhraseLists = BTreeMap<String, Vec<String>>;

const KEEP_BUILT_IN: &str = "...";
/// A config may name these, and nothing reads them.
const UNUSED_LISTS: [&str; 1] = ["rules_out"];
const MATCHES_NOTHING: &str = r"\x00";
const MAX_DEPTH: usize = 8;

/// Every list of phrases that is in force.
#[derive(Clone, Debug)]
pub struct Phrases(PhraseLists);

/// A file of built-in lists.
pub struct PhraseFile {
    /// As `init` writes it.
    pub name: &'static str,
    /// TOML, with a list for each key.
    pub text: &'static str,
}

impl Phrases {
    /// No two of these have a list of the same name.
    pub const ENGLISH: [PhraseFile; 7] = [
        PhraseFile { name: "votes.toml", text: include_str!("english/votes.toml") },
        PhraseFile { name: "stances.toml", text: include_str!("english/stances.toml") },
        PhraseFile { name: "verdict.toml", text: include_str!("english/verdict.toml") },
        PhraseFile { name: "checks.toml", text: include_str!("english/checks.toml") },
        PhraseFile { name: "sentences.toml", text: include_str!("english/sentences.toml") },
        PhraseFile { name: "twins.toml", text: include_str!("english/twins.toml") },
        PhraseFile { name: "languages.toml", text: include_str!("english/languages.toml") },
    ];

    /// The built-in lists.
    pub fn english() -> Self {
        let lists =
            |file: &PhraseFile| toml::from_str::<PhraseLists>(file.text).expect("the built-in phrases are valid");
        Self(Self::ENGLISH.iter().flat_map(lists).collect())
    }

    /// Replaces whole lists.
    pub fn with(mut self, changes: &PhraseLists) -> Result<Self> {
        for (name, entries) in changes.iter().filter(|(name, _)| !UNUSED_LISTS.contains(&name.as_str())) {
            let Some(list) = self.0.get_mut(name) else {
                return Err(Error::UnknownList { name: name.clone(), known: self.0.into_keys().collect() });
            };
            if !entries.iter().any(|entry| entry == KEEP_BUILT_IN) {
                list.clear();
            }
            let own = entries.iter().map(|entry| entry.trim()).filter(|entry| !["", KEEP_BUILT_IN].contains(entry));
            list.extend(own.map(String::from));
        }
        Ok(self)
    }

    /// Panics if there is no such list.
    pub fn list(&self, name: &str) -> &[String] {
        &self.0[name]
    }

    /// The entries of a list that are not built in.
    pub(crate) fn added_to(&self, name: &str) -> Vec<&str> {
        let is_built_in = |entry: &str| Self::ENGLISH.iter().any(|file| file.text.contains(&format!("{entry:?}")));
        self.list(name).iter().map(String::as_str).filter(|entry| !is_built_in(entry)).collect()
    }

    /// The words of a list whose entries are lines of words.
    pub fn word_set(&self, name: &str) -> WordSet {
        self.list(name).iter().flat_map(|line| line.split_whitespace()).map(CompactString::from).collect()
    }

    /// Matches any entry of the list.
    pub fn pattern(&self, name: &str) -> Result<Regex> {
        let pattern = RegexBuilder::new(&self.whole_words(name)?).unicode(false).build();
        pattern.map_err(|cause| Error::InvalidPattern { list: name.into(), cause })
    }

    /// Tests a text against all of these lists in one pass.
    pub(crate) fn pattern_set(&self, names: &[&str]) -> Result<PatternSet> {
        let sources = names.iter().map(|name| self.whole_words(name)).collect::<Result<Vec<_>>>()?;
        PatternSet::new(&sources)
            .map_err(|error| names.iter().find_map(|name| self.pattern(name).err()).unwrap_or(error))
    }

    /// Tests a text against each entry of one list. Entries past the 31st count as one.
    pub(crate) fn pattern_for_each(&self, name: &str) -> Result<PatternSet> {
        let source = |entry: &String| Ok(whole_words(&self.with_lists(&as_pattern(entry), 0)?));
        let sources = self.list(name).iter().map(source).collect::<Result<Vec<_>>>()?;
        PatternSet::new(&sources).map_err(|error| self.pattern(name).err().unwrap_or(error))
    }

    fn whole_words(&self, name: &str) -> Result<String> {
        Ok(whole_words(&self.expand(name, 0)?))
    }

    fn expand(&self, name: &str, depth: usize) -> Result<String> {
        if depth > MAX_DEPTH {
            return Err(Error::CircularList(name.into()));
        }
        if self.list(name).is_empty() {
            return Ok(MATCHES_NOTHING.into());
        }
        let source = self.list(name).iter().map(|entry| as_pattern(entry)).collect::<Vec<_>>().join("|");
        self.with_lists(&source, depth)
    }

    /// Puts each list in place of its `{name}`.
    fn with_lists(&self, source: &str, depth: usize) -> Result<String> {
        let mut chunks = source.split('{');
        let mut expanded = String::from(chunks.next().unwrap_or_default());
        for chunk in chunks {
            match chunk.split_once('}').filter(|(inner, _)| self.0.contains_key(*inner)) {
                Some((inner, rest)) => expanded += &format!("(?:{}){rest}", self.expand(inner, depth + 1)?),
                None => expanded += &format!("{{{chunk}"),
            }
        }
        Ok(expanded)
    }
}

/// Normalised text has one space between words and one at each end, so a space is a word boundary in any script.
fn whole_words(source: &str) -> String {
    let body = source.replace("[^", "\0").replace('^', "(?:^ )").replace('\0', "[^").replace('$', "(?: $)");
    format!("(?:^| )(?:{body})(?: |$)")
}

/// A plain phrase may be typed as it is written: "Je n'en sais rien."
fn as_pattern(entry: &str) -> String {
    let has_capital = entry.contains(char::is_uppercase);
    // No pattern has a capital, so there the last mark is a question's.
    let body = if has_capital { entry.trim_end_matches('?') } else { entry };
    let is_plain = !body.contains(['[', '(', '{', '|', '^', '$', '?', '*', '+', '\\']);
    let is_as_written = is_plain && (has_capital || entry.contains(['\'', '’', '.', '!', '。']));
    let pattern = if is_as_written { words::normalise(entry).trim().to_owned() } else { entry.to_owned() };
    if pattern.is_empty() {
        return MATCHES_NOTHING.into();
    }
    if runs_words_together(entry) { format!("[^ ]*(?:{pattern})[^ ]*") } else { pattern }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_built_in_list_hides_another() {
        let count = |file: &PhraseFile| toml::from_str::<PhraseLists>(file.text).unwrap().len();
        assert_eq!(Phrases::english().0.len(), Phrases::ENGLISH.iter().map(count).sum::<usize>());
    }
}
