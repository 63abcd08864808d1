//! Whether the model is given the image. Some servers drop it for a text model and still answer, which shows only in
//! the count of prompt tokens. A row whose count is low is sent again with a few more words and no image, to compare.

use super::Engine;
use super::image_watch::Suspect;
use super::queue::SlotId;
use crate::cache::SetAside;
use crate::policy::Phase;
use crate::wire::Shape;
use crate::{Error, Job, Notice, Result, Usage};

/// Longer than any server's placeholder for an image that it drops, and shorter than any photo.
pub const PADDING: &str = "\nReply with one word only, and add nothing at all to it.";

impl<J: Job> Engine<J> {
    pub(super) fn watch_image(&mut self, slot: SlotId, shape: &Shape, usage: Option<Usage>) {
        let Some(enough) = self.image_watch.enough else { return };
        let Some(Usage { prompt_tokens, .. }) = usage else { return self.tell_once(Notice::ImagesUnchecked) };
        let beyond_text = prompt_tokens as f64 - shape.text_tokens();
        if beyond_text < enough {
            self.image_watch.suspects.push(Suspect { slot, prompt_tokens, beyond_text });
            self.health.phase = Phase::ImageCheck;
        }
    }

    /// `usage` is that of the request with no image.
    pub(super) fn conclude_image_check(&mut self, usage: Option<Usage>) -> Result<()> {
        self.health.phase = Phase::Running;
        let suspects = std::mem::take(&mut self.image_watch.suspects);
        let Some(&Suspect { prompt_tokens: with_image, beyond_text, .. }) = suspects.first() else { return Ok(()) };
        match usage.map(|usage| usage.prompt_tokens) {
            Some(without) if without < with_image => {
                self.image_watch.enough = Some(beyond_text - (with_image - without) as f64 / 2.0);
                Ok(())
            }
            Some(without) if without > with_image => {
                for suspect in suspects {
                    self.set_aside(suspect.slot, SetAside::ImageDropped, |_| true)?;
                }
                Err(Error::ImageDropped { with_image, without })
            }
            _ => {
                self.image_watch.enough = None;
                self.tell_once(Notice::ImagesUnchecked);
                Ok(())
            }
        }
    }
}
