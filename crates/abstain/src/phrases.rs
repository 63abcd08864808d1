//! Named lists of phrases, and their compilation into patterns over `words::normalise`d text.

use std::collections::BTreeMap;

use foldhash::HashSet;
use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

use crate::language::runs_words_together;
use crate::{Error, Result};

/// Matches whole words of normalised text.
pub type Pattern = Regex;
pub type WordSet = HashSet<String>;
pub type PhraseLists = BTreeMap<String, Vec<String>>;

const KEEP_BUILT_IN: &str = "...";
const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug)]
pub struct Phrases(PhraseLists);

impl Phrases {
    const ENGLISH: &str = concat!(
        include_str!("english/votes.toml"),
        include_str!("english/verdict.toml"),
        include_str!("english/checks.toml"),
        include_str!("english/languages.toml")
    );

    pub fn english() -> Self {
        Self(toml::from_str(Self::ENGLISH).expect("the embedded phrases are valid TOML"))
    }

    /// Replaces whole lists.
    pub fn with(mut self, changes: &PhraseLists) -> Result<Self> {
        for (name, entries) in changes {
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

    pub fn list(&self, name: &str) -> &[String] {
        &self.0[name]
    }

    /// The entries of a list that are not built in.
    pub(crate) fn added_to(&self, name: &str) -> Vec<&str> {
        let is_built_in = |entry: &str| Self::ENGLISH.contains(&format!("{entry:?}"));
        self.list(name).iter().map(String::as_str).filter(|entry| !is_built_in(entry)).collect()
    }

    pub fn word_set(&self, name: &str) -> WordSet {
        self.list(name).iter().flat_map(|line| line.split_whitespace()).map(String::from).collect()
    }

    pub fn pattern(&self, name: &str) -> Result<Regex> {
        let pattern = RegexBuilder::new(&self.whole_words(name)?).unicode(false).build();
        pattern.map_err(|cause| Error::InvalidPattern { list: name.into(), cause })
    }

    /// Tests a text against all of these lists in one pass.
    pub fn pattern_set(&self, names: &[&str]) -> Result<PatternSet> {
        let sources = names.iter().map(|name| self.whole_words(name)).collect::<Result<Vec<_>>>()?;
        let set = RegexSetBuilder::new(sources).unicode(false).dfa_size_limit(32 << 20).build().map_err(|error| {
            names.iter().find_map(|name| self.pattern(name).err()).unwrap_or_else(|| Error::TooLarge(error.to_string()))
        })?;
        Ok(PatternSet(set))
    }

    /// Normalised text has one space between words and one at each end, so a space is a word boundary in any script.
    fn whole_words(&self, name: &str) -> Result<String> {
        let body =
            self.expand(name, 0)?.replace("[^", "\0").replace('^', "(?:^ )").replace('\0', "[^").replace('$', "(?: $)");
        Ok(format!("(?:^| )(?:{body})(?: |$)"))
    }

    fn expand(&self, name: &str, depth: usize) -> Result<String> {
        if depth > MAX_DEPTH {
            return Err(Error::CircularList(name.into()));
        }
        if self.list(name).is_empty() {
            return Ok(r"\x00".into());
        }
        let anywhere =
            |entry: &String| if runs_words_together(entry) { format!("[^ ]*(?:{entry})[^ ]*") } else { entry.clone() };
        let source = self.list(name).iter().map(anywhere).collect::<Vec<_>>().join("|");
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

pub struct PatternSet(RegexSet);

impl PatternSet {
    /// A bit for each list that matches, in the order of their names.
    pub fn matches(&self, words: &str) -> u32 {
        self.0.matches(words.as_bytes()).iter().fold(0, |bits, index| bits | 1 << index)
    }
}
