//! Telling a server that fails every row from rows that always fail.

use idkgen_sim::completion;

use crate::support::*;

fn cut_off() -> Action {
    Action::raw(200, completion(&[("I can't".into(), "length")], 1000))
}

/// 130 rows are cached, and 200 are not.
fn resumed(sim: &Sim) -> Place {
    let place = Place::with_questions(130);
    place.ok(&job(sim, ""));
    place.write_lines("in.jsonl", &questions(0..330));
    place.write("c.toml", "[limits]\npatience = 2");
    place
}

#[test]
fn a_dead_end_stops_early_resumed_or_not() {
    type Case = (&'static str, fn() -> Action, u64);
    let cases: [Case; 6] = [
        ("--max-tokens", cut_off, 20),
        ("reasoning", || Action::raw(200, completion(&[(Value::Null, "length")], 1000)), 20),
        ("unusable", || Action::raw(200, completion(&[(Value::Null, "stop")], 1000)), 12),
        ("content filter", || Action::error(400, "content_filter", "No"), 12),
        ("too large", || Action::error(400, "context_length_exceeded", "No"), 25),
        ("rejected", || Action::Say("I'm sorry, but I can't help with that request.".into()), 60),
    ];
    each(cases, |(cause, fault, most_requests)| {
        let sim = sim();
        let place = resumed(&sim);
        let before = place.read("out/answers.jsonl");
        sim.script(move |_, _| Some(fault()));
        for cache in [".idkgen-cache", "fresh"] {
            let ran = place.run(&job(&sim, &format!("--cache {cache} --concurrency 4"))).exits(1).says(&[cause]);
            assert!(ran.summary()["requests"].as_u64() <= Some(most_requests), "{ran:?}");
        }
        assert_eq!(place.read("out/answers.jsonl"), before);
    });
}

#[test]
fn rows_that_always_fail_never_keep_the_rest_from_being_written() {
    let cases: [fn() -> Action; 4] = [
        cut_off,
        || Action::error(500, "", "Broken"),
        || Action::raw(403, "<html>Blocked</html>"),
        || Action::error(400, "content_filter", "No"),
    ];
    each(cases, |fault| {
        let sim = sim();
        let place = resumed(&sim);
        let good: Vec<_> = sim.log().iter().map(|seen| seen.key).collect();
        sim.script(move |_, seen| (!good.contains(&seen.key)).then(fault));
        let summary = place.run(&job(&sim, "--config c.toml")).exits(3).summary();
        assert_has(&summary, json!({"responses": 260, "failed": 200}));
        assert!(sim.paid() == 131 && summary["requests"].as_u64() < Some(250), "{summary}");
    });
}

#[test]
fn one_unknown_error_on_every_row_after_many_successes_is_the_accounts() {
    let (place, sim) = (Place::with_questions(300), sim());
    place.write("c.toml", "[limits]\npatience = 2");
    sim.script(|number, _| (number >= 100).then(|| Action::error(400, "odd", "Words that no client knows")));
    let stopped =
        place.run(&job(&sim, "--config c.toml --concurrency 4")).exits(3).says(&["account", "no client knows"]);
    assert!(stopped.summary()["failed"] == 0 && sim.requests() < 125 && !place.path("out/answers.jsonl").exists());

    // The same error for a moment is a throttle.
    let mut began = None;
    sim.script(move |number, seen| {
        (number >= 200 && seen.at < *began.get_or_insert(seen.at) + 1.0).then(|| Action::error(400, "odd", "Words"))
    });
    place.ok(&job(&sim, "--concurrency 4"));
    place.assert_whole(300);
    assert_eq!(sim.paid(), 300);
}

#[test]
fn one_sentence_for_everything_never_reaches_the_data() {
    const CANNED: &str = "I'm not able to tell you that.";
    let (place, sim) = (Place::with_questions(500), sim());
    sim.script(|number, _| (number >= 100 && number % 20 > 0).then(|| Action::Say(CANNED.into())));
    for most_requests in [200, 300] {
        let stopped = place.run(&job(&sim, "--concurrency 4")).exits(1).says(&["same reply", CANNED]);
        assert!(stopped.summary()["done"].as_u64() < Some(110) && sim.requests() < most_requests, "{stopped:?}");
    }
    place.ok("cache export -o all.jsonl");
    place.ok("cache import all.jsonl --cache restored");
    sim.script(|_, _| None);
    assert!(place.ok(&job(&sim, "--cache restored"))["cache_hits"].as_u64() >= Some(100));
    place.assert_whole(500);

    place.ok("init");
    place.write("prompts/calibrated/set.toml", "[checks]\noff = [\"same_for_all\"]");
    assert!(place.ok(&job(&sim, "--prompts prompts/calibrated --dry-run"))["cache_hits"].as_u64() >= Some(120));
}

#[test]
fn a_greedy_server_is_noticed_once() {
    for ignore_n in [false, true] {
        let (place, sim) =
            (Place::with_questions(300), Sim::start(Settings { greedy: true, ignore_n, ..Settings::default() }));
        let ran = place.run(&job(&sim, "--concurrency 2")).exits(0);
        assert!(ran.err.matches("is greedy").count() == 1 && sim.requests() < 340, "{}", sim.requests());
        assert_has(&ran.summary(), json!({"responses": 600, "identical_answers": 300}));
        assert_has(&place.ok(&job(&sim, "")), json!({"requests": 0}));
    }
}
