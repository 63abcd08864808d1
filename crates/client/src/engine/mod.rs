//! One job against one cache: what to send next, and what comes of each outcome, however it travelled.
//! A transport asks for requests (`requests.rs`), and brings back replies (`replies.rs`) and failures (`failures.rs`).

mod adaptation;
mod budget;
mod estimate;
mod failures;
mod health;
mod image_check;
mod image_watch;
mod lanes;
mod patterns;
mod purchase;
mod queue;
mod replies;
mod requests;
mod results;
mod sent;
mod survey;

use adaptation::Adaptation;
use budget::Budget;
use health::Health;
use image_watch::ImageWatch;
use lanes::Lanes;
use patterns::{Greed, Sameness, Sample};
pub use purchase::replies_by_row;
use queue::Queue;
pub use results::Provenance;
use results::Results;
use survey::{Known, Survey};

use crate::policy::{self, Phase, Policy, Trouble};
use crate::wire::{CutText, Outcome};
use crate::{Cache, Error, Job, Limits, Model, Notice, Observer, OnCutOff, Progress, Result, RowResult, Usage};
use sent::Purpose;
pub use sent::{Request, Sent, Turn};

pub struct Engine<J: Job> {
    pub job: J,
    pub cache: Cache,
    pub model: Model,
    pub limits: Limits,
    pub policy: Policy,
    pub observer: Box<dyn Observer>,
    pub notices: Vec<Notice>,
    /// `done`, `failed` and the costs are filled in by [`Engine::progress`].
    pub counts: Progress,
    /// Why nothing more is to be sent. What is out is still settled.
    pub stop: Option<Error>,
    /// Whether the settings of a batch run are still to be tried online.
    pub wants_probe: bool,
    queue: Queue,
    results: Results<J::Output>,
    budget: Budget,
    health: Health,
    adaptation: Adaptation,
    lanes: Lanes,
    pack: usize,
    empty_packs: u32,
    has_had_several_choices: bool,
    /// Rows that got a reply after a billed fault.
    recovered: usize,
    /// The latest row that is known to work.
    control: Option<Known>,
    image_watch: ImageWatch,
    sample: Sample,
    sameness: Sameness,
    greed: Greed,
}

impl<J: Job> Engine<J> {
    pub fn new(job: J, mut cache: Cache, model: Model, limits: Limits) -> Result<Self> {
        let (budget, mut notices) = (Budget::new(&model, &limits)?, Vec::new());
        let Survey { queue, results, answered, sameness } = loop {
            let survey = survey::survey(&job, &cache, &model)?;
            let Some(text) = survey.sameness.canned.clone() else { break survey };
            survey::set_aside(&job, &mut cache, &model, &text)?;
            notices.push(Notice::SameReplyInCache(text));
        };
        notices.iter().for_each(|notice| ().notice(notice));
        Ok(Self {
            policy: Policy::new(&model, &limits),
            observer: Box::new(()),
            notices,
            counts: Progress { rows: job.rows(), cache_hits: results.done(), ..Progress::default() },
            stop: None,
            wants_probe: true,
            queue,
            results,
            budget,
            health: Health::new(if answered.is_some() { Phase::Resuming } else { Phase::Unproven }),
            adaptation: Adaptation::new(&model),
            lanes: Lanes::default(),
            pack: limits.pack.max(1),
            empty_packs: 0,
            has_had_several_choices: false,
            recovered: 0,
            control: answered,
            image_watch: ImageWatch::new(&model),
            sample: Sample::default(),
            sameness,
            greed: Greed::default(),
            job,
            cache,
            model,
            limits,
        })
    }

    pub fn is_finished(&self) -> bool {
        self.results.done() + self.results.failed() == self.counts.rows && self.health.phase != Phase::ImageCheck
    }

    pub fn progress(&self) -> Progress {
        Progress {
            done: self.results.done(),
            failed: self.results.failed(),
            cost_usd: self.budget.cost(),
            possibly_billed_usd: self.budget.possibly_billed(),
            ..self.counts.clone()
        }
    }

    pub fn report_progress(&mut self) {
        let progress = self.progress();
        self.observer.progress(&progress);
    }

    pub fn provenance(&self) -> &Provenance {
        &self.results.provenance
    }

    pub fn into_rows(self) -> impl ExactSizeIterator<Item = RowResult<J::Output>> + use<J> {
        self.results.into_rows()
    }

    pub fn tell(&mut self, notice: Notice) {
        self.observer.notice(&notice);
        self.notices.push(notice);
    }

    fn tell_once(&mut self, notice: Notice) {
        if self.notices.iter().all(|told| std::mem::discriminant(told) != std::mem::discriminant(&notice)) {
            self.tell(notice);
        }
    }

    /// The first reason stands, unless a reply could not be stored.
    pub fn halt(&mut self, error: Error) {
        if self.stop.is_none() || matches!(error, Error::Cache(_)) && !matches!(self.stop, Some(Error::Cache(_))) {
            self.stop = Some(error);
        }
    }

    pub fn woke_up(&mut self) {
        self.health.woke_up();
    }

    pub fn cut_text(&self, rows: usize) -> CutText {
        match self.model.on_cut_off {
            _ if rows > 1 => CutText::UsableInPart,
            OnCutOff::Keep => CutText::Usable,
            _ => CutText::Useless,
        }
    }

    /// Bills a request that has come back, and acts on its outcome. Returns what was wrong, if anything.
    /// `receipt` names a result that may be seen again, so that it is stored once.
    pub fn settle(&mut self, sent: Sent, outcome: Outcome, receipt: Option<&str>) -> Option<Trouble> {
        self.counts.in_flight -= 1;
        self.budget.release(sent.reserved);
        let Outcome { usage, result } = outcome;
        if let Some(usage) = usage {
            self.charge(&sent, usage);
        }
        let (trouble, may_be_billed) = match result {
            Ok(completion) => {
                if let Err(error) = self.answered(&sent, completion, usage, receipt) {
                    self.halt(error);
                }
                (None, true)
            }
            Err(failure) => {
                let decision = self.decide(&sent, &failure);
                let may_be_billed = policy::may_be_billed(&failure, decision.trouble);
                self.react(&sent, failure, decision);
                (Some(decision.trouble), may_be_billed)
            }
        };
        if usage.is_none() && may_be_billed {
            self.budget.charge_uncounted(&sent.shape, sent.route);
        }
        trouble
    }

    fn charge(&mut self, sent: &Sent, usage: Usage) {
        self.counts.usage += usage;
        self.budget.charge(&sent.shape, sent.route, usage);
        self.lanes.answered(usage);
        let text_tokens = sent.shape.text_tokens();
        if text_tokens > 400.0 && usage.prompt_tokens as f64 * 2.0 < text_tokens {
            self.tell_once(Notice::PromptMayBeCut { counted: usage.prompt_tokens, sent: text_tokens as u64 });
        }
        let Usage { cached_tokens, cache_write_tokens, .. } = self.counts.usage;
        let has_written_much = cache_write_tokens > usage.prompt_tokens * 20 && cache_write_tokens > cached_tokens;
        if has_written_much && !self.model.cache_breakpoint {
            self.tell_once(Notice::CacheWritesUnread);
        }
    }
}
