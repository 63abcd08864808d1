//! Which member of an object inside a cell holds the cell's value.

/// What the cell should hold.
#[derive(Clone, Copy)]
pub enum Wanted {
    Text,
    /// OK-VQA has each answer twice: stemmed for scoring, and as it was typed.
    TextAsTyped,
    ImagePath,
}

impl Wanted {
    /// The member with the lowest rank is taken.
    pub fn rank(self, key: &[u8]) -> Option<usize> {
        // Label Studio has `text` and `choices`, and a chat's message `content`.
        const TEXT_KEYS: [&str; 5] = ["raw_answer", "answer", "text", "choices", "content"];
        let keys = match self {
            Self::TextAsTyped => &TEXT_KEYS,
            Self::Text => &TEXT_KEYS[1..],
            Self::ImagePath => &["path"],
        };
        keys.iter().position(|known| key.eq_ignore_ascii_case(known.as_bytes()))
    }
}
