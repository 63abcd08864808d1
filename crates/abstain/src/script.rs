//! Writing systems.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Latin,
    /// With the Japanese syllables.
    Han,
    Hangul,
    /// An alphabet, by its block of Unicode.
    Other(u32),
}

impl Script {
    pub fn of(letter: char) -> Self {
        match u32::from(letter) {
            ..0x250 | 0x1e00..0x1f00 => Self::Latin,
            0x3040..0x3100 | 0x3400..0xa000 => Self::Han,
            0x1100..0x1200 | 0x3130..0x3190 | 0xac00..0xd7b0 => Self::Hangul,
            code => Self::Other(code / 0x80),
        }
    }

    /// A letter of another script often stands for a syllable, so a third of the letters is most of the text.
    pub fn of_text(text: &str) -> Self {
        let letters = || text.chars().filter(|c| c.is_alphabetic()).map(Self::of);
        let mut others = letters().filter(|script| *script != Self::Latin);
        let is_other = !text.is_ascii() && others.clone().count() * 3 > letters().count();
        others.next().filter(|_| is_other).unwrap_or(Self::Latin)
    }
}

/// Whether a script is written without spaces between its words, or between a word and its endings.
pub fn runs_words_together(text: &str) -> bool {
    const THAI_AND_LAO: Script = Script::Other(0xe00 / 0x80);
    text.chars().any(|letter| matches!(Script::of(letter), Script::Han | Script::Hangul | THAI_AND_LAO))
}
