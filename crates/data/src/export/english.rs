//! An export has no config, so it reads votes and replies by the built-in phrases.

use idkgen_abstain::{Languages, Phrases, StanceReader, Thresholds};

use crate::{Error, Record, Result};

pub struct English {
    phrases: Phrases,
    pub reader: StanceReader,
}

impl English {
    pub fn new() -> Result<Self> {
        let phrases = Phrases::english();
        let reader =
            StanceReader::new(&phrases, Thresholds::default()).map_err(|error| Error::new(error.to_string()))?;
        Ok(Self { phrases, reader })
    }

    pub fn is_language_of(&self, rows: &[Record]) -> bool {
        const SAMPLE: usize = 200;
        let replies = rows.iter().step_by(rows.len() / SAMPLE + 1).flat_map(|row| &row.responses);
        let text: String = replies.flat_map(|reply| [reply, "\n"]).collect();
        Languages::new(&self.phrases).of_replies(&text, &self.phrases).is_english()
    }
}
