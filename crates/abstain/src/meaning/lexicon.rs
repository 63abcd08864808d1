//! Reads words into terms, and an answer into its meaning.

use compact_str::CompactString;
use foldhash::HashMap;

use super::terms::{Meaning, Mention, Term};
use crate::words::{self, QUOTED, stem};
use crate::{Phrases, WordSet};

const MOST_WORDS_IN_A_NAME: usize = 3;
/// Bounds the work of comparing two answers. So long a beginning tells them apart.
const MOST_TERMS: usize = 32;
const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
                            fifteen sixteen seventeen eighteen nineteen twenty";
const TENS: &str = "thirty forty fifty sixty seventy eighty ninety hundred";

pub struct Lexicon {
    stop_words: WordSet,
    negations: WordSet,
    places_apart: WordSet,
    /// By a name's first word, the longest name first.
    names: HashMap<CompactString, Vec<Name>>,
}

struct Name {
    later_words: Vec<String>,
    term: Term,
}

impl Lexicon {
    pub fn new(phrases: &Phrases) -> Self {
        let mut lexicon = Self {
            stop_words: phrases.word_set("stop_words"),
            negations: phrases.word_set("negations"),
            places_apart: phrases.word_set("places_apart"),
            names: HashMap::default(),
        };
        let numbers = (0..).zip(NUMBER_WORDS.split(' ')).chain((30..).step_by(10).zip(TENS.split(' ')));
        for (number, word) in numbers {
            lexicon.add_name(word, Term(format!("{number}").into()));
        }
        for line in phrases.list("same_names") {
            let names: Vec<_> = line.split(if line.contains(',') { ',' } else { ' ' }).map(words::normalise).collect();
            let term = root(names[0].trim());
            names.iter().for_each(|name| lexicon.add_name(name, term.clone()));
        }
        lexicon.names.values_mut().for_each(|names| names.sort_by_key(|name| usize::MAX - name.later_words.len()));
        lexicon
    }

    fn add_name(&mut self, name: &str, term: Term) {
        let mut words = name.split_ascii_whitespace().take(MOST_WORDS_IN_A_NAME);
        if let Some(first) = words.next() {
            let name = Name { later_words: words.map(String::from).collect(), term };
            self.names.entry(first.into()).or_default().push(name);
        }
    }

    pub fn is_stop_word(&self, word: &str) -> bool {
        self.stop_words.contains(word)
    }

    /// Every word of normalised text, small ones included.
    pub fn mentions<'a>(&self, words: &'a str) -> Vec<Mention<'a>> {
        let words = single_words(words);
        let (mut mentions, mut rest) = (Vec::with_capacity(words.len()), &words[..]);
        while let [word, later @ ..] = rest {
            let fits = |name: &&Name| name.later_words.iter().eq(later.iter().take(name.later_words.len()));
            let names = self.names.get(*word).or_else(|| self.names.get(word.strip_suffix('s')?));
            let name = names.and_then(|names| names.iter().find(fits));
            mentions.push(Mention { word, term: name.map_or_else(|| root(word), |name| name.term.clone()) });
            rest = &later[name.map_or(0, |name| name.later_words.len())..];
        }
        mentions.dedup_by(|next, number| add_up(number, next));
        mentions
    }

    /// The terms of normalised text that carry meaning.
    pub fn terms(&self, words: &str) -> Vec<Term> {
        let content = self.mentions(words).into_iter().filter(|mention| !self.is_stop_word(mention.word));
        content.map(|mention| mention.term).collect()
    }

    pub fn meaning(&self, answer: &str, question: &[Term]) -> Meaning {
        let words = words::normalise(answer);
        let mut mentions = self.mentions(&words);
        mentions.truncate(MOST_TERMS);
        // "On", "up" and "one" are answers too.
        let has_content = mentions.iter().any(|mention| self.is_content(mention));
        let is_new = |mention: &Mention| self.is_content(mention) && !question.contains(&mention.term);
        let mut lead_up = mentions.iter().take_while(|mention| !is_new(mention));
        let is_negated = lead_up.any(|mention| self.negations.contains(mention.word));
        mentions.retain(|mention| !has_content || self.is_content(mention));
        let is_in_question = mentions.iter().all(|mention| question.contains(&mention.term));
        mentions.retain(|mention| is_in_question || !question.contains(&mention.term));

        let place =
            mentions.first().filter(|first| self.places_apart.contains(first.word)).map(|first| first.term.clone());
        let mut letters: CompactString = words.split([' ', '-', '\'']).collect();
        let mut terms: Vec<_> = mentions.into_iter().map(|mention| mention.term).collect();
        if terms.is_empty() || answer.starts_with('-') {
            // Signs alone, or a number below zero, are nothing but themselves.
            (letters, terms) = (answer.into(), vec![Term(answer.into())]);
        }
        Meaning {
            terms,
            is_in_question,
            is_negated,
            place,
            letters: Term(letters),
            is_several_words: words.trim().contains([' ', '-']),
        }
    }

    fn is_content(&self, mention: &Mention) -> bool {
        !self.is_stop_word(mention.word) || self.places_apart.contains(mention.word)
    }
}

/// Makes one number of "thirty five" or "two hundred". Returns whether it did.
fn add_up(number: &mut Mention, next: &Mention) -> bool {
    if !number.term.is_number() {
        return false;
    }
    let spelled = |mention: &Mention| {
        mention.term.0.parse::<u32>().ok().filter(|_| mention.word.starts_with(char::is_alphabetic))
    };
    let sum = match (spelled(number), spelled(next)) {
        (Some(units @ 1..=9), Some(100)) => units * 100,
        (Some(hundreds), Some(rest @ 1..=99)) if hundreds > 0 && hundreds % 100 == 0 => hundreds + rest,
        (Some(tens @ 20..), Some(units @ 1..=9)) if tens % 10 == 0 => tens + units,
        _ => return false,
    };
    number.term = Term(format!("{sum}").into());
    true
}

/// Without marks, and with "6:30pm" as "6:30" and "pm".
fn single_words(text: &str) -> Vec<&str> {
    let mut words = Vec::with_capacity(text.len() / 3);
    for word in text.split([' ', '-', '/']) {
        let word = word.strip_prefix(QUOTED).unwrap_or(word);
        if word.starts_with(|c: char| c.is_ascii_digit())
            && let Some(unit) = word.find(char::is_alphabetic)
        {
            words.extend([&word[..unit], &word[unit..]]);
        } else if word.starts_with(char::is_alphanumeric) {
            words.push(word);
        }
    }
    words
}

fn root(word: &str) -> Term {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        let number = word.trim_end_matches(['%', '\'']);
        let number = [".00", ".0", ":00"].iter().find_map(|zeros| number.strip_suffix(zeros)).unwrap_or(number);
        // "1,500" has a thousands separator, and "1,50" a decimal comma.
        let has_thousands = number.split([',', '.']).nth(1).is_some_and(|group| group.len() == 3);
        return Term(if number.contains(',') {
            number.replace(',', if has_thousands { "" } else { "." }).into()
        } else {
            number.into()
        });
    }
    let mut root = CompactString::from(stem(word));
    let lost_an_e = matches!(word.as_bytes().get(root.len()), Some(b'e' | b'i'));
    let is_vowel = |letter: u8| b"aeiou".contains(&letter);
    match *root.as_bytes() {
        // "Berry" and "berries", "run" and "running".
        [_, _, .., b'y'] => root.replace_range(root.len() - 1.., "i"),
        [_, _, .., before, last] if before == last && last.is_ascii_lowercase() => _ = root.pop(),
        // "Riding" is "ride", and "cape" no "cap".
        [.., before, vowel, last]
            if lost_an_e
                && root.len() <= 4
                && !is_vowel(before)
                && is_vowel(vowel)
                && !is_vowel(last)
                && !b"swx".contains(&last) =>
        {
            root.push('e')
        }
        _ => {}
    }
    Term(root)
}
