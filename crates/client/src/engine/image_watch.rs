//! What the counts of prompt tokens have shown of images so far. `image_check.rs` acts on it.

use super::queue::SlotId;
use crate::Model;

/// No chat template is this long.
const SURELY_AN_IMAGE: f64 = 500.0;

pub struct ImageWatch {
    /// A count that passes the text's by this much has an image in it. `None` if counts are not watched.
    pub enough: Option<f64>,
    /// The first is the one that is compared.
    pub suspects: Vec<Suspect>,
}

pub struct Suspect {
    pub slot: SlotId,
    pub prompt_tokens: u64,
    pub beyond_text: f64,
}

impl ImageWatch {
    pub fn new(model: &Model) -> Self {
        Self { enough: model.check_images.then_some(SURELY_AN_IMAGE), suspects: Vec::new() }
    }

    /// The row that is to be sent without its image.
    pub fn suspect(&self) -> Option<SlotId> {
        self.suspects.first().map(|suspect| suspect.slot)
    }
}
