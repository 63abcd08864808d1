//! The default model, and reasoning models that the user says nothing about.

use std::collections::HashSet;

use idkgen_sim::{Overrun, Reasoning, completion};

use crate::support::*;

pub const NO_BREAKPOINT: &str = "[models.\"gpt-6-luna\"]\ncache_breakpoint = false";

#[test]
fn the_default_model_needs_no_adapting_and_the_cost_shown_is_the_bill() {
    for flags in ["", "--batch", "--pack 8"] {
        let sim = sim();
        let place = Place::with_questions(200).with_default(&sim);
        let summary = place.ok(&format!("run in.jsonl -o out {flags}"));
        place.assert_whole(200);
        assert_has(&summary, json!({"notes": [], "requests": sim.paid(), "possibly_billed_usd": 0}));
        assert_within(0.001, &summary["cost_usd"], sim.bill());
        // The examples are written once, and are long enough to be read every other time.
        let [written, read] = ["cache_write_tokens", "cached_tokens"].map(|key| summary[key].as_u64().unwrap());
        assert!(written > 1024 && read == written * (sim.paid() as u64 - 1), "{flags}: {summary}");
    }
}

#[test]
fn without_a_breakpoint_it_costs_four_times_as_much_and_says_so() {
    let sim = sim();
    let place = Place::with_questions(400).with_default(&sim);
    let estimate = place.ok("run in.jsonl -o out --dry-run")["estimate"]["unpacked"].clone();
    let default = place.ok("run in.jsonl -o out")["cost_usd"].as_f64().unwrap();
    assert!(estimate["max_cost_usd_if_cached"].as_f64().is_some_and(|most| default < most && most < default * 3.0));
    place.write("c.toml", NO_BREAKPOINT);
    assert_has(&place.ok("run in.jsonl -o out --config c.toml"), json!({"requests": 0}));
    let plain = place.run("run in.jsonl -o out --config c.toml --cache other").exits(0).says(&["cache_breakpoint"]);
    assert_within(0.001, &plain.summary()["cost_usd"], sim.bill() - default);
    assert!(default * 4.0 <= sim.bill() - default);
}

#[test]
fn misses_spread_the_prefix_over_more_cache_keys() {
    let sim = Sim::start(Settings { cache_key_rpm: Some(15), keep_bodies: true, ..Settings::default() });
    let summary = Place::with_questions(600).with_default(&sim).ok("run in.jsonl -o out --concurrency 2");
    let keys: HashSet<_> = sim.log().iter().map(|seen| seen.body["prompt_cache_key"].to_string()).collect();
    let [written, read] = ["cache_write_tokens", "cached_tokens"].map(|key| summary[key].as_u64().unwrap());
    assert!(keys.len() > 30 && read > written * 5, "{} keys, {written} written and {read} read", keys.len());
}

#[test]
fn what_belongs_to_one_model_does_not_follow_another_name() {
    let sim = sim();
    let place = Place::with_questions(1).with_default(&sim);
    place.write("c.toml", "[models.own]\nbody = { top_k = 5 }");
    assert_has(&place.ok("run in.jsonl -o out --config c.toml --model other"), json!({"cost_usd": null}));
    let body = sim.log()[0].body.clone();
    let keys: Vec<_> = body.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["max_tokens", "messages", "model", "n", "temperature"]);
    assert!(!body.to_string().contains("breakpoint"));
    place.ok("run in.jsonl -o out --config c.toml --model own");
    assert_eq!(sim.log()[1].body["top_k"], 5);
}

#[test]
fn any_reasoning_model_works_untold_and_is_learned_once() {
    let cases = [
        (Overrun::Empty, Some("reasoning_effort"), "`reasoning_effort`", 1),
        (Overrun::Error, Some("reasoning_effort"), "`reasoning_effort`", 1),
        (Overrun::Empty, Some("thinking"), "`thinking`", 2),
        (Overrun::Untagged, Some("chat_template_kwargs"), "`chat_template_kwargs`", 5),
        (Overrun::Error, None, "raised by 4096", 5),
    ];
    each(cases, |(overrun, switch, note, wasted)| {
        let reasoning = Some(Reasoning { tokens: 2000, overrun, switch: switch.map(String::from) });
        let sim = Sim::start(Settings { reasoning, ..Settings::default() });
        let place = Place::new();
        // The second run resumes the first, and must learn it again.
        for (count, requests) in [(30, 30 + wasted), (40, 10 + wasted)] {
            place.write_lines("in.jsonl", &questions(0..count));
            let summary = place.run(&job(&sim, "")).exits(0).says(&[note]).summary();
            assert!(summary["requests"] == requests && summary["notes"].as_array().unwrap().len() == 1, "{summary}");
            place.assert_whole(count);
        }
    });
}

#[test]
fn reasoning_that_the_user_asks_for_is_kept_and_given_room() {
    let sim = sim();
    let place = Place::with_questions(5).with_default(&sim);
    place.write("c.toml", "[body]\nreasoning_effort = \"high\"");
    place.run("run in.jsonl -o out --config c.toml").exits(0).says(&["refuses `temperature`", "raised by 1024"]);
    assert!(sim.log().iter().all(|seen| seen.body["reasoning_effort"] == "high"));
}

#[test]
fn a_gateway_that_refuses_the_default_models_fields_still_works() {
    let sim = sim();
    let place = Place::with_questions(5).with_default(&sim);
    sim.script(|_, seen| {
        let unknown =
            ["prompt_cache_options", "max_completion_tokens"].into_iter().find(|key| seen.body.get(key).is_some());
        Some(unknown.map_or(Action::Answer, |key| Action::error(400, "", &format!("Unknown field {key}"))))
    });
    place.run("run in.jsonl -o out").exits(0).says(&["no cache breakpoint"]);
    assert!(sim.log()[2].body["max_tokens"] == 80 && !sim.log()[2].body.to_string().contains("prompt_cache"));
}

#[test]
fn reasoning_with_no_tags_is_noticed_when_it_starts_late_or_only_some_questions_get_it() {
    type Thinks = fn(usize, u64) -> bool;
    let cases: [Thinks; 2] = [|number, _| number >= 100, |_, key| key % 3 == 0];
    each(cases, |thinks| {
        let (place, sim) = (Place::with_questions(300), sim());
        sim.script(move |number, seen| {
            let cut_off = || Action::raw(200, completion(&vec![("Okay, so".into(), "length"); 2], 1000));
            (thinks(number, seen.key) && seen.body["max_tokens"] == 80).then(cut_off)
        });
        place.run(&job(&sim, "--concurrency 4")).exits(0).says(&["raised by 1024"]);
        assert!(sim.requests() < 370, "{}", sim.requests());
    });
}
