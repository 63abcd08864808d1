//! The model as the writer: the job that the client runs, with a prompt for each row and a choice among its replies.

use std::cell::LazyCell;
use std::sync::OnceLock;

use anyhow::Result;
use idkgen_abstain::checks::Checks;
use idkgen_abstain::{Stance, final_text};
use idkgen_client::{Job, JobError, PackItem, Prompt, Rejection, Reply, Review, Session, Standing};
use idkgen_data::select::Selected;
use tempfile::TempDir;

use super::{Replies, Written, brief};
use crate::prompts::Voices;
use crate::settings::caches;
use crate::settings::config::Config;
use crate::settings::endpoint::{self, Target};
use crate::settings::flags::JobFlags;
use crate::terminal::advice;

/// Two short sentences fit twice over.
const MAX_TOKENS: u32 = 80;
const PROMPTS_KEPT: usize = 100_000;

/// A job with its cache open, and all that the cache holds for it reviewed.
pub struct ModelWriter<'a> {
    pub session: Session<Generate<'a>>,
    pub target: Target,
    /// A dry run's stand-in for a cache. It is last, so that it outlives the session.
    _scratch: Option<TempDir>,
}

impl<'a> ModelWriter<'a> {
    pub fn open(job: Generate<'a>, config: &Config, flags: &JobFlags) -> Result<Self> {
        let target = Target::new(config, &flags.endpoint)?;
        let model = target.model(config, &flags.endpoint, MAX_TOKENS)?;
        let limits = endpoint::limits(config, &flags.endpoint, flags.pack)?;
        let caches::Opened { cache, scratch: _scratch } =
            caches::open(&config.cache_folder(flags.endpoint.cache.as_deref()), flags.endpoint.dry_run)?;
        let other_model = cache.some_model().filter(|cached| !cached.starts_with(&model.name));
        let session = Session::new(job, cache, model, limits)?;
        if let Some(other) = other_model.filter(|_| session.progress().cache_hits == 0) {
            tracing::warn!(
                "the cache has no reply for this job, and some from a model that its server called {other:?}; if only the model has changed, give the earlier --model to use them"
            );
        }
        Ok(Self { session, target, _scratch })
    }

    pub fn into_written(self) -> Written {
        let mut written = Written { provenance: self.session.provenance().clone(), ..Written::default() };
        written.replies.reserve_exact(self.session.job().rows());
        for (row, result) in self.session.into_rows().enumerate() {
            if let Err(error) = &result.output {
                written.failures.insert(row, advice::on_row(error));
            }
            if !result.rejected.is_empty() {
                written.rejected.insert(row, result.rejected);
            }
            written.replies.push(result.output.ok());
        }
        written
    }
}

pub struct Generate<'a> {
    rows: Vec<&'a Selected>,
    voices: &'a Voices,
    checks: &'a Checks,
    /// For each row.
    replies: usize,
    /// Each prompt is wanted twice, for its key and to send it. Past the end of this list, memory matters more.
    rendered: Vec<OnceLock<Prompt>>,
}

impl<'a> Generate<'a> {
    pub fn new(rows: Vec<&'a Selected>, voices: &'a Voices, checks: &'a Checks, replies: usize) -> Self {
        let rendered = vec![OnceLock::new(); rows.len().min(PROMPTS_KEPT)];
        Self { rows, voices, checks, replies, rendered }
    }
}

impl Job for Generate<'_> {
    type Output = Replies;

    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn prompt(&self, row: usize) -> Result<Prompt, JobError> {
        let kept = self.rendered.get(row);
        if let Some(prompt) = kept.and_then(OnceLock::get) {
            return Ok(prompt.clone());
        }
        let prompt = self.voices.prompt(self.rows[row])?;
        Ok(match kept {
            Some(kept) => kept.get_or_init(|| prompt).clone(),
            None => prompt,
        })
    }

    fn packed_text(&self, items: &[PackItem], replies: u32) -> Option<Result<String, JobError>> {
        self.voices.packed(items, replies).map(|text| Ok(text?))
    }

    fn replies_differ(&self) -> bool {
        self.checks.forbids_one_reply_for_all()
    }

    /// Takes the first different replies that pass. It depends on the list alone, so a rerun chooses the same.
    fn review(&self, row: usize, replies: &[Reply]) -> Review<Replies> {
        let row = self.rows[row];
        let brief = LazyCell::new(|| brief(self.checks, row));
        let texts: Vec<_> = replies.iter().map(|reply| final_text(&reply.text, &row.question.text).text).collect();
        let (mut good, mut repeats, mut rejections) = (Vec::new(), 0, Vec::new());
        for (position, text) in texts.iter().map(|text| &**text).enumerate() {
            if good.len() == self.replies {
                break;
            } else if good.contains(&text) {
                repeats += 1;
            } else if let Some(reason) = brief.fault(text) {
                rejections.push(Rejection { position, reason });
            } else {
                good.push(text);
            }
        }
        // A repeat is asked for once more, and then kept. There are few ways to state an answer, and a greedy server has one.
        let passed = good.len() + repeats;
        let was_asked_once_more = replies.len() > self.replies;
        let repeats_will_do = passed >= self.replies && (was_asked_once_more || row.guidance.stance == Stance::Plain);
        let is_final = replies.iter().zip(&texts).any(|(reply, text)| reply.greedy && good.contains(&&**text));
        let standing = if good.len() == self.replies || repeats_will_do || is_final {
            Standing::Done(Replies::filling(self.replies, good.iter().copied()))
        } else {
            Standing::Needs((self.replies - good.len()) as u32)
        };
        Review { standing, rejections }
    }
}
