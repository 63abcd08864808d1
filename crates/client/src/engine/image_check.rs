//! Whether the model is given the image. Some servers drop it for a text model and still answer, which shows only in
//! the count of prompt tokens. A row whose count is low is sent again with a few more words and no image, to compare.

use super::Engine;
use super::queue::SlotId;
use crate::cache::SetAside;
use crate::policy::Phase;
use crate::wire::Shape;
use crate::{Error, Job, Model, Notice, Result, Usage};

/// Longer than any server's placeholder for an image that it drops, and shorter than any photo.
pub const PADDING: &str = "\nReply with one word only, and add nothing at all to it.";
/// No chat template is this long.
const SURELY_AN_IMAGE: f64 = 500.0;

pub struct ImageCheck {
    /// A count that passes the text's by this much has an image in it. `None` if counts are not watched.
    enough: Option<f64>,
    /// The first is the one that is compared.
    suspects: Vec<Suspect>,
}

struct Suspect {
    slot: SlotId,
    prompt_tokens: u64,
    beyond_text: f64,
}

impl ImageCheck {
    pub fn new(model: &Model) -> Self {
        Self { enough: model.check_images.then_some(SURELY_AN_IMAGE), suspects: Vec::new() }
    }

    /// The row that is to be sent without its image.
    pub fn suspect(&self) -> Option<SlotId> {
        self.suspects.first().map(|suspect| suspect.slot)
    }
}

impl<J: Job> Engine<J> {
    pub(super) fn watch_image(&mut self, slot: SlotId, shape: &Shape, usage: Option<Usage>) {
        let Some(enough) = self.image_check.enough else { return };
        let Some(Usage { prompt_tokens, .. }) = usage else { return self.tell_once(Notice::ImagesUnchecked) };
        let beyond_text = prompt_tokens as f64 - shape.text_tokens();
        if beyond_text < enough {
            self.image_check.suspects.push(Suspect { slot, prompt_tokens, beyond_text });
            self.health.phase = Phase::ImageCheck;
        }
    }

    /// `usage` is that of the request with no image.
    pub(super) fn conclude_image_check(&mut self, usage: Option<Usage>) -> Result<()> {
        self.health.phase = Phase::Running;
        let suspects = std::mem::take(&mut self.image_check.suspects);
        let Some(&Suspect { prompt_tokens: with_image, beyond_text, .. }) = suspects.first() else { return Ok(()) };
        match usage.map(|usage| usage.prompt_tokens) {
            Some(without) if without < with_image => {
                self.image_check.enough = Some(beyond_text - (with_image - without) as f64 / 2.0);
                Ok(())
            }
            Some(without) if without > with_image => {
                for suspect in suspects {
                    self.set_aside(suspect.slot, SetAside::ImageDropped, |_| true)?;
                }
                Err(Error::ImageDropped { with_image, without })
            }
            _ => {
                self.image_check.enough = None;
                self.tell_once(Notice::ImagesUnchecked);
                Ok(())
            }
        }
    }
}
