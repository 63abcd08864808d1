//! Turns a completion into replies for the cache.

use crate::wire::{Completion, pack};
use crate::{Reply, Usage};

/// A completion's replies for each of its rows. `receipt` names a result that may be seen again, and gives its replies
/// the same ids each time. `cap` is the request's token cap.
pub fn replies_by_row(
    completion: Completion,
    usage: Option<Usage>,
    rows: usize,
    cap: u64,
    receipt: Option<&str>,
) -> Vec<Vec<Reply>> {
    let Completion { id, model, choices, .. } = completion;
    let reply = |text: String| Reply { model: model.clone(), ..Reply::new(text) };
    let mut by_row: Vec<Vec<Reply>> = if rows > 1 {
        pack::unpack(&choices[0].text, rows).into_iter().map(|texts| texts.into_iter().map(reply).collect()).collect()
    } else {
        let replies = choices.into_iter().map(|choice| Reply {
            confidence: choice.confidence,
            cut_off_at: choice.is_cut_off.then_some(cap),
            ..reply(choice.text)
        });
        vec![replies.collect()]
    };

    let (usage, count) = (usage.unwrap_or_default(), by_row.iter().map(Vec::len).sum::<usize>() as u64);
    for (position, reply) in (1..).zip(by_row.iter_mut().flatten()) {
        let share = |tokens: u64| tokens * position / count - tokens * (position - 1) / count;
        (reply.prompt_tokens, reply.completion_tokens) = (share(usage.prompt_tokens), share(usage.completion_tokens));
        reply.id = match receipt {
            Some(receipt) => {
                blake3::hash(format!("{receipt}\0{id}\0{position}\0{}", reply.text).as_bytes()).to_hex()[..16].into()
            }
            None => format!("{:016x}", fastrand::u64(..)),
        };
    }
    by_row
}
