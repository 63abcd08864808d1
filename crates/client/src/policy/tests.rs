//! The policy as a table. A row is a failure, what is known when it comes, and the reaction.

use std::time::Duration;

use serde_json::{Value, json};

use super::Change::{Drop, GiveUpOnThinking, HalvePacks, SkipProbe, SmallerWaves};
use super::Reaction::{Adapt, Skip, Split};
use super::*;
use crate::wire::{Dialect, Flaw, Response, Shape};

const RETRY_ROW: Reaction = Reaction::Retry(Retry::Row { at_least: None });
const CONTROL: Reaction = Reaction::Retry(Retry::AfterControl);

fn pause(seconds: f64) -> Reaction {
    Reaction::Retry(Retry::AfterPause(Duration::from_secs_f64(seconds)))
}

fn stop(reason: Stop) -> Reaction {
    Reaction::Stop(reason)
}

fn raw(status: u16, body: impl ToString) -> Failure {
    Failure::of(&Response { status, headers: Default::default(), body: body.to_string() })
}

fn error(status: u16, fields: Value) -> Failure {
    raw(status, json!({"error": fields}))
}

fn coded(status: u16, code: &str) -> Failure {
    error(status, json!({"code": code, "message": "No."}))
}

fn said(status: u16, message: &str) -> Failure {
    error(status, json!({"message": message}))
}

fn flawed(flaw: Flaw) -> Failure {
    Failure::Unusable(flaw)
}

fn unreachable() -> Failure {
    Failure::Unreachable("connection refused".into())
}

#[derive(Clone, Copy)]
struct When {
    phase: Phase,
    on_cut_off: OnCutOff,
    attempt: Attempt<'static>,
}

/// The first failure of a row and of a streak. Past the first phases, the server has taken every field that is sent.
fn when(phase: Phase) -> When {
    let fields = Field::Choices | Field::MaxTokens | Field::Temperature | Field::Seed | Field::Logprobs;
    let mut evidence = Evidence { has_connected: true, ..Evidence::default() };
    if !matches!(phase, Phase::Unproven | Phase::Resuming) {
        (evidence.replies, evidence.overruns.replies, evidence.accepted) = (500, 500, fields);
    }
    let shape = Shape { fields, rows: 1, choices: 2, ..Shape::default() };
    let attempt = Attempt { route: Route::Online, shape, prompt: "What is it?", tries: Tries::default(), evidence };
    When { phase, on_cut_off: OnCutOff::SuspectReasoning, attempt }
}

fn first() -> When {
    when(Phase::Unproven)
}

fn running() -> When {
    when(Phase::Running)
}

impl When {
    fn with(mut self, change: impl FnOnce(&mut Attempt<'static>)) -> Self {
        change(&mut self.attempt);
        self
    }

    fn by(self, route: Route) -> Self {
        self.with(|attempt| attempt.route = route)
    }

    fn packed(self) -> Self {
        self.with(|attempt| attempt.shape.rows = 8)
    }

    fn asking(self, prompt: &'static str) -> Self {
        self.with(|attempt| attempt.prompt = prompt)
    }

    /// The row has failed this often in this way.
    fn tried(self, times: u8, trouble: Trouble) -> Self {
        self.with(|attempt| (0..times).for_each(|_| attempt.tries.count(trouble)))
    }

    /// This many other rows have just failed in this way.
    fn after(self, rows: u8, trouble: Trouble) -> Self {
        self.with(|attempt| {
            (0..rows).for_each(|_| attempt.evidence.streak.tries.count(trouble));
            attempt.evidence.streak.new_rows = rows.into();
        })
    }

    fn lasting(self, seconds: u64) -> Self {
        self.with(|attempt| attempt.evidence.streak.lasted = Duration::from_secs(seconds))
    }

    fn thinking(self, thinking: Thinking, dropped: impl Into<Fields>) -> Self {
        self.with(|attempt| {
            attempt.evidence.accepted = attempt.shape.fields;
            attempt.shape.dialect = Dialect { dropped: dropped.into(), thinking };
            attempt.shape.fields.extend(attempt.shape.dialect.off_switch());
        })
    }
}

#[track_caller]
fn check(table: impl IntoIterator<Item = (Failure, When, Reaction)>) {
    let wrong = table.into_iter().enumerate().filter_map(|(row, (failure, when, expected))| {
        let policy = Policy { patience: Duration::from_secs(120), paid_attempts: 4, on_cut_off: when.on_cut_off };
        let found = policy.decide(&failure, when.phase, &when.attempt).reaction;
        (found != expected).then(|| format!("row {row}, {failure}, {:?}: {found:?} and not {expected:?}", when.phase))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_wrong_key_model_or_url() {
    check([
        (coded(401, "invalid_api_key"), running(), stop(Stop::BadKey)),
        (said(400, "API key not valid"), first(), stop(Stop::BadKey)),
        (said(403, "No permission"), first(), stop(Stop::BadKey)),
        (said(403, "No permission"), running(), RETRY_ROW),
        (coded(404, "model_not_found"), first(), stop(Stop::BadModel)),
        (raw(404, "<html>Not found</html>"), when(Phase::Resuming), stop(Stop::BadUrl)),
        (raw(404, "<html>Not found</html>"), running(), RETRY_ROW),
        (raw(302, ""), first(), stop(Stop::BadUrl)),
        (Failure::Certificate("unknown issuer".into()), first(), stop(Stop::Certificate)),
        (Failure::Handshake("corrupt message".into()), first(), stop(Stop::BadUrl)),
    ]);
}

#[test]
fn spending_caps_and_throttles() {
    let quota = || coded(429, "insufficient_quota");
    let openrouter_budget = json!({"message": "Wait", "metadata": {"limit_source": "openrouter_in_flight_budget"}});
    let gemini =
        |id| raw(429, json!([{"error": {"message": "You exceeded your current quota", "details": [{"quotaId": id}]}}]));
    check([
        (coded(429, "project_spend_limit_exceeded"), running(), stop(Stop::NoCredit)),
        (said(402, "Insufficient Balance"), running(), stop(Stop::NoCredit)),
        (said(400, "Your credit balance is too low"), first(), stop(Stop::NoCredit)),
        (said(400, "You have reached your specified API usage limits."), running(), stop(Stop::NoCredit)),
        (coded(400, "blocked_api_access"), running(), stop(Stop::NoCredit)),
        (said(403, "Key limit exceeded (total limit)."), running(), stop(Stop::NoCredit)),
        (coded(400, "Arrearage"), first(), stop(Stop::NoCredit)),
        (error(402, openrouter_budget), running(), RETRY_ROW),
        // Alibaba's throttle passes, and OpenAI's empty account does not.
        (quota(), running(), RETRY_ROW),
        (quota(), first(), pause(0.5)),
        (quota(), running().after(2, Trouble::Throttled), pause(0.5)),
        (quota(), when(Phase::Failing).lasting(10), pause(20.0)),
        (quota(), when(Phase::Failing).lasting(40), pause(22.0)),
        (quota(), when(Phase::Failing).lasting(62), stop(Stop::NoCredit)),
        (quota(), running().by(Route::Batch), stop(Stop::NoCredit)),
        (gemini("RequestsPerMinute"), running(), RETRY_ROW),
        (gemini("RequestsPerDayPerProject"), running(), stop(Stop::DailyCap)),
        (said(429, "Limit on requests per day (RPD). Try again in 8.64s"), running(), stop(Stop::DailyCap)),
        (said(429, "Please retry after 86400 seconds."), running(), stop(Stop::DailyCap)),
        (said(429, "Try again in 7s"), first(), pause(7.0)),
        (coded(429, "slow_down"), running().tried(38, Trouble::Throttled), RETRY_ROW),
        (coded(429, "slow_down"), running().tried(39, Trouble::Throttled), Skip),
        (coded(429, "slow_down"), running().lasting(241), stop(Stop::Throttled)),
    ]);
}

#[test]
fn a_refused_field() {
    let weather = "What is the temperature outside?";
    let echo = || said(400, "Cannot process the input 'What is the temperature outside?'");
    let by_param = || error(400, json!({"message": "Unsupported value", "param": "temperature"}));
    let marked = first().with(|attempt| attempt.shape.fields |= Field::PromptCache);
    let schema = first().packed().with(|attempt| attempt.shape.fields |= Field::JsonSchema);
    check([
        (said(400, "n must be 1 when using greedy sampling"), first(), Adapt(Drop(Field::Choices))),
        (said(500, "Only one completion choice is allowed"), running(), Adapt(Drop(Field::Choices))),
        (said(400, "Unknown name \"seed\""), first(), Adapt(Drop(Field::Seed))),
        (said(403, "You are not allowed to request logprobs from this model"), first(), Adapt(Drop(Field::Logprobs))),
        (said(400, "Use 'max_completion_tokens', not 'max_tokens'"), first(), Adapt(Drop(Field::MaxTokens))),
        (said(400, "Unknown: messages[3].content[0].prompt_cache_breakpoint"), marked, Adapt(Drop(Field::PromptCache))),
        (
            said(404, "No endpoints found that can handle the requested parameters"),
            schema,
            Adapt(Drop(Field::JsonSchema)),
        ),
        (by_param(), running().asking(weather), Adapt(Drop(Field::Temperature))),
        // A word is no evidence if the question has it, or if the field has worked.
        (echo(), first().asking(weather), RETRY_ROW),
        (said(400, "Bad temperature"), running(), RETRY_ROW),
        (said(400, "Bad temperature"), when(Phase::Failing), Adapt(Drop(Field::Temperature))),
        (said(400, "Cannot process 'Is it flagged?'"), running().asking("Is it flagged?"), RETRY_ROW),
    ]);
}

#[test]
fn reasoning_that_uses_up_the_cap() {
    let (overrun, cut_off) = (|| flawed(Flaw::Thinking), || flawed(Flaw::CutOff));
    let (off, none) = (Thinking::Off, Fields::empty());
    let most_room = first().thinking(Thinking::Room(Thinking::MOST_ROOM), none);
    let common = running().with(|attempt| attempt.evidence.overruns.count = 50);
    check([
        (overrun(), first(), Adapt(Change::Thinking(off))),
        (
            said(400, "max_tokens or model output limit was reached"),
            when(Phase::Resuming),
            Adapt(Change::Thinking(off)),
        ),
        (overrun(), first().thinking(off, none), Adapt(Drop(Field::NoEffort))),
        (said(400, "No idea what you mean"), first().thinking(off, none), Adapt(Drop(Field::NoEffort))),
        (overrun(), first().thinking(off, Field::NoEffort), Adapt(Drop(Field::ThinkingDisabled))),
        (overrun(), first().thinking(off, Field::OFF_SWITCHES), Adapt(Change::Thinking(Thinking::Room(4096)))),
        (
            coded(400, "context_length_exceeded"),
            running().thinking(Thinking::Room(4096), none),
            Adapt(GiveUpOnThinking),
        ),
        (overrun(), most_room, Adapt(GiveUpOnThinking)),
        (overrun(), first().with(|attempt| attempt.evidence.overruns.are_incurable = true), RETRY_ROW),
        (overrun(), running(), RETRY_ROW),
        (overrun(), common, Adapt(Change::Thinking(off))),
        // Reasoning with no tags.
        (cut_off(), first(), RETRY_ROW),
        (cut_off(), first().after(2, Trouble::CutOff), Adapt(Change::Thinking(off))),
        (cut_off(), When { on_cut_off: OnCutOff::AskAgain, ..first().after(2, Trouble::CutOff) }, RETRY_ROW),
        (cut_off(), running().after(2, Trouble::CutOff), RETRY_ROW),
        (cut_off(), running().after(5, Trouble::CutOff), Adapt(Change::Thinking(off))),
        (cut_off(), common, RETRY_ROW),
        (cut_off(), common.with(|attempt| attempt.evidence.overruns.replies = 100), Adapt(Change::Thinking(off))),
    ]);
}

#[test]
fn one_rows_fault() {
    let empty = || flawed(Flaw::NoText);
    let timeout = || Failure::TimedOut(Duration::from_secs(1));
    let too_large = || said(429, "Request too large for m: Limit 30000, Requested 30601");
    check([
        (coded(400, "content_filter"), running(), Skip),
        (said(403, "The input was flagged by moderation"), first(), Skip),
        (flawed(Flaw::Filtered), running().packed(), Split),
        (too_large(), running(), Skip),
        (too_large(), running().packed(), Split),
        (too_large(), first().packed(), Adapt(HalvePacks)),
        (too_large(), first(), Adapt(Drop(Field::Choices))),
        (coded(400, "odd"), running(), RETRY_ROW),
        (coded(400, "odd"), running().tried(1, Trouble::Refused), Skip),
        (raw(504, "<html>"), running().tried(10, Trouble::Broken), RETRY_ROW),
        (raw(504, "<html>"), running().tried(11, Trouble::Broken), Skip),
        (
            said(503, "Try again in 24h"),
            running(),
            Reaction::Retry(Retry::Row { at_least: Some(Duration::from_secs(120)) }),
        ),
        (timeout(), running().packed(), RETRY_ROW),
        (timeout(), running().packed().tried(1, Trouble::TimedOut), Split),
        (empty(), running().tried(2, Trouble::Unusable), RETRY_ROW),
        (empty(), running().tried(3, Trouble::Unusable), Skip),
        (
            empty(),
            running().tried(3, Trouble::Unusable).with(|attempt| attempt.evidence.rows_recover = true),
            RETRY_ROW,
        ),
    ]);
}

#[test]
fn every_rows_fault() {
    let (odd, empty, down) = (|| coded(400, "odd"), || flawed(Flaw::NoText), || raw(502, "down"));
    let (failing, control) = (when(Phase::Failing).after(10, Trouble::Broken), when(Phase::Control));
    let leftovers = |trouble| when(Phase::Leftovers).with(|attempt| attempt.evidence.rows_own.count(trouble));
    let never_connected = first().with(|attempt| attempt.evidence.has_connected = false);
    check([
        (odd(), first().after(2, Trouble::Refused), stop(Stop::Settings)),
        (odd(), running().after(8, Trouble::Refused), RETRY_ROW),
        (odd(), running().after(9, Trouble::Refused), pause(0.5)),
        (odd(), failing.lasting(8), CONTROL),
        (odd(), control, stop(Stop::Account)),
        (odd(), control.with(|attempt| attempt.evidence.replies = 0), stop(Stop::Settings)),
        (odd(), leftovers(Trouble::Refused), Skip),
        (down(), leftovers(Trouble::Refused), RETRY_ROW),
        (coded(400, "content_filter"), when(Phase::Failing).after(1, Trouble::Unreachable), Skip),
        (empty(), first().after(3, Trouble::Unusable), stop(Stop::Unusable)),
        (empty(), when(Phase::Resuming).after(9, Trouble::Unusable), CONTROL),
        (flawed(Flaw::CutOff), control, stop(Stop::CutOff)),
        (empty(), leftovers(Trouble::Unusable), Skip),
        (coded(400, "content_filter"), first().after(9, Trouble::Filtered), stop(Stop::Filtered)),
        (coded(400, "content_filter"), running().after(9, Trouble::Filtered), CONTROL),
        (down(), running().after(9, Trouble::Broken), pause(0.2)),
        (down(), running().after(9, Trouble::Broken).tried(1, Trouble::Broken), RETRY_ROW),
        (down(), failing.lasting(60), pause(4.0)),
        (down(), failing.lasting(120), CONTROL),
        (down(), control.lasting(120), stop(Stop::Down)),
        (coded(404, "model_not_found"), control.lasting(120), stop(Stop::BadModel)),
        (Failure::TimedOut(Duration::ZERO), control.lasting(120), stop(Stop::TimedOut)),
        (unreachable(), running(), pause(0.2)),
        (said(503, "Loading model"), first().lasting(60), pause(4.0)),
        (unreachable(), failing.lasting(120), stop(Stop::Down)),
        (unreachable(), never_connected.lasting(15), stop(Stop::NeverReached)),
    ]);
}

#[test]
fn batches() {
    let (probe, line, call) = (first().by(Route::Probe), running().by(Route::Batch), running().by(Route::BatchApi));
    let beside_good_lines = line.with(|attempt| attempt.evidence.batch_has_replies = true);
    let queue_full = || coded(400, "token_limit_exceeded");
    check([
        (coded(400, "OperationNotSupported"), probe, Adapt(SkipProbe)),
        (coded(401, "invalid_api_key"), probe, stop(Stop::BadKey)),
        (coded(429, "slow_down"), probe, pause(0.2)),
        (coded(429, "slow_down"), probe.after(2, Trouble::Throttled), Adapt(SkipProbe)),
        (coded(400, "content_filter"), beside_good_lines.after(50, Trouble::Filtered), Skip),
        (flawed(Flaw::NoText), line.after(9, Trouble::Unusable), CONTROL),
        (Failure::NotRun, line.after(50, Trouble::Broken).lasting(9999), RETRY_ROW),
        (raw(500, ""), call, pause(0.2)),
        (raw(500, ""), call.lasting(120), stop(Stop::Down)),
        (coded(400, "invalid_request"), call, stop(Stop::BatchRefused)),
        (coded(400, "billing_hard_limit_reached"), call, stop(Stop::NoCredit)),
        (queue_full(), call, Adapt(SmallerWaves)),
        (queue_full(), call.tried(12, Trouble::QueueFull), stop(Stop::QueueFull)),
    ]);
}

#[test]
fn what_may_have_been_billed() {
    let is_billed = |failure: Failure| may_be_billed(&failure, Trouble::of(&failure, ""));
    let billed = [
        Failure::TimedOut(Duration::ZERO),
        raw(504, "<html>"),
        raw(200, "\n\n"),
        error(200, json!({"code": 502, "message": "The upstream failed"})),
        said(400, "max_tokens or model output limit was reached"),
    ];
    assert!(billed.into_iter().all(is_billed));
    assert!(
        ![unreachable(), raw(500, ""), raw(429, ""), coded(400, "odd"), Failure::NotRun].into_iter().any(is_billed)
    );
}
