//! What the rest of a job will take.

use super::Engine;
use super::budget::price_share;
use crate::policy::Route;
use crate::wire::Field;
use crate::{Estimate, Job, Result, Usage};

/// OpenAI caches no shorter prefix.
const SHORTEST_CACHED: f64 = 1024.0;

impl<J: Job> Engine<J> {
    pub fn estimate(&self, pack: usize, route: Route) -> Result<Estimate> {
        let (mut usage, mut requests, mut cacheable) = (Usage::default(), 0, 0);
        let queue: Vec<_> = self.queue.ready.iter().copied().collect();
        let mut rest = &queue[..];
        while !rest.is_empty() {
            let slots;
            (slots, rest) = rest.split_at(self.queue.pack_length(rest.iter(), pack.max(1)));
            let shape = self.shape_of(slots)?;
            usage += self.budget.meter.nominal(&shape);
            requests += 1;
            if shape.fields.contains(Field::PromptCache) && shape.prefix_tokens >= SHORTEST_CACHED {
                cacheable += shape.prefix_tokens as u64;
            }
        }
        let price = |usage| self.model.prices.map(|prices| prices.of(usage) * price_share(route));
        let bills_writes = self.model.prices.is_some_and(|prices| prices.cache_write.is_some());
        let written = if bills_writes && !self.model.cache_breakpoint { usage.prompt_tokens } else { cacheable };

        let quota_tokens = usage.prompt_tokens + usage.completion_tokens;
        let minutes = |amount: u64, limit: Option<u64>| Some(amount as f64 / limit? as f64);
        let minutes = [minutes(requests, self.limits.rpm), minutes(quota_tokens, self.limits.tpm)];
        let seconds = minutes.into_iter().flatten().reduce(f64::max).map(|minutes| minutes * 60.0);
        Ok(Estimate {
            pack,
            requests,
            prompt_tokens: usage.prompt_tokens,
            max_completion_tokens: usage.completion_tokens,
            quota_tokens,
            max_cost_usd: price(Usage { cache_write_tokens: written, ..usage }),
            max_cost_usd_if_cached: price(Usage { cached_tokens: cacheable, ..usage }).filter(|_| cacheable > 0),
            seconds: seconds.filter(|_| route != Route::Batch),
        })
    }
}
