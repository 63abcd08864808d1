//! Tests normalised text against many lists of phrases at once.

use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind, meta};

use crate::{Error, Result};

const LAST_BIT: usize = u32::BITS as usize - 1;

/// Several lists of phrases, compiled together.
pub struct PatternSet(meta::Regex);

impl PatternSet {
    /// Each source must begin at a space or at the start of the text.
    pub(crate) fn new(sources: &[String]) -> Result<Self> {
        let config =
            meta::Config::new().match_kind(MatchKind::All).which_captures(WhichCaptures::None).utf8_empty(false);
        let config = config.auto_prefilter(false).hybrid_cache_capacity(32 << 20);
        let built = meta::Builder::new()
            .configure(config)
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .build_many(sources);
        built.map(Self).map_err(|error| Error::TooLarge(error.to_string()))
    }

    /// A bit for each list that matches, in the order of their names.
    ///
    /// It searches from each word in turn. One pass over the whole text needs a state for every combination of phrases
    /// that are under way, and working those out takes longer than all the rest of the checks.
    pub fn matches(&self, words: &str) -> u32 {
        let mut found = regex_automata::PatternSet::new(self.0.pattern_len());
        let starts = words.trim_end().bytes().enumerate().filter(|&(at, byte)| at == 0 || byte == b' ');
        for (start, _) in starts {
            self.0.which_overlapping_matches(&Input::new(words).range(start..).anchored(Anchored::Yes), &mut found);
        }
        found.iter().fold(0, |bits, list| bits | 1 << list.as_usize().min(LAST_BIT))
    }
}
