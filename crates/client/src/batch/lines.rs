//! The JSON Lines of a batch, in both directions.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::cache::{Asked, HexKey};
use crate::cost::BATCH_DISCOUNT;
use crate::ledger::Ask;
use crate::session::{Sent, store};
use crate::wire::{Completion, Failure, Kind, Response};
use crate::{Cache, Error, Job, Result, Session};

pub const CHAT_PATH: &str = "/v1/chat/completions";

pub struct RequestLine {
    pub custom_id: String,
    pub bytes: Vec<u8>,
    pub sent: Sent,
}

impl<J: Job> Session<'_, J> {
    /// Writes what the cache lacks as a batch file, and returns the number of lines. The cache records what each
    /// line stands for, so [`import_batch`] needs nothing else.
    pub fn export_batch(&mut self, out: &mut impl Write) -> io::Result<usize> {
        let mut count = 0;
        self.leave_out_open_batches().map_err(io::Error::other)?;
        while let Some(ask) = self.ledger.next(self.pack, std::time::Instant::now()) {
            out.write_all(&self.request_line(ask, CHAT_PATH).map_err(io::Error::other)?.bytes)?;
            count += 1;
        }
        self.cache.flush().map(|()| count).map_err(io::Error::other)
    }

    /// The id follows from what is asked and what is held, so exporting twice gives the same file.
    pub(super) fn request_line(&self, ask: Ask, path: &str) -> Result<RequestLine> {
        let request = self.request(&ask)?;
        let slots = ask.iter().map(|&slot| &self.ledger.slots[slot]);
        let asked = Asked {
            prompts: slots.map(|slot| (HexKey(slot.key), slot.held + slot.missing as usize)).collect(),
            packed: ask.len() > 1,
        };
        // Starting with the key puts these records in the order in which they are written.
        let (key, hash) = (String::from(asked.prompts[0].0), blake3::hash(json!(asked).to_string().as_bytes()));
        let custom_id = format!("idk-{}{}", &key[..8], &hash.to_hex()[..24]);
        self.cache.record_asked(&custom_id, &asked)?;
        let head = format!("{{\"custom_id\":\"{custom_id}\",\"method\":\"POST\",\"url\":\"{path}\",\"body\":");
        let sent = Sent { ask, size: request.size, n: request.n, fields: request.fields, price_share: BATCH_DISCOUNT };
        Ok(RequestLine { custom_id, bytes: [head.as_bytes(), &request.body, b"}\n"].concat(), sent })
    }
}

#[derive(Deserialize)]
pub struct ResultLine<'a> {
    pub custom_id: String,
    #[serde(borrow)]
    response: Option<LineResponse<'a>>,
    #[serde(default)]
    error: Value,
    /// Only a file of requests has this.
    method: Option<String>,
}

#[derive(Deserialize)]
struct LineResponse<'a> {
    status_code: Option<u16>,
    #[serde(borrow)]
    body: Option<&'a RawValue>,
}

impl ResultLine<'_> {
    pub fn outcome(&self, keep_cut_off: bool) -> std::result::Result<Completion, Failure> {
        let status = self.response.as_ref().and_then(|response| response.status_code);
        let response = |status, body| Response { status, headers: Default::default(), body };
        match self.response.as_ref().and_then(|response| response.body) {
            Some(body) => Completion::read(&response(status.unwrap_or(200), body.get().into()), keep_cut_off),
            None if status.is_none() && self.error["code"].as_str().is_some_and(|code| code.starts_with("batch_")) => {
                Err(not_run())
            }
            // vLLM's error is a string, an error, or an error inside another.
            None => Err(Failure::of(&response(
                status.unwrap_or(500),
                json!({"error": self.error.get("error").unwrap_or(&self.error)}).to_string(),
            ))),
        }
    }
}

pub fn not_run() -> Failure {
    Failure::new(Kind::Transient, "the batch expired or was cancelled before this line ran".into())
}

/// What a results file added.
#[derive(Debug, Default, Serialize)]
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

/// Stores the replies of a results file, in any order, and adds to `imported`. Importing a line twice adds nothing.
pub fn import_batch(cache: &Cache, results: impl BufRead, imported: &mut Imported) -> Result<()> {
    for line in results.split(b'\n') {
        let line = line.map_err(|error| Error::Setup(format!("{error}; the lines before were imported")))?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        imported.lines += 1;
        match serde_json::from_slice::<ResultLine>(&line) {
            Ok(line) if line.method.is_some() => {
                return Err(Error::Setup("this is the file of requests; give the file of results".into()));
            }
            Ok(line) => import_line(cache, &line, imported)?,
            Err(_) => imported.unreadable += 1,
        }
    }
    let mut wanted = BTreeMap::new();
    for entry in cache.all_asked() {
        for (key, count) in entry?.1.prompts {
            wanted.entry(key.0).and_modify(|most: &mut usize| *most = count.max(*most)).or_insert(count);
        }
    }
    imported.missing = wanted
        .iter()
        .try_fold(0, |missing, (key, &count)| Ok::<_, Error>(missing + usize::from(cache.get(key)?.len() < count)))?;
    cache.flush()
}

pub fn import_line(cache: &Cache, line: &ResultLine, imported: &mut Imported) -> Result<()> {
    let Some(asked) = cache.asked(&line.custom_id)? else {
        imported.unknown += 1;
        return Ok(());
    };
    match line.outcome(asked.packed) {
        Ok(completion) => {
            let keys: Vec<_> = asked.prompts.iter().map(|(key, _)| key.0).collect();
            let added: usize = store(cache, &keys, asked.packed, completion, Some(&line.custom_id))?
                .iter()
                .map(|(_, added)| added)
                .sum();
            imported.replies += added;
            imported.repeated += usize::from(added == 0);
        }
        Err(failure) => {
            imported.failed += 1;
            let reason = if imported.reasons.len() < 10 || imported.reasons.contains_key(&failure.message) {
                failure.message
            } else {
                "other".into()
            };
            *imported.reasons.entry(reason).or_default() += 1;
        }
    }
    Ok(())
}
