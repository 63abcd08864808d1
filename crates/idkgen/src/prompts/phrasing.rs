//! Turns a bare answer into a phrase: "dog" into "a dog", "on table" into "on the table". It changes only words that
//! its lists know, so an answer is at worst left bare.

use std::collections::HashMap;

use idkgen_abstain::text::capitalised;
use idkgen_abstain::{Answers, Asked, Kind, Phrases, WordSet};

const PREPOSITIONS: [&str; 12] =
    ["down", "up", "over", "on", "in", "at", "under", "behind", "by", "near", "above", "to"];
/// A longer answer is a phrase already.
const LONGEST_BARE_NOUN: usize = 2;

pub struct Phrasing {
    count_nouns: WordSet,
    uncounted_nouns: WordSet,
    scenery: WordSet,
    surfaces: WordSet,
    stop_words: WordSet,
    purposes: WordSet,
    /// By the place that each goes before.
    prepositions: HashMap<String, String>,
    /// By their lower case.
    proper_nouns: HashMap<String, String>,
}

impl Phrasing {
    pub fn new(phrases: &Phrases) -> Self {
        let lines = phrases.list("places_by_preposition").iter().filter_map(|line| line.split_once(' '));
        let places = lines.flat_map(|(preposition, places)| {
            places.split_whitespace().map(move |place| (place.into(), preposition.into()))
        });
        Self {
            prepositions: places.collect(),
            purposes: phrases.word_set("purposes"),
            count_nouns: phrases.word_set("count_nouns"),
            uncounted_nouns: phrases.word_set("uncounted_nouns"),
            scenery: phrases.word_set("scenery"),
            surfaces: phrases.word_set("surfaces"),
            stop_words: phrases.word_set("stop_words"),
            proper_nouns: phrases
                .word_set("proper_nouns")
                .into_iter()
                .map(|noun| (noun.to_lowercase().into(), noun.into()))
                .collect(),
        }
    }

    /// `answer` is in lower case, and `answers` are as people typed them.
    pub fn of(&self, answer: &str, answers: &Answers, asked: &Asked) -> String {
        let answer = Some(answer.trim_end_matches(['.', '!', '?'])).filter(|rest| !rest.is_empty()).unwrap_or(answer);
        let is_read = asked.kind == Kind::Name || asked.about_text;
        let as_typed = answers.iter().find(|typed| typed.to_lowercase() == answer && *typed != answer);
        if let Some(typed) = as_typed.filter(|typed| is_read || typed.chars().skip(1).any(char::is_uppercase)) {
            return typed.into();
        }
        let spell = |word: &str| match self.proper_nouns.get(word) {
            Some(noun) => noun.clone(),
            None if asked.kind == Kind::Name && !self.stop_words.contains(word) => capitalised(word),
            None => word.into(),
        };
        let words: Vec<_> = answer.split(' ').collect();
        let mut spelled: Vec<_> = words.iter().copied().map(spell).collect();
        match words[..] {
            ["0"] if asked.kind == Kind::Count => return "none".into(),
            _ if is_read => {}
            [only] if asked.mentions("why") && self.purposes.contains(only) => spelled.insert(0, "for".into()),
            [.., last] if asked.mentions("where") && self.is_bare(&words) && self.prepositions.contains_key(last) => {
                spelled.insert(0, format!("{} the", self.prepositions[last]));
            }
            [only] if self.scenery.contains(only) && asked.kind == Kind::Open && !asks_for_a_sort(asked) => {
                spelled.insert(0, "the".into())
            }
            ["lot"] => spelled.insert(0, "a".into()),
            // VizWiz strips the small words from its answers.
            ["black", "white"] | ["white", "black"] => spelled.insert(1, "and".into()),
            [first, ref rest @ ..] if PREPOSITIONS.contains(&first) && self.is_bare_place(rest) => {
                spelled.insert(1, "the".into())
            }
            _ if asked.kind == Kind::Open && self.is_bare_thing(&words, asked) => {
                spelled.insert(0, article(answer).into());
            }
            _ => {}
        }
        spelled.join(" ")
    }

    /// As it stands after "I don't see": "a bus", "any zebras".
    pub fn of_missing(&self, thing: &str) -> String {
        let noun = thing.rsplit(' ').next().unwrap_or_default();
        let is_plural = noun.ends_with('s') && !["ss", "us", "sis"].iter().any(|ending| noun.ends_with(ending));
        let determiner = if is_plural || self.uncounted_nouns.contains(noun) { "any" } else { article(thing) };
        format!("{determiner} {}", self.spelled(thing))
    }

    pub fn spelled<'a>(&'a self, thing: &'a str) -> &'a str {
        self.proper_nouns.get(thing).map_or(thing, String::as_str)
    }

    fn is_bare_place(&self, words: &[&str]) -> bool {
        let is_place =
            |noun: &&str| [&self.count_nouns, &self.scenery, &self.surfaces].iter().any(|list| list.contains(*noun));
        self.is_bare(words) && words.last().is_some_and(is_place)
    }

    /// "Flying kite" is no kite.
    fn is_bare_thing(&self, words: &[&str], asked: &Asked) -> bool {
        let is_action = words.len() > 1 && asked.mentions("doing");
        !asks_for_a_sort(asked)
            && !is_action
            && self.is_bare(words)
            && words.last().is_some_and(|noun| self.count_nouns.contains(*noun))
    }

    fn is_bare(&self, words: &[&str]) -> bool {
        let is_plain_word =
            |word: &&str| !self.stop_words.contains(*word) && word.bytes().all(|byte| byte.is_ascii_lowercase());
        words.len() <= LONGEST_BARE_NOUN && words.iter().all(is_plain_word)
    }
}

fn article(noun: &str) -> &'static str {
    let sounds_like_you = ["uni", "uri", "ute", "use", "usb", "eu"].iter().any(|opening| noun.starts_with(opening));
    if noun.starts_with(['a', 'e', 'i', 'o', 'u']) && !sounds_like_you { "an" } else { "a" }
}

/// To "What kind of bus?", "school" is no school.
fn asks_for_a_sort(asked: &Asked) -> bool {
    ["kind", "type", "sort", "sport", "game", "flavor", "made"].iter().any(|word| asked.mentions(word))
}
