//! What a job would take, shown without sending it.

use anyhow::Result;
use idkgen_client::{Estimate, Job, Prompt, Sending, Session};
use indicatif::HumanDuration;
use serde_json::json;

use crate::output::counted;
use crate::output::summary::Done;

pub fn first_prompt(job: &impl Job) -> Result<Option<Prompt>> {
    (job.rows() > 0).then(|| job.prompt(0)).transpose().map_err(anyhow::Error::from_boxed)
}

/// `packs` are the pack sizes to compare, the one in force first.
pub fn report(session: &Session<impl Job>, example: Option<Prompt>, packs: &[usize], sending: Sending) -> Result<Done> {
    let mut text = String::new();
    if let Some(prompt) = example {
        text.extend(
            prompt
                .prefix
                .messages()
                .iter()
                .map(|message| format!("[{}]\n{}\n\n", message.role.name(), message.content)),
        );
        text += &format!("[user]\n{}{}\n\n", if prompt.image.is_some() { "(the image)\n" } else { "" }, prompt.text);
    }
    let progress = session.progress();
    text += &format!(
        "Nothing was sent. Of {}, the cache has {}. The rest would take, if no reply is rejected:",
        counted(progress.rows, "question"),
        progress.cache_hits
    );
    let estimates = packs.iter().map(|&pack| session.estimate(pack, sending)).collect::<Result<Vec<_>, _>>()?;
    text.extend(estimates.iter().map(|estimate| describe(estimate, sending)));
    let named = |packed: bool| estimates.iter().find(|estimate| (estimate.pack > 1) == packed);
    let summary = json!({"dry_run": true, "requests": 0, "cache_hits": progress.cache_hits, "estimate": {"unpacked": named(false), "packed": named(true)}});
    Ok(Done::new(summary, text))
}

fn describe(estimate: &Estimate, sending: Sending) -> String {
    let batch = sending == Sending::Batches;
    let Estimate { pack, requests, prompt_tokens, max_completion_tokens, .. } = estimate;
    let name = if *pack > 1 { format!("packed (--pack {pack})") } else { "unpacked".into() };
    let cost = estimate
        .max_cost_usd
        .map_or(String::new(), |cost| format!(", up to ${cost:.4}{}", if batch { " at batch prices" } else { "" }));
    let if_cached = estimate.max_cost_usd_if_cached.map(|cost| format!(", or ${cost:.4} if the prompt cache holds"));
    let cost = cost + &if_cached.unwrap_or_default();
    let time = match estimate.seconds.and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok()) {
        Some(time) => HumanDuration(time).to_string(),
        None if batch => "up to 24 hours a wave".into(),
        None => format!(
            "{:.1} minutes at a million tokens a minute (give --tpm or --rpm for your own)",
            estimate.quota_tokens as f64 / 1e6
        ),
    };
    format!(
        "\n  {name}: {}, about {prompt_tokens} prompt and up to {max_completion_tokens} completion tokens{cost}; {time}",
        counted(*requests, "request")
    )
}
