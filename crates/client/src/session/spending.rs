//! What a session will cost, may still spend, and has spent.

use super::{Sent, Session};
use crate::cost::{BATCH_DISCOUNT, Size};
use crate::wire::{Completion, Failure, Kind};
use crate::{Error, Estimate, Job, Result, Usage};

impl<J: Job> Session<'_, J> {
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

    /// The most that a request can cost.
    pub(crate) fn reserve(&self, size: Size, price_share: f64) -> f64 {
        self.model.prices.map_or(0.0, |prices| prices.of(self.meter.at_most(size)) * price_share)
    }

    pub(crate) fn can_afford(&self, reserved: f64) -> bool {
        self.limits.max_cost.is_none_or(|most| self.ledger.progress.cost_usd.unwrap_or(0.0) + reserved <= most)
    }

    pub(crate) fn out_of_budget(&self) -> Error {
        let (spent, most) = (self.ledger.progress.cost_usd.unwrap_or(0.0), self.limits.max_cost.unwrap_or(0.0));
        Error::Exhausted(format!("${spent:.4} is spent, and the next request could pass --max-cost {most}"))
    }

    pub(super) fn bill(&mut self, sent: &Sent, outcome: &std::result::Result<Completion, Failure>) {
        let (counted, may_be_billed) = match outcome {
            Ok(completion) => (completion.usage, true),
            Err(failure) => (failure.usage, matches!(failure.kind, Kind::TimedOut | Kind::Unusable | Kind::CutOff)),
        };
        if let Some(usage) = counted {
            self.ledger.progress.usage += usage;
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
}
