//! One job against one cache: what to send next, and what to do with each outcome, however it travelled.

mod reaction;
mod spending;

use std::collections::BTreeMap;

use crate::cost::{Meter, Size};
use crate::ledger::{Ask, Ledger};
use crate::prompt::Key;
use crate::wire::{Completion, Dialect, Failure, Request, pack};
use crate::{Cache, CancellationToken, Error, Job, Limits, Model, Progress, Prompt, Reply, Result};
pub(crate) use reaction::stop_for;

/// How the caller follows a run, and stops it.
pub struct Watch<'a> {
    /// When cancelled, nothing more is sent, and requests in flight are given a short time to finish.
    pub cancel: CancellationToken,
    /// Called several times a second.
    pub progress: &'a mut dyn FnMut(&Progress),
}

/// A job, with what the cache already has for it.
pub struct Session<'a, J> {
    job: &'a J,
    pub(crate) cache: &'a Cache,
    pub(crate) model: &'a Model,
    pub(crate) limits: &'a Limits,
    pub(crate) ledger: Ledger,
    pub(crate) meter: Meter,
    pub(crate) pack: usize,
    dialect: Dialect,
    notes: Vec<String>,
    /// Whether a usable reply has come in this session.
    pub(crate) proven: bool,
    /// Set while one online request tries the settings for a batch run. It is cleared if the account refuses that.
    pub(crate) probing: bool,
    honours_n: bool,
    saw_short_prompt: bool,
    /// Rows skipped since the last usable reply.
    skipped: u32,
    cut_off: u32,
    empty_packs: u32,
}

/// What is kept of a request while it is out.
pub(crate) struct Sent {
    pub ask: Ask,
    pub size: Size,
    pub n: u32,
    pub fields: Vec<&'static str>,
    /// Of the online price.
    pub price_share: f64,
}

impl<'a, J: Job> Session<'a, J> {
    /// Renders every prompt and lets the job review what is cached. Nothing is sent.
    pub fn new(job: &'a J, cache: &'a Cache, model: &'a Model, limits: &'a Limits) -> Result<Self> {
        if limits.max_cost.is_some() && model.prices.is_none() {
            return Err(Error::Setup(format!(
                "--max-cost needs prices for this model; add to the config, in US dollars a million tokens:\n  [prices.{:?}]\n  input = PRICE\n  output = PRICE",
                model.name
            )));
        }
        let ledger = Ledger::new(job, cache, model, limits.attempts.max(1))?;
        Ok(Self {
            job,
            cache,
            model,
            limits,
            ledger,
            meter: Meter::default(),
            pack: limits.pack.max(1),
            dialect: Dialect::default(),
            notes: Vec::new(),
            proven: false,
            probing: false,
            honours_n: false,
            saw_short_prompt: false,
            skipped: 0,
            cut_off: 0,
            empty_packs: 0,
        })
    }

    /// Whether every row is done or given up on. If so from the start, no endpoint is needed.
    pub fn is_finished(&self) -> bool {
        self.ledger.is_finished()
    }

    /// The job, as its reviews have left it.
    pub fn job(&self) -> &J {
        self.job
    }

    /// The counts so far.
    pub fn progress(&self) -> &Progress {
        &self.ledger.progress
    }

    /// By row: why it was given up on, and whether a later session could do better.
    pub fn failures(&self) -> &BTreeMap<usize, (String, bool)> {
        &self.ledger.failures
    }

    /// Each way in which requests had to differ from the settings. They are logged as warnings too.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn request(&self, ask: &[usize]) -> Result<Request> {
        let slots = || ask.iter().map(|&slot| &self.ledger.slots[slot]);
        let replies = slots().map(|slot| slot.missing).max().unwrap_or(1);
        let position = slots().map(|slot| slot.held).max().unwrap_or(0);
        let first = self.job.prompt(self.ledger.row(ask[0]))?;
        if ask.len() == 1 {
            return self.dialect.request(self.model, &first, replies, None, position);
        }
        let item = |(index, &slot)| Ok((pack::label(index), self.job.prompt(self.ledger.row(slot))?.text));
        let items = ask.iter().enumerate().map(item).collect::<Result<Vec<_>>>()?;
        let packed = Prompt {
            text: self.job.packed_text(&items, replies).unwrap_or_else(|| Ok(pack::plain_text(&items, replies)))?,
            ..first
        };
        self.dialect.request(self.model, &packed, replies, Some(ask.len()), position)
    }

    /// Stores and reviews a reply, or reacts to a failure. An error means that the run must stop.
    pub(crate) fn settle(
        &mut self,
        sent: Sent,
        outcome: std::result::Result<Completion, Failure>,
        receipt: Option<&str>,
    ) -> Result<()> {
        self.bill(&sent, &outcome);
        let completion = match outcome {
            Ok(completion) => completion,
            Err(failure) => return self.react(&sent, &failure),
        };
        (self.proven, self.skipped) = (true, 0);
        self.honours_n |= completion.received > 1;
        if completion.received < sent.n as usize && !self.honours_n && self.dialect.refuse("n") {
            self.note("the server ignores `n`; asking for one reply a request".into());
        }
        let keys: Vec<_> = sent.ask.iter().map(|&slot| self.ledger.slots[slot].key).collect();
        let packed = keys.len() > 1;
        let stored = store(self.cache, &keys, packed, completion, receipt)?;
        if packed {
            let is_empty =
                sent.ask.iter().zip(&stored).all(|(&slot, (list, _))| list.len() == self.ledger.slots[slot].held);
            self.empty_packs = if is_empty { self.empty_packs + 1 } else { 0 };
            if self.empty_packs >= 4 && std::mem::replace(&mut self.pack, 1) > 1 {
                self.note(
                    "the model does not answer packs in the JSON that was asked for; going on without packing".into(),
                );
            }
        }
        let reviews =
            sent.ask.iter().zip(&stored).map(|(&slot, (list, _))| self.ledger.answered(self.job, slot, list, packed));
        // Every row is reviewed, even after one has stopped the run.
        reviews.collect::<Vec<_>>().into_iter().collect()
    }

    /// For rows whose replies reached the cache by another way.
    pub(crate) fn review_again(&mut self, ask: &Ask) -> Result<()> {
        ask.iter().try_for_each(|&slot| {
            self.ledger.answered(self.job, slot, &self.cache.get(&self.ledger.slots[slot].key)?, true)
        })
    }

    pub(crate) fn note(&mut self, note: String) {
        tracing::warn!("{note}");
        self.notes.push(note);
    }
}

/// Appends a completion's replies to their prompts' lists. Returns each list, and how many of it are new.
/// A `receipt` names a result that may be seen again, so that it is stored once.
pub(crate) fn store(
    cache: &Cache,
    keys: &[Key],
    packed: bool,
    completion: Completion,
    receipt: Option<&str>,
) -> Result<Vec<(Vec<Reply>, usize)>> {
    let texts: Vec<Vec<(String, Option<f64>)>> = match completion.choices.first() {
        Some(choice) if packed => pack::unpack(&choice.text, keys.len())
            .into_iter()
            .map(|texts| texts.into_iter().map(|text| (text, None)).collect())
            .collect(),
        _ => vec![completion.choices.into_iter().map(|choice| (choice.text, choice.confidence)).collect()],
    };
    let count = texts.iter().map(Vec::len).sum::<usize>().max(1) as u64;
    let (usage, mut position) = (completion.usage.unwrap_or_default(), 0);
    let mut reply = |(text, confidence): (String, Option<f64>)| {
        position += 1;
        let id = match receipt {
            Some(receipt) => blake3::hash(format!("{receipt}\0{}\0{position}\0{text}", completion.id).as_bytes())
                .to_hex()[..16]
                .into(),
            None => format!("{:016x}", fastrand::u64(..)),
        };
        let share = |tokens: u64| tokens * position / count - tokens * (position - 1) / count;
        Reply {
            id,
            text,
            model: completion.model.clone(),
            prompt_tokens: share(usage.prompt_tokens),
            completion_tokens: share(usage.completion_tokens),
            confidence,
        }
    };
    keys.iter().zip(texts).map(|(key, texts)| cache.append(key, texts.into_iter().map(&mut reply).collect())).collect()
}
