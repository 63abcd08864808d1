//! Files of requests and results that the user carries to and from a server.

use std::collections::BTreeMap;
use std::io::{BufRead, Write};
use std::time::Instant;

use serde::Serialize;

use super::lines::{self, CHAT_PATH, ResultLine};
use crate::engine::Engine;
use crate::policy::Route;
use crate::wire::Outcome;
use crate::{BatchError, Cache, Job, Result};

const MOST_REASONS: usize = 10;

pub fn export<J: Job>(engine: &mut Engine<J>, out: &mut impl Write) -> Result<usize> {
    let open = engine.cache.open_batches()?;
    lines::adopt(engine, &open)?;
    let mut count = 0;
    while let Some(request) = engine.next_request(Route::Batch, Instant::now())? {
        let line = lines::batch_line(engine.wanted(&request.sent));
        out.write_all(&lines::request_line(&line, CHAT_PATH, &request.body)).map_err(BatchError::File)?;
        engine.cache.add_batch_line(line)?;
        count += 1;
    }
    engine.cache.sync()?;
    Ok(count)
}

/// What files of results added.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// Lines read.
    pub lines: usize,
    /// New replies.
    pub replies: usize,
    /// Lines that had been imported before.
    pub repeated: usize,
    /// Lines with no usable reply.
    pub failed: usize,
    /// Those lines by their reason.
    pub reasons: BTreeMap<String, usize>,
    /// Lines that this cache did not ask for.
    pub unknown: usize,
    /// Lines that are not results, such as a last one that was cut off.
    pub unreadable: usize,
    /// Exported prompts that still lack replies.
    pub missing: usize,
}

/// Stores the replies of a file of results, in any order, and adds to `imported`. Importing a line twice adds nothing.
pub fn import_batch(cache: &mut Cache, results: impl BufRead, imported: &mut Imported) -> Result<()> {
    for line in results.split(b'\n') {
        let line = line.map_err(BatchError::File)?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        imported.lines += 1;
        match serde_json::from_slice::<ResultLine>(&line) {
            Ok(result) if result.method.is_some() => return Err(BatchError::NotResults.into()),
            Ok(result) => import_line(cache, &result, imported)?,
            Err(_) => imported.unreadable += 1,
        }
    }
    imported.missing = count_missing(cache)?;
    Ok(cache.sync()?)
}

fn import_line(cache: &mut Cache, result: &ResultLine, imported: &mut Imported) -> Result<()> {
    let Some(line) = cache.batch_line(&result.custom_id)? else {
        imported.unknown += 1;
        return Ok(());
    };
    match result.outcome(lines::cut_text(&line)) {
        Outcome { usage, result: Ok(completion) } => {
            let new = lines::store(cache, &line, completion, usage)?;
            imported.replies += new;
            imported.repeated += usize::from(new == 0);
        }
        Outcome { result: Err(failure), .. } => {
            let reason = failure.summary();
            let has_room = imported.reasons.len() < MOST_REASONS || imported.reasons.contains_key(&reason);
            imported.failed += 1;
            *imported.reasons.entry(if has_room { reason } else { "other".into() }).or_default() += 1;
        }
    }
    Ok(())
}

fn count_missing(cache: &Cache) -> Result<usize> {
    let mut most_wanted = BTreeMap::new();
    for line in cache.batch_lines()? {
        for wanted in line?.prompts {
            let most = most_wanted.entry(wanted.key).or_default();
            *most = wanted.replies.max(*most);
        }
    }
    let mut missing = 0;
    for (key, count) in most_wanted {
        missing += usize::from(cache.replies(&key)?.len() < count);
    }
    Ok(missing)
}
