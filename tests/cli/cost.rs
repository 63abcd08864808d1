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
