//! One job against one cache: what to send next, and what to do with each outcome, however it travelled.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::cost::{BATCH_DISCOUNT, Meter, Size};
use crate::ledger::{Ask, Ledger};
use crate::prompt::Key;
use crate::wire::{Completion, Dialect, Failure, Kind, Request, pack};
use crate::{Cache, CancellationToken, Error, Estimate, Job, Limits, Model, Progress, Prompt, Reply, Result, Usage};

/// How the caller follows a run, and stops it.
pub struct Watch<'a> {
    /// When cancelled, nothing more is sent, and requests in flight are given a short time to finish.
    pub cancel: CancellationToken,
    /// Called several times a second.
    pub progress: &'a mut dyn FnMut(&Progress),
}

/// A job, with what the cache already has for it.
pub struct Session<'a, J> {
    job: &'a mut J,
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
    /// Rows skipped and packs wasted since the last usable one.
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
    pub fn new(job: &'a mut J, cache: &'a Cache, model: &'a Model, limits: &'a Limits) -> Result<Self> {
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

    /// What the rest would take with this many rows in a request.
    pub fn estimate(&self, pack: usize, batch: bool) -> Result<Estimate> {
        let (mut usage, mut requests) = (Usage::default(), 0);
        let queue: Vec<_> = self.ledger.queue.iter().copied().collect();
        let mut rest = &queue[..];
        while !rest.is_empty() {
            let ask;
            (ask, rest) = rest.split_at(self.ledger.pack_length(rest.iter(), pack.max(1)));
            usage += self.meter.likely(self.request(ask)?.size);
            requests += 1;
        }
        let quota_tokens = usage.prompt_tokens + usage.completion_tokens;
        let minutes = [(requests, self.limits.rpm), (quota_tokens, self.limits.tpm)]
            .into_iter()
            .filter_map(|(amount, limit)| Some(amount as f64 / limit? as f64));
        Ok(Estimate {
            pack,
            requests,
            prompt_tokens: usage.prompt_tokens,
            max_completion_tokens: usage.completion_tokens,
            quota_tokens,
            max_cost_usd: self.model.prices.map(|prices| prices.of(usage) * if batch { BATCH_DISCOUNT } else { 1.0 }),
            seconds: minutes.reduce(f64::max).filter(|_| !batch).map(|minutes| minutes * 60.0),
        })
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

    /// The most that a request can cost.
    pub(crate) fn reserve(&self, size: Size, price_share: f64) -> f64 {
        self.model.prices.map_or(0.0, |prices| prices.of(self.meter.at_most(size)) * price_share)
    }

    pub(crate) fn can_afford(&self, reserved: f64) -> bool {
        self.limits.max_cost.is_none_or(|most| self.ledger.progress.cost_usd.unwrap_or(0.0) + reserved <= most)
    }

    /// Whether this is a rerun with only a few rows left, none of which has worked yet. Those are likely the bad ones.
    pub(crate) fn is_on_leftovers(&self) -> bool {
        !self.proven && self.ledger.progress.cache_hits * 4 >= self.ledger.progress.rows * 3
    }

    pub(crate) fn out_of_budget(&self) -> Error {
        let (spent, most) = (self.ledger.progress.cost_usd.unwrap_or(0.0), self.limits.max_cost.unwrap_or(0.0));
        Error::Exhausted(format!("${spent:.4} is spent, and the next request could pass --max-cost {most}"))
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

    fn bill(&mut self, sent: &Sent, outcome: &std::result::Result<Completion, Failure>) {
        let (counted, may_be_billed) = match outcome {
            Ok(completion) => (completion.usage, true),
            Err(failure) => (failure.usage, matches!(failure.kind, Kind::TimedOut | Kind::Unusable | Kind::CutOff)),
        };
        if let Some(usage) = counted {
            self.ledger.progress.usage += usage;
        }
        if let Some(usage) = counted.filter(|_| sent.size.rough_prompt > 0.0) {
            self.meter.learn(sent.size, usage);
            let looks_cut = usage.prompt_tokens as f64 * 2.0 < sent.size.rough_prompt
                && sent.size.rough_prompt > 400.0
                && !self.model.logprobs;
            if looks_cut && !std::mem::replace(&mut self.saw_short_prompt, true) {
                self.note(format!(
                    "the server counted {} prompt tokens where about {:.0} were sent; if it cut the prompt, the examples were lost, so raise its context size",
                    usage.prompt_tokens, sent.size.rough_prompt
                ));
            }
        }
        // With no count from the server, assume the worst, so that a spending cap holds.
        let usage = counted.or_else(|| may_be_billed.then(|| self.meter.likely(sent.size)));
        if let (Some(cost), Some(prices), Some(usage)) = (&mut self.ledger.progress.cost_usd, self.model.prices, usage)
        {
            *cost += prices.of(usage) * sent.price_share;
        }
    }

    fn react(&mut self, sent: &Sent, failure: &Failure) -> Result<()> {
        tracing::debug!("{:?}: {}", failure.kind, failure.message);
        if let Some(news) = self.dialect.learn(&sent.fields, failure) {
            news.into_iter().for_each(|note| self.note(note));
            self.ledger.put_back(&sent.ask);
            return Ok(());
        }
        // Azure's batch deployments take no online requests, and online limits do not bind batches.
        if self.probing
            && matches!(
                failure.kind,
                Kind::BadRequest | Kind::BadUrl | Kind::DailyCap | Kind::RateLimited | Kind::TooLarge
            )
        {
            self.note(format!("the settings could not be tried online first ({})", failure.message));
            self.ledger.put_back(&sent.ask);
            self.probing = false;
            return Ok(());
        }
        if let Some(error) = stop_for(failure, &self.model.name) {
            self.ledger.put_back(&sent.ask);
            return Err(error);
        }
        // With nothing cached and no reply yet, the settings are likelier to be wrong than the rows.
        let is_first_contact = !self.proven && self.ledger.progress.cache_hits == 0;
        match failure.kind {
            Kind::Unreachable => self.ledger.put_back(&sent.ask),
            Kind::TooLarge | Kind::Filtered | Kind::BadRequest if sent.ask.len() > 1 => {
                if failure.kind != Kind::Filtered && !self.proven {
                    self.pack = self.pack.min(sent.ask.len() / 2);
                    self.note(format!(
                        "a pack of {} was refused, so packs now hold {} ({})",
                        sent.ask.len(),
                        self.pack,
                        failure.message
                    ));
                    self.ledger.put_back(&sent.ask);
                } else {
                    self.ledger.split(&sent.ask);
                }
            }
            // One reply's cap may fit a token limit that two do not.
            Kind::TooLarge if sent.n > 1 && is_first_contact && self.skipped == 2 && self.dialect.refuse("n") => {
                self.note(format!("requests are too large; asking for one reply a request ({})", failure.message));
                self.ledger.put_back(&sent.ask);
            }
            Kind::TooLarge | Kind::Filtered | Kind::BadRequest => {
                // A batch lists its failures together, so there a run of them means nothing.
                let is_expected =
                    failure.kind == Kind::Filtered || self.is_on_leftovers() || self.proven && sent.price_share < 1.0;
                self.skipped += u32::from(is_first_contact || !is_expected);
                let most = match failure.kind {
                    Kind::BadRequest if is_first_contact => 3,
                    _ if is_first_contact => 10,
                    _ => 200,
                };
                if self.skipped >= most {
                    self.ledger.put_back(&sent.ask);
                    return Err(Error::Setup(format!(
                        "the server refused {most} requests in a row, so the settings are the likely cause; check the model, `max_tokens` and [body]. It said: {}",
                        failure.message
                    )));
                }
                self.ledger.give_up(sent.ask[0], failure.message.clone(), false);
            }
            kind => {
                self.ledger.progress.refused += u64::from(kind == Kind::RateLimited);
                self.cut_off += u32::from(kind == Kind::CutOff);
                let hint = if kind == Kind::CutOff {
                    format!(
                        "{}; raise `max_tokens` (now {}) in the config or with --max-tokens",
                        failure.message, self.model.max_tokens
                    )
                } else {
                    failure.message.clone()
                };
                self.ledger.failed(&sent.ask, &Failure { message: hint.clone(), ..failure.clone() }, Instant::now());
                if kind == Kind::CutOff && is_first_contact && (self.cut_off >= 4 || self.is_finished()) {
                    return Err(Error::Setup(format!(
                        "no usable reply has come: {hint}, or turn reasoning off under [body]"
                    )));
                }
            }
        }
        Ok(())
    }

    pub(crate) fn note(&mut self, note: String) {
        tracing::warn!("{note}");
        self.notes.push(note);
    }
}

/// The failures that no row can get past.
pub(crate) fn stop_for(failure: &Failure, model: &str) -> Option<Error> {
    let said = &failure.message;
    Some(match failure.kind {
        Kind::BadKey => Error::Setup(format!(
            "the server refused the API key; check the key, and that --api-key-env names its variable. It said: {said}"
        )),
        Kind::BadModel => {
            Error::Setup(format!("the server has no model {model:?} for this key; check --model. It said: {said}"))
        }
        Kind::BadUrl => Error::Setup(format!(
            "this URL does not serve the API; check --base-url, which usually ends in /v1. The answer was: {said}"
        )),
        Kind::NoCredit => Error::Exhausted(format!("the account is out of credit; add some. The server said: {said}")),
        Kind::DailyCap => {
            let until = failure.wait.map_or("wait for it to reset".into(), |wait| {
                format!("it resets in {} minutes", wait.as_secs().div_ceil(60))
            });
            Error::Exhausted(format!("the account has reached a daily cap; {until}. The server said: {said}"))
        }
        _ => return None,
    })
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
