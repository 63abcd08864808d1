//! The one reaction to each kind of failure: retry, skip the row, or stop the run.

use std::time::Instant;

use super::{Sent, Session};
use crate::wire::{Failure, Kind};
use crate::{Error, Job, Result};

impl<J: Job> Session<'_, J> {
    pub(super) fn react(&mut self, sent: &Sent, failure: &Failure) -> Result<()> {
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

    /// Whether this is a rerun with only a few rows left, none of which has worked yet. Those are likely the bad ones.
    pub(crate) fn is_on_leftovers(&self) -> bool {
        !self.proven && self.ledger.progress.cache_hits * 4 >= self.ledger.progress.rows * 3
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
