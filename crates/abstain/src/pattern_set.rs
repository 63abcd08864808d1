//! Tests normalised text against many lists of phrases at once.

use std::sync::Arc;

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::pool::Pool;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

use crate::{Error, Result};

const LAST_BIT: usize = u32::BITS as usize - 1;
const CACHE_BYTES: usize = 32 << 20;
const MOST_COMPILED_BYTES: usize = 10 << 20;

/// Several lists of phrases, compiled together.
pub struct PatternSet {
    automaton: Arc<DFA>,
    /// The states that each thread has worked out so far.
    caches: Pool<Cache, Box<dyn Fn() -> Cache + Send + Sync>>,
}

impl PatternSet {
    /// Each source must begin at a space or at the start of the text.
    pub(crate) fn new(sources: &[String]) -> Result<Self> {
        let built = DFA::builder()
            .configure(
                DFA::config().match_kind(MatchKind::All).cache_capacity(CACHE_BYTES).skip_cache_capacity_check(true),
            )
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .thompson(
                thompson::Config::new()
                    .utf8(false)
                    .which_captures(WhichCaptures::None)
                    .nfa_size_limit(Some(MOST_COMPILED_BYTES)),
            )
            .build_many(sources);
        let automaton = Arc::new(built.map_err(|error| Error::TooLarge(error.to_string()))?);
        let shared = automaton.clone();
        Ok(Self { automaton, caches: Pool::new(Box::new(move || shared.create_cache())) })
    }

    /// A bit for each list that matches, in the order of their names.
    ///
    /// It searches from each word in turn. One pass over the whole text needs a state for every combination of phrases
    /// that are under way, and working those out takes longer than all the rest of the checks.
    pub fn matches(&self, words: &str) -> u32 {
        let mut cache = self.caches.get();
        let starts = words.trim_end().bytes().enumerate().filter(|&(at, byte)| at == 0 || byte == b' ');
        let from = |(start, _)| self.matches_from(&mut cache, words, start).expect("it is not set to give up");
        starts.map(from).fold(0, |all, bits| all | bits)
    }

    /// Most searches end within a few bytes, and the library's own loop takes longer than that to set up.
    fn matches_from(&self, cache: &mut Cache, words: &str, start: usize) -> Option<u32> {
        let (automaton, mut bits) = (&*self.automaton, 0);
        let mut state =
            automaton.start_state_forward(cache, &Input::new(words).range(start..).anchored(Anchored::Yes)).ok()?;
        for at in start..=words.len() {
            state = match words.as_bytes().get(at) {
                Some(&byte) => automaton.next_state(cache, state, byte).ok()?,
                None => automaton.next_eoi_state(cache, state).ok()?,
            };
            if state.is_dead() {
                break;
            }
            if state.is_match() {
                for found in 0..automaton.match_len(cache, state) {
                    bits |= 1 << automaton.match_pattern(cache, state, found).as_usize().min(LAST_BIT);
                }
            }
        }
        Some(bits)
    }
}
