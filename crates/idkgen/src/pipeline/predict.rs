//! The job that `predict` runs: one reply to each question and its image, all from one model.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use idkgen_client::{Image, Job, JobError, Prefix, Prompt, Reply, Review};
use idkgen_data::Question;

pub struct Predict<'a> {
    questions: &'a [Question],
    images: HashMap<&'a str, Image>,
    instruction: &'a str,
    prefix: Arc<Prefix>,
    cut_offs: CutOffs,
    /// As the server named it in the first reply, cached or new.
    served_model: OnceLock<String>,
    cache_folder: &'a Path,
}

pub fn prompt_text(question: &Question, instruction: &str) -> String {
    if instruction.is_empty() { question.text.to_string() } else { format!("{}\n{instruction}", question.text) }
}

impl<'a> Predict<'a> {
    pub fn new(
        questions: &'a [Question],
        images: HashMap<&'a str, Image>,
        instruction: &'a str,
        cut_offs: CutOffs,
        cache_folder: &'a Path,
    ) -> Self {
        let prefix = Prefix::new(Vec::new());
        Self { questions, images, instruction, prefix, cut_offs, served_model: OnceLock::new(), cache_folder }
    }

    pub fn check_one_model(&self, cached: &BTreeSet<String>) -> Result<()> {
        cached.iter().try_for_each(|model| self.check_model(model))
    }

    fn check_model(&self, model: &str) -> Result<()> {
        let first = self.served_model.get_or_init(|| model.into());
        if first != model {
            bail!(
                "the replies of two models would be mixed: {first:?} answered first, and then {model:?}; serve the first again, or delete {} to start over",
                self.cache_folder.display()
            );
        }
        Ok(())
    }
}

impl Job for Predict<'_> {
    type Output = Reply;

    fn rows(&self) -> usize {
        self.questions.len()
    }

    fn prompt(&self, row: usize) -> Result<Prompt, JobError> {
        let question = &self.questions[row];
        let image = self.images.get(&*question.image).cloned();
        Ok(Prompt { image, ..Prompt::new(&self.prefix, prompt_text(question, self.instruction)) })
    }

    /// A reply that a lower cap cut off is asked for again.
    fn review(&self, _row: usize, replies: &[Reply]) -> Review<Reply> {
        Review::one(replies.iter().find(|reply| reply.cut_off_at.is_none_or(|cap| cap >= self.cut_offs.cap)).cloned())
    }

    fn screen(&mut self, reply: &Reply) -> Result<(), JobError> {
        self.check_model(&reply.model)?;
        self.cut_offs.count(reply);
        // A whole reply must not be the one that is set aside.
        if reply.cut_off_at.is_some() {
            self.cut_offs.check_so_far()?;
        }
        Ok(())
    }
}

/// A model that thinks aloud with no tags shows only in this way: its replies reach the cap.
#[derive(Clone, Copy)]
pub struct CutOffs {
    cap: u64,
    are_wanted: bool,
    replies: u32,
    cut_off: u32,
}

impl CutOffs {
    pub fn new(cap: u32, are_wanted: bool) -> Self {
        Self { cap: cap.into(), are_wanted, replies: 0, cut_off: 0 }
    }

    fn count(&mut self, reply: &Reply) {
        self.replies += 1;
        self.cut_off += u32::from(reply.cut_off_at.is_some());
    }

    /// Fails once more than half are cut off by a margin that chance does not explain.
    fn check_so_far(&self) -> Result<()> {
        self.check(1.5 * f64::from(self.replies).sqrt())
    }

    pub fn check_all<'a>(mut self, replies: impl Iterator<Item = &'a Reply>) -> Result<()> {
        replies.for_each(|reply| self.count(reply));
        self.check(0.0)
    }

    fn check(&self, margin: f64) -> Result<()> {
        let Self { cap, are_wanted, replies, cut_off } = *self;
        if !are_wanted && f64::from(cut_off) > f64::from(replies) / 2.0 + margin {
            bail!(
                "{cut_off} of {replies} replies were cut off at the cap of {cap} tokens, perhaps in mid-thought, so nothing was written; raise --max-tokens, or take them as they are with --keep-cut-off"
            );
        }
        Ok(())
    }
}
