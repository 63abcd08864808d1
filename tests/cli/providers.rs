//! Each way in which providers differ or fail, and the one right reaction to it.

use std::io::{Read, Write};

use crate::support::*;

fn error(status: u16, body: Value) -> Action {
    Action::raw(status, json!({"error": body}))
}

#[test]
fn a_refused_field_is_learned_once_and_reported() {
    type Case = (&'static str, fn() -> Action);
    let cases: [Case; 10] = [
        ("n", || error(400, json!({"message": "n must be 1 when using greedy sampling"}))),
        ("n", || error(500, json!({"code": 500, "message": "Only one completion choice is allowed"}))),
        ("n", || error(400, json!({"code": 400, "message": "n_cmpl cannot be greater than the number of slots"}))),
        ("n", || error(422, json!({"message": "Invalid n value (currently only n = 1 is supported)"}))),
        ("n", || {
            Action::raw(
                400,
                json!([{"error": {"code": 400, "message": "Multiple candidates is not enabled for this model"}}]),
            )
        }),
        ("seed", || {
            Action::raw(400, json!([{"error": {"message": "Invalid JSON payload received. Unknown name \"seed\""}}]))
        }),
        ("max_tokens", || {
            error(
                400,
                json!({"message": "Unsupported parameter", "param": "max_tokens", "code": "unsupported_parameter"}),
            )
        }),
        ("temperature", || {
            error(
                400,
                json!({"message": "Only the default is supported", "param": "temperature", "code": "unsupported_value"}),
            )
        }),
        ("temperature", || error(400, json!({"message": "`temperature` and `top_p` cannot both be specified"}))),
        ("top_p", || error(400, json!({"message": "`top_p` is deprecated for this model"}))),
    ];
    each(cases, |(field, refusal)| {
        let (place, sim) = (Place::with_questions(6), sim());
        place.write("c.toml", "[sampling]\nseed = 1\ntop_p = 0.9");
        sim.script(move |_, seen| seen.body.get(field).map(|_| refusal()));
        let summary =
            place.run(&job(&sim, "--config c.toml")).exits(0).says(&[&format!("refuses `{field}`")]).summary();
        place.assert_whole(6);
        assert!(sim.requests() == sim.paid() + 1 && summary["notes"][0].as_str().unwrap().contains(field));
        assert!(field != "max_tokens" || sim.log()[1].body["max_completion_tokens"] == 80);
    });
}

#[test]
fn an_ignored_n_is_topped_up() {
    let (place, sim) =
        (Place::with_questions(6), Sim::start(Settings { ignore_n: true, keep_bodies: true, ..Settings::default() }));
    assert_has(&place.ok(&job(&sim, "")), json!({"requests": 12}));
    place.assert_whole(6);
    assert_eq!(sim.log().iter().filter(|seen| seen.body["n"] == 2).count(), 1);
}

#[test]
fn passing_trouble_is_retried() {
    let cases: [fn() -> Action; 11] = [
        || Action::error(429, "rate_limit_exceeded", "Rate limit reached for tokens per min (TPM)"),
        || Action::error(429, "slow_down", "Slow down"),
        || {
            Action::raw(
                429,
                json!([{"error": {"code": 429, "message": "You exceeded your current quota", "details": [{"quotaId": "RequestsPerMinute"}, {"retryDelay": "0.1s"}]}}]),
            )
        },
        || Action::error(503, "server_is_overloaded", "Overloaded"),
        || Action::error(529, "overloaded_error", "Overloaded"),
        || Action::error(408, "timeout", "Timed out"),
        || {
            error(
                402,
                json!({"code": 402, "message": "Wait", "metadata": {"limit_source": "openrouter_in_flight_budget"}}),
            )
        },
        || error(503, json!({"code": 503, "message": "Loading model"})),
        || Action::raw(200, json!({"choices": []})),
        || Action::raw(200, " ".repeat(17 << 20)),
        || Action::Hang,
    ];
    let (place, sim) = (Place::with_questions(30), sim());
    sim.script(move |number, _| cases.get(number / 2).filter(|_| number % 2 == 0).map(|case| case()));
    place.ok(&job(&sim, "--timeout 3"));
    place.assert_whole(30);
}

#[test]
fn retry_after_is_waited_out() {
    let (place, sim) = (Place::with_questions(3), sim());
    sim.script(|number, _| (number == 0).then(|| Action::raw(429, "busy").header("retry-after", 1)));
    place.ok(&job(&sim, ""));
    assert!(sim.log()[1].at - sim.log()[0].at >= 1.0);
}

#[test]
fn a_wrong_key_model_or_url_stops_within_three_requests() {
    type Case = (&'static str, fn() -> Action);
    let cases: [Case; 6] = [
        ("API key", || Action::error(401, "invalid_api_key", "Incorrect key")),
        ("API key", || Action::error(403, "forbidden", "No permission")),
        ("--model", || Action::error(404, "model_not_found", "No such thing")),
        ("--model", || {
            Action::raw(404, json!({"object": "error", "message": "The model `m` does not exist.", "code": 404}))
        }),
        ("--base-url", || Action::raw(404, "<html>Not found</html>")),
        ("settings", || Action::error(400, "bad", "Something that no client knows")),
    ];
    each(cases, |(hint, refusal)| {
        let (place, sim) = (Place::with_questions(50), sim());
        sim.script(move |_, _| Some(refusal()));
        place.run(&job(&sim, "")).exits(1).says(&[hint]);
        assert!(sim.requests() <= 3 && !place.path("out/answers.jsonl").exists());
    });
}

#[test]
fn no_credit_or_a_daily_cap_stops_at_once_and_keeps_what_was_paid() {
    type Case = (&'static str, fn() -> Action);
    let cases: [Case; 9] = [
        ("spending cap", || Action::error(400, "blocked_api_access", "Blocked")),
        ("spending cap", || error(403, json!({"code": 403, "message": "Key limit exceeded"}))),
        ("credit", || Action::error(429, "project_spend_limit_exceeded", "Limit")),
        ("credit", || error(402, json!({"message": "Insufficient Balance"}))),
        ("credit", || error(400, json!({"message": "Your credit balance is too low"}))),
        ("daily", || Action::error(429, "rate_limit_exceeded", "Limit on tokens per day (TPD)")),
        ("daily", || error(429, json!({"code": 429, "message": "Rate limit exceeded: free-models-per-day"}))),
        ("daily", || {
            Action::raw(
                429,
                json!([{"error": {"message": "Quota", "details": [{"quotaId": "RequestsPerDayPerProject"}]}}]),
            )
        }),
        ("1440 minutes", || error(429, json!({"code": "429", "message": "Please retry after 86400 seconds."}))),
    ];
    each(cases, |(hint, refusal)| {
        let (place, sim) = (Place::with_questions(30), sim());
        sim.script(move |number, _| (number >= 5).then(refusal));
        place.run(&job(&sim, "--concurrency 2")).exits(3).says(&[hint]);
        assert!(sim.requests() <= 8);
        sim.script(|_, _| None);
        assert_has(&place.ok(&job(&sim, "")), json!({"cache_hits": 5}));
    });
}

#[test]
fn a_filtered_or_oversized_question_is_listed_and_not_retried() {
    let cases: [fn() -> Action; 8] = [
        || {
            error(
                400,
                json!({"code": "content_filter", "type": null, "message": "Filtered", "innererror": {"code": "ResponsibleAIPolicyViolation"}}),
            )
        },
        || error(403, json!({"code": 403, "message": "The input was flagged by moderation"})),
        || Action::error(429, "rate_limit_exceeded", "Request too large for m: Limit 30000, Requested 30601"),
        || Action::raw(413, "<html>Too large</html>"),
        || {
            error(
                400,
                json!({"code": 400, "type": "exceed_context_size_error", "message": "request exceeds the available context size"}),
            )
        },
        || Action::error(400, "context_length_exceeded", "The maximum context length is 4096; reduce max_tokens"),
        || Action::raw(200, json!({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})),
        || Action::raw(200, json!({"choices": [{"message": {"content": null, "refusal": "I can't help with that."}}]})),
    ];
    let (place, sim) = (Place::with_questions(12), sim());
    sim.script(move |number, _| cases.get(number.wrapping_sub(1)).map(|case| case()));
    assert_has(&place.run(&job(&sim, "")).exits(3).summary(), json!({"failed": 8, "requests": 12, "responses": 8}));
}

#[test]
fn one_fault_in_five_loses_nothing_and_poisons_nothing() {
    let (place, sim) = (Place::with_questions(400), Sim::start(Settings { faults: 0.2, ..Settings::default() }));
    place.ok(&job(&sim, ""));
    place.assert_whole(400);
    place.ok("cache export -o all.jsonl");
    assert!(sim.paid() == 400 && sim.requests() > 450 && !place.read("all.jsonl").contains("FAULT"));
}

#[test]
fn odd_but_whole_replies_are_used() {
    let (place, sim) = (Place::with_questions(1), sim());
    let choices = json!([
        {"message": {"content": "It may be toys.</think>\nI can't tell.", "reasoning_content": "toys"}, "finish_reason": "eos"},
        {"message": {"content": [{"type": "text", "text": "<think>Toys?</think>\"I don't know.\""}]}, "finish_reason": null},
    ]);
    sim.script(move |_, _| {
        Some(Action::raw(
            200,
            format!("\n\n{}", json!({"choices": choices, "service_tier": "on_demand", "usage": {"prompt_tokens": 90}})),
        ))
    });
    place.run(&job(&sim, "")).exits(0).says(&["context size"]);
    assert_eq!(place.lines("out/answers.jsonl")[0]["responses"], json!(["I can't tell.", "I don't know."]));
}

#[test]
fn a_restart_is_waited_for_and_an_absence_ends_the_run() {
    let settings = Settings { latency: 0.05, ..Settings::default() };
    let (place, sim) = (Place::with_questions(60), Sim::start(settings.clone()));
    let (port, command) = (sim.port, job(&sim, "--concurrency 2"));
    let running = place.spawn(&command);
    wait_until("some are done", || sim.requests() > 5);
    drop(sim);
    std::thread::sleep(std::time::Duration::from_secs(1));
    let sim = Sim::start_on(port, settings);
    running.wait().exits(0).says(&["answering again"]);
    place.assert_whole(60);

    place.write("c.toml", "[limits]\npatience = 1");
    sim.script(|number, _| (number > 0).then(|| Action::raw(502, "down")));
    place.run(&format!("{command} --cache other --config c.toml")).exits(1).says(&["has not answered", "patience"]);
    place
        .run("run in.jsonl -o out --base-url http://127.0.0.1:1/v1 --model other --config c.toml")
        .exits(1)
        .says(&["cannot reach"]);
}

#[test]
fn a_throttle_in_the_words_of_an_empty_account_is_told_apart_by_waiting() {
    let (place, sim) = (Place::with_questions(60), sim());
    let no_quota = || Action::error(429, "insufficient_quota", "You exceeded your current quota");
    let mut began = None;
    sim.script(move |number, seen| (number >= 20 && seen.at < *began.get_or_insert(seen.at) + 2.0).then(no_quota));
    place.ok(&job(&sim, "--concurrency 2"));
    place.assert_whole(60);
    assert!(sim.requests() < 72, "{}", sim.requests());

    place.write("c.toml", "[limits]\npatience = 2");
    sim.script(move |_, _| Some(no_quota()));
    place.run(&job(&sim, "--cache other --config c.toml")).exits(3).says(&["credit"]);
}

#[test]
fn an_untrusted_certificate_names_the_variable_that_mends_it() {
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(certified.signing_key.serialize_der());
    let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = std::sync::Arc::new(tls.with_single_cert(vec![certified.cert.der().clone()], key.into()).unwrap());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let command = format!("run in.jsonl -o out --model m --base-url https://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().take(2) {
            let mut stream =
                rustls::StreamOwned::new(rustls::ServerConnection::new(tls.clone()).unwrap(), socket.unwrap());
            let _ =
                stream.read(&mut [0; 64]).and_then(|_| stream.write(b"HTTP/1.1 401 No\r\ncontent-length: 0\r\n\r\n"));
            let _ = std::io::copy(&mut stream, &mut std::io::sink());
        }
    });
    let mut place = Place::with_questions(1);
    place.write("other.pem", rcgen::generate_simple_self_signed(["other".into()]).unwrap().cert.pem());
    place.write("own.pem", certified.cert.pem());
    for (file, cause) in [("other.pem", "SSL_CERT_FILE"), ("own.pem", "API key")] {
        place.env.push(("SSL_CERT_FILE", file.into()));
        place.run(&command).exits(1).says(&[cause]);
    }
    let plain = sim();
    place.run(&job(&plain, "").replace("http:", "https:")).exits(1).says(&["--base-url"]);
}
