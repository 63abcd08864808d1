//! Whether a text is in a language that the phrases can read. In any other, a refusal would pass for an answer.

use foldhash::HashMap;

use crate::script::Script;
use crate::{Phrases, WordSet, words};

/// Whether the phrases can read a text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Language {
    /// English, or a language for which phrases were added.
    #[default]
    Known,
    /// A language that has no phrases.
    Other,
    /// A word or two could be any language's.
    TooShort,
}

/// Tells languages apart by their script and their small words.
pub struct Languages {
    english: WordSet,
    /// For each word of `other_languages`, a bit for each line that has it.
    others: HashMap<String, u64>,
    /// The lines whose language the user has phrases for declining in.
    known_others: u64,
    /// And the scripts. Latin stands for a language that has no line.
    known_scripts: Vec<Script>,
}

/// The language that a prompt set's replies are to be in.
pub struct ReplyLanguage(Option<OtherLanguage>);

struct OtherLanguage {
    script: Script,
    /// Those of the set's own examples.
    words: WordSet,
    /// The lines of `other_languages` that it may be.
    lines: u64,
}

impl ReplyLanguage {
    /// The language of the built-in sets.
    pub const ENGLISH: Self = Self(None);

    /// The checks that compare words run only if so.
    pub fn is_english(&self) -> bool {
        self.0.is_none()
    }
}

/// The small words of a text in Latin letters.
#[derive(Default)]
struct SmallWords {
    english: usize,
    /// For each word of another language, which it could be.
    others: Vec<u64>,
}

impl SmallWords {
    /// The lines of `other_languages` that have most of them.
    fn likeliest(&self) -> u64 {
        let count = |line: u32| self.others.iter().filter(|lines| *lines >> line & 1 == 1).count();
        let most = (0..u64::BITS).map(count).max().unwrap_or(0).max(1);
        (0..u64::BITS).filter(|&line| count(line) == most).fold(0, |lines, line| lines | 1 << line)
    }
}

impl Languages {
    /// With this many words in a row and no English one among them, a question is not English.
    const SURELY_A_SENTENCE: usize = 5;

    /// A language counts as known if the phrases have been added to in it.
    pub fn new(phrases: &Phrases) -> Self {
        let mut others = HashMap::default();
        for (line, words) in (0..u64::BITS).zip(phrases.list("other_languages")) {
            words.split_whitespace().for_each(|word| *others.entry(word.into()).or_default() |= 1 << line);
        }
        let english = ["stop_words", "bare_refusals"].into_iter().flat_map(|list| phrases.word_set(list)).collect();
        let mut languages = Self { english, others, known_others: 0, known_scripts: Vec::new() };
        for phrase in phrases.added_to("declines") {
            let (script, words) = (Script::of_text(phrase), languages.small_words(phrase));
            languages.known_others |= words.likeliest();
            if script != Script::Latin || words.english == 0 && words.others.is_empty() {
                languages.known_scripts.push(script);
            }
        }
        languages
    }

    /// A reply too short to show its language is in its question's.
    pub fn can_read(&self, reply: &str, question: Language) -> bool {
        match self.of_text(reply) {
            Language::TooShort => question != Language::Other,
            own => own == Language::Known,
        }
    }

    /// Goes by a set's example replies or, with none, by its own phrases for declining.
    pub fn of_replies(&self, examples: &str, phrases: &Phrases) -> ReplyLanguage {
        // English has a small word in every two or three.
        const MOST_WORDS_PER_ENGLISH_ONE: usize = 5;
        let declines = phrases.added_to("declines").join(" ");
        let sample = if examples.trim().is_empty() { &declines } else { examples };
        let (script, small, words) = (Script::of_text(sample), self.small_words(sample), words::normalise(sample));
        let length = words.split_ascii_whitespace().count();
        let lacks_english =
            length >= 2 * MOST_WORDS_PER_ENGLISH_ONE && small.english * MOST_WORDS_PER_ENGLISH_ONE < length;
        if script == Script::Latin && small.others.len() <= small.english && !lacks_english {
            return ReplyLanguage::ENGLISH;
        }
        let words = words.split_ascii_whitespace().map(Into::into).collect();
        ReplyLanguage(Some(OtherLanguage { script, words, lines: small.likeliest() }))
    }

    /// `words` are normalised, and without what people answered, which may be in any language.
    pub(crate) fn is_in_another(&self, words: &str, wanted: &ReplyLanguage) -> bool {
        let Some(wanted) = &wanted.0 else { return self.of_text(words) == Language::Other };
        let has_letters = words.contains(char::is_alphabetic);
        if has_letters && !words.chars().any(|letter| letter.is_alphabetic() && Script::of(letter) == wanted.script) {
            return true;
        }
        let is_own = |word: &&str| {
            wanted.words.contains(*word) || self.others.get(*word).is_some_and(|lines| lines & wanted.lines != 0)
        };
        let is_foreign = |word: &&str| self.english.contains(*word) || self.others.contains_key(*word);
        let own = words.split_ascii_whitespace().filter(is_own).count();
        let foreign = words.split_ascii_whitespace().filter(|word| !is_own(word)).filter(is_foreign).count();
        foreign >= 2 && foreign > own
    }

    /// A question is a sentence, so the lack of English words tells too. A reply may be a label's worth of nouns.
    pub fn of_question(&self, question: &str) -> Language {
        let is_sentence = || question.split(' ').count() >= Self::SURELY_A_SENTENCE;
        let is_unlisted = || self.small_words(question).english == 0 && !self.known_scripts.contains(&Script::Latin);
        match self.of_text(question) {
            Language::TooShort if is_sentence() && is_unlisted() => Language::Other,
            language => language,
        }
    }

    fn of_text(&self, text: &str) -> Language {
        let script = Script::of_text(text);
        if script != Script::Latin {
            return match text.chars().filter(|c| c.is_alphabetic()).count() {
                _ if self.known_scripts.contains(&script) => Language::Known,
                1 => Language::TooShort,
                _ => Language::Other,
            };
        }
        if !text.contains(char::is_alphabetic) {
            return Language::Known;
        }
        let words = self.small_words(text);
        let others = words.others.len();
        if words.english > others || others > 0 && words.likeliest() & self.known_others != 0 {
            Language::Known
        } else if others >= 2 && others > words.english {
            Language::Other
        } else {
            Language::TooShort
        }
    }

    fn small_words(&self, text: &str) -> SmallWords {
        let mut found = SmallWords::default();
        for word in words::normalise(text).split_ascii_whitespace() {
            found.english += usize::from(self.english.contains(word));
            found.others.extend(self.others.get(word));
        }
        found
    }
}
