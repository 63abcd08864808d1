//! `/chat/completions`.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract;
use axum::http::{HeaderMap, Response, Uri};
use serde_json::{Value, json};

use crate::state::Shared;
use crate::{Action, Seen, State, billing, completion, model, writer};

/// Each way in which a provider goes wrong for one request, from its number of choices and prompt tokens.
/// Wherever there is text, it holds "FAULT", which must never reach the data.
pub const FAULTS: [fn(usize, u64) -> Action; 9] = [
    |_, _| Action::error(500, "server_error", "FAULT: the server had an error"),
    |_, _| Action::raw(504, "<html><body>FAULT: gateway time-out</body></html>"),
    |_, _| Action::raw(200, json!({"error": {"code": 502, "message": "FAULT: the upstream failed"}})),
    |_, _| Action::raw(200, "\n\n\n"),
    |_, _| Action::Reset,
    |n, prompt| Action::raw(200, completion(&vec![(Value::Null, "stop"); n], prompt)),
    |n, prompt| Action::raw(200, completion(&vec![("I can't tell, FAULT, because the".into(), "length"); n], prompt)),
    |n, prompt| Action::raw(200, completion(&vec![("<think>I can't tell. FAULT".into(), "stop"); n], prompt)),
    |n, prompt| {
        Action::raw(200, completion(&vec![("I can't tell. FAULT".into(), "insufficient_system_resource"); n], prompt))
    },
];

impl State {
    /// Logs the request, and settles it as `Raw`, `Reset` or `Hang`.
    pub(crate) fn decide(&mut self, mut seen: Seen) -> Action {
        let body = &seen.body;
        let n = if self.settings.ignore_n { 1 } else { body["n"].as_u64().unwrap_or(1).min(16) };
        let prompt = writer::prompt_tokens(body, &self.settings);
        let cap = model::token_cap(body).unwrap_or(256);
        seen.key = writer::hash(seen.last_message());
        (seen.at, seen.tokens, seen.in_flight) =
            (self.started.elapsed().as_secs_f64(), prompt + n * cap, self.in_flight);
        let scripted = self.script.as_mut().and_then(|script| script(self.log.len(), &seen));
        let refused = scripted.or_else(|| model::refused_field(&seen.body)).or_else(|| self.refusal(&seen));
        let action = refused.unwrap_or_else(|| match self.random.f64() < self.settings.faults {
            true => FAULTS[self.random.usize(..FAULTS.len())](n as usize, prompt),
            false => Action::Answer,
        });
        let mut action = match action {
            Action::Answer => self.answer(&mut seen, n, None),
            Action::Say(text) => self.answer(&mut seen, n, Some(&text)),
            other => {
                if let Action::Raw { body, .. } = &other {
                    seen.usd = billing::dollars(&serde_json::from_str::<Value>(body).unwrap_or_default()["usage"]);
                }
                other
            }
        };
        if seen.in_batch {
            seen.usd /= 2.0;
        }
        if let Action::Raw { status, headers, .. } = &mut action {
            seen.status = *status;
            let limits = [(self.settings.rpm, "requests"), (self.settings.tpm, "tokens")]
                .into_iter()
                .zip(&self.allowances)
                .filter(|_| self.settings.headers);
            headers.extend(
                limits.filter_map(|((limit, unit), allowance)| Some(allowance.headers(limit?, unit))).flatten(),
            );
        }
        self.log.push(if self.settings.keep_bodies {
            seen
        } else {
            Seen { body: Value::Null, headers: HeaderMap::default(), ..seen }
        });
        action
    }

    fn refusal(&mut self, seen: &Seen) -> Option<Action> {
        let charges = [(self.settings.rpm, 1.0), (self.settings.tpm, seen.tokens as f64)];
        let waits =
            self.allowances.iter_mut().zip(charges).filter_map(|(allowance, (limit, weight))| {
                Some(allowance.wait(&self.settings, limit?, weight, seen.at))
            });
        let wait = waits.fold(0.0, f64::max);
        if !seen.in_batch && (wait > 0.0 || self.random.f64() < self.settings.random_refusals) {
            let refusal = Action::error(429, "rate_limit_exceeded", "Rate limit reached");
            return Some(if self.settings.headers {
                refusal.header("retry-after-ms", (wait * 1e3).ceil())
            } else {
                refusal
            });
        }
        self.allowances.iter_mut().zip(charges).for_each(|(allowance, (_, weight))| allowance.take(weight));
        None
    }

    fn latency(&mut self) -> Duration {
        let normal = (-2.0 * (1.0 - self.random.f64()).ln()).sqrt() * (std::f64::consts::TAU * self.random.f64()).cos();
        Duration::from_secs_f64(self.settings.latency * (self.settings.sigma * normal).exp())
    }
}

/// Counts a request as in flight until it is answered or its client goes away.
struct InFlight(Shared);

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.lock().in_flight -= 1;
    }
}

pub(crate) async fn serve(
    extract::State(shared): extract::State<Shared>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response<Body> {
    let respond = |status: u16| Response::builder().status(status).header("content-type", "application/json");
    let Some(body) = serde_json::from_slice(&body).ok().filter(|_| uri.path().ends_with("/chat/completions")) else {
        return respond(404).body("no such route".into()).unwrap_or_default();
    };
    let (action, latency, slots) = {
        let mut state = shared.lock();
        state.in_flight += 1;
        (
            state.decide(Seen { body, headers, uri: uri.to_string(), ..Seen::default() }),
            state.latency(),
            state.slots.clone(),
        )
    };
    let _in_flight = InFlight(shared);
    match action {
        Action::Raw { status, headers, body } => {
            if status == 200 && !latency.is_zero() {
                let _slot = match &slots {
                    Some(slots) => slots.acquire().await.ok(),
                    None => None,
                };
                tokio::time::sleep(latency).await;
            }
            headers
                .into_iter()
                .fold(respond(status), |response, (name, value)| response.header(name, value))
                .body(body.into())
                .unwrap_or_default()
        }
        Action::Hang => std::future::pending().await,
        _ => {
            let chunks = [Ok(Bytes::from_static(b"{\"choices\": [{\"mess")), Err(std::io::Error::other("reset"))];
            respond(200).body(Body::from_stream(futures_util::stream::iter(chunks))).unwrap_or_default()
        }
    }
}
