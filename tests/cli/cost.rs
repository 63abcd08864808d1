use idkgen_sim::{Overrun, Reasoning};

use crate::support::*;

const PRICES: &str = "[prices.m]\ninput = 1.0\noutput = 2.0";

#[test]
fn a_dry_run_sends_and_leaves_nothing_and_is_about_right() {
    let (place, sim) = (Place::with_questions(32), sim());
    let plain = place.run(&job(&sim, "--dry-run")).exits(0).says(&["[system]", "What is in box zk?"]).summary();
    assert_has(
        &plain,
        json!({"estimate/unpacked/requests": 32, "estimate/packed/requests": 2, "estimate/unpacked/max_cost_usd": null}),
    );
    assert!(sim.requests() == 0 && !place.path("out").exists() && !place.path(".idkgen-cache").exists());

    place.write("c.toml", PRICES);
    assert_has(&place.ok(&job(&sim, "--dry-run --config c.toml --rpm 16")), json!({"estimate/unpacked/seconds": 120}));
    let spent = place.ok(&job(&sim, "--config c.toml"));
    let [prompt, completion, cost] =
        ["prompt_tokens", "completion_tokens", "cost_usd"].map(|key| spent[key].as_f64().unwrap());
    assert!((cost - (prompt + 2.0 * completion) / 1e6).abs() < 1e-9);
    assert!((plain["estimate"]["unpacked"]["prompt_tokens"].as_f64().unwrap() / prompt - 1.0).abs() < 0.15);
    assert_has(&place.ok(&job(&sim, "--dry-run")), json!({"cache_hits": 32, "estimate/unpacked/requests": 0}));
}

#[test]
fn max_cost_is_never_passed_and_the_run_goes_on_later() {
    for batch in ["", "--batch"] {
        let (place, sim) = (Place::with_questions(80), Sim::start(Settings { latency: 0.02, ..Settings::default() }));
        place.run(&job(&sim, "--max-cost 1")).exits(1).says(&["prices"]);
        place.write("c.toml", PRICES);
        let stopped = place
            .run(&job(&sim, &format!("--config c.toml --max-cost 0.02 {batch}")))
            .exits(3)
            .says(&["--max-cost"])
            .summary();
        assert!(
            (0.015..=0.02).contains(&stopped["cost_usd"].as_f64().unwrap())
                && !place.path("out/answers.jsonl").exists(),
            "{stopped}"
        );
        place.ok(&job(&sim, batch));
        assert_eq!(sim.paid(), 80);
    }
}

/// The simulator's own.
const LUNA_PRICES: &str = "[prices.m]\ninput = 0.10\noutput = 0.50";

#[test]
fn max_cost_holds_when_the_cap_does_not() {
    for refuses_cap in [false, true] {
        let overrun = if refuses_cap { Overrun::Empty } else { Overrun::Uncapped };
        let reasoning = Some(Reasoning { tokens: 1500, overrun, switch: None });
        let (place, sim) =
            (Place::with_questions(400), Sim::start(Settings { reasoning, latency: 0.05, ..Settings::default() }));
        sim.script(move |_, seen| {
            let cap = ["max_tokens", "max_completion_tokens"].into_iter().find(|key| seen.body.get(key).is_some());
            cap.filter(|_| refuses_cap).map(|key| Action::error(400, "", &format!("Unknown field {key}")))
        });
        place.write("c.toml", LUNA_PRICES);
        let stopped = place.run(&job(&sim, "--config c.toml --max-cost 0.1")).exits(3).summary();
        assert!((0.09..=0.1).contains(&sim.bill()), "{}", sim.bill());
        assert_within(0.001, &stopped["cost_usd"], sim.bill());
    }
}

#[test]
fn a_timeout_or_a_504_counts_as_possibly_billed() {
    let (place, sim) = (Place::with_questions(20), sim());
    sim.script(|number, _| match number {
        5 | 7 => Some(Action::raw(504, "<html>")),
        9 => Some(Action::Hang),
        11 => Some(Action::raw(500, "")),
        _ => None,
    });
    place.write("c.toml", LUNA_PRICES);
    let summary = place.run(&job(&sim, "--config c.toml --timeout 2")).exits(0).says(&["an estimate"]).summary();
    assert_within(0.02, &summary["possibly_billed_usd"], sim.bill() / 20.0 * 3.0);
    assert_within(0.02, &summary["cost_usd"], sim.bill() / 20.0 * 23.0);
}

#[test]
fn a_budget_does_not_dribble_out_ever_smaller_batches() {
    let sim = sim();
    let place = Place::with_questions(2000).with_default(&sim);
    place.run("run in.jsonl -o out --batch --max-cost 0.02").exits(3).says(&["--max-cost"]);
    assert!((0.014..=0.02).contains(&sim.bill()) && sim.state().batches.all.len() <= 10, "{}", sim.bill());
}
