//! What a session has spent, and may still spend.

use crate::policy::Route;
use crate::wire::Shape;
use crate::{Error, Limits, Model, Prices, Result, Usage};

/// A reply that has no cap is taken to be up to this many times as long as one that has.
const UNCAPPED: f64 = 32.0;
/// Reasoning has a long tail, so the next reply may be this many times the longest so far.
const TAIL: f64 = 4.0;

/// The share of the online price that is paid.
pub fn price_share(route: Route) -> f64 {
    if route == Route::Batch { 0.5 } else { 1.0 }
}

/// Learns how the server's counts relate to a request's shape.
#[derive(Default)]
pub struct Meter {
    /// Recent prompt tokens, as we and as the server counted them.
    rough: f64,
    counted: f64,
    highest_prompt_ratio: Option<f64>,
    /// Of a completion to its cap. Above 1, the server bills for reasoning that the cap does not hold.
    highest_completion_ratio: f64,
    has_hidden_reasoning: bool,
    has_billed_writes: bool,
}

impl Meter {
    fn learn(&mut self, shape: &Shape, usage: Usage) {
        // A count far below ours is a cut prompt or a placeholder, and says nothing about the charge.
        let ratio = (usage.prompt_tokens as f64 / shape.prompt_tokens).clamp(0.5, 100.0);
        self.rough = self.rough * 0.98 + shape.prompt_tokens;
        self.counted = self.counted * 0.98 + shape.prompt_tokens * ratio;
        self.highest_prompt_ratio = Some(self.highest_prompt_ratio.map_or(ratio, |highest| highest.max(ratio)));
        let completion_ratio = usage.completion_tokens as f64 / shape.completion_tokens().max(1) as f64;
        self.highest_completion_ratio = self.highest_completion_ratio.max(completion_ratio);
        self.has_hidden_reasoning |= usage.hidden_reasoning_tokens > 0;
        self.has_billed_writes |= usage.cache_write_tokens > 0;
    }

    /// The prompt and the whole cap, which is what a quota is charged.
    pub fn nominal(&self, shape: &Shape) -> Usage {
        let ratio = if self.rough > 0.0 { self.counted / self.rough } else { 1.0 };
        let prompt_tokens = (shape.prompt_tokens * ratio).round() as u64;
        Usage { prompt_tokens, completion_tokens: shape.completion_tokens(), ..Usage::default() }
    }

    fn at_most(&self, shape: &Shape, prices: Prices) -> Usage {
        let prompt_tokens = (shape.prompt_tokens * self.highest_prompt_ratio.map_or(1.5, |ratio| ratio * 1.05)) as u64;
        let by_cap = if shape.is_capped() && !self.has_hidden_reasoning { 1.0 } else { UNCAPPED };
        let by_evidence = if self.highest_completion_ratio > 1.1 { self.highest_completion_ratio * TAIL } else { 1.0 };
        Usage {
            prompt_tokens,
            cache_write_tokens: if self.has_billed_writes || prices.cache_write.is_some() { prompt_tokens } else { 0 },
            completion_tokens: (shape.completion_tokens() as f64 * f64::max(by_cap, by_evidence)) as u64,
            ..Usage::default()
        }
    }
}

/// Amounts are in US dollars, and stay at 0 when there are no prices.
#[derive(Default)]
pub struct Budget {
    pub meter: Meter,
    prices: Option<Prices>,
    limit: Option<f64>,
    /// For the requests whose tokens were counted: the bill, and what it would have been at their nominal size.
    billed: f64,
    nominal: f64,
    /// For those that may have been billed and came with no count: a fair guess, and the most.
    guessed: f64,
    guessed_at_most: f64,
    /// The most for those that are out.
    reserved: f64,
}

impl Budget {
    pub fn new(model: &Model, limits: &Limits) -> Result<Self> {
        if limits.max_cost.is_some() && model.prices.is_none() {
            return Err(Error::NoPrices(model.name.clone()));
        }
        Ok(Self { prices: model.prices, limit: limits.max_cost, ..Self::default() })
    }

    pub fn cost(&self) -> Option<f64> {
        self.prices.map(|_| self.billed + self.guessed)
    }

    pub fn possibly_billed(&self) -> Option<f64> {
        self.prices.map(|_| self.guessed)
    }

    pub fn at_most(&self, shape: &Shape, route: Route) -> f64 {
        self.prices.map_or(0.0, |prices| prices.of(self.meter.at_most(shape, prices)) * price_share(route))
    }

    /// Fails if the limit could be passed.
    pub fn check(&self, amount: f64) -> Result<()> {
        let spent = self.billed + self.guessed_at_most;
        match self.limit {
            Some(limit) if spent + self.reserved + amount > limit => Err(Error::Budget { spent, limit }),
            _ => Ok(()),
        }
    }

    pub fn reserve(&mut self, amount: f64) {
        self.reserved += amount;
    }

    pub fn release(&mut self, amount: f64) {
        self.reserved = (self.reserved - amount).max(0.0);
    }

    pub fn charge(&mut self, shape: &Shape, route: Route, usage: Usage) {
        self.meter.learn(shape, usage);
        self.billed += self.price(usage, route);
        self.nominal += self.price(self.meter.nominal(shape), route);
    }

    /// For a result whose request is not known, and so teaches nothing.
    pub fn charge_unmatched(&mut self, route: Route, usage: Usage) {
        self.billed += self.price(usage, route);
        self.nominal += self.price(usage, route);
    }

    /// It is shown as costing what the others did, and held against the limit at its worst.
    pub fn charge_uncounted(&mut self, shape: &Shape, route: Route) {
        let usual_share = if self.nominal > 0.0 { self.billed / self.nominal } else { 1.0 };
        self.guessed += self.price(self.meter.nominal(shape), route) * usual_share;
        self.guessed_at_most += self.at_most(shape, route);
    }

    fn price(&self, usage: Usage, route: Route) -> f64 {
        self.prices.map_or(0.0, |prices| prices.of(usage) * price_share(route))
    }
}
