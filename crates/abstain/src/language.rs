//! Whether a text is in a language that the phrases can read. In any other, a refusal would pass for an answer.

use crate::{Phrases, WordSet, words};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Language {
    #[default]
    Known,
    Other,
    /// A word or two could be any language's.
    TooShort,
}

pub struct Languages {
    english: WordSet,
    other: WordSet,
    /// Those that the phrases for declining are written in, besides English.
    scripts: Vec<Script>,
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Latin,
    /// With the Japanese syllables.
    Han,
    Hangul,
    /// An alphabet, by its block of Unicode.
    Other(u32),
}

impl Script {
    fn of(letter: char) -> Self {
        match u32::from(letter) {
            ..0x250 | 0x1e00..0x1f00 => Self::Latin,
            0x3040..0x3100 | 0x3400..0xa000 => Self::Han,
            0x1100..0x1200 | 0x3130..0x3190 | 0xac00..0xd7b0 => Self::Hangul,
            code => Self::Other(code / 0x80),
        }
    }

    /// A letter of another script often stands for a syllable, so a third of the letters is most of the text.
    fn of_text(text: &str) -> Self {
        let letters = || text.chars().filter(|c| c.is_alphabetic()).map(Self::of);
        let mut others = letters().filter(|script| *script != Self::Latin);
        let is_other = !text.is_ascii() && others.clone().count() * 3 > letters().count();
        others.next().filter(|_| is_other).unwrap_or(Self::Latin)
    }
}

impl Languages {
    /// With this many words in a row and no English one among them, a text is not English.
    const SURELY_A_SENTENCE: usize = 5;

    pub fn new(phrases: &Phrases) -> Self {
        let scripts = phrases.added_to("declines").iter().map(|phrase| Script::of_text(phrase)).collect();
        Self {
            english: ["stop_words", "bare_refusals"].into_iter().flat_map(|list| phrases.word_set(list)).collect(),
            other: phrases.word_set("other_languages"),
            scripts,
        }
    }

    /// A reply too short to show its language is in its question's.
    pub fn can_read(&self, reply: &str, question: Language) -> bool {
        match self.of(reply) {
            Language::TooShort => question != Language::Other,
            own => own == Language::Known,
        }
    }

    pub fn of(&self, text: &str) -> Language {
        let script = Script::of_text(text);
        if self.scripts.contains(&script) {
            return Language::Known;
        }
        if script != Script::Latin {
            return Language::Other;
        }
        if !text.contains(' ') {
            let word = text.trim_end_matches('.').to_ascii_lowercase();
            let is_known = !word.contains(char::is_alphabetic) || self.english.contains(&word);
            return if is_known { Language::Known } else { Language::TooShort };
        }
        let normalised = words::normalise(text);
        let (mut english, mut other) = (0, 0);
        for word in normalised.split_ascii_whitespace() {
            english += usize::from(self.english.contains(word));
            other += usize::from(self.other.contains(word));
        }
        // A list or a title has few small words in any language.
        let is_sentence = |part: &str| {
            part.split(' ').filter(|word| word.starts_with(char::is_lowercase)).count() >= Self::SURELY_A_SENTENCE
        };
        if other >= 2 && other > english || english == 0 && text.split(',').any(is_sentence) {
            Language::Other
        } else if english > other {
            Language::Known
        } else {
            Language::TooShort
        }
    }
}
