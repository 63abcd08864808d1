use crate::support::*;

fn slow() -> Sim {
    Sim::start(Settings { latency: 0.1, ..Settings::default() })
}

#[test]
fn three_kills_lose_no_more_than_was_in_flight() {
    let (place, sim) = (Place::with_questions(120), slow());
    for requests in [25, 55, 85] {
        let _killed = place.spawn(&job(&sim, "--concurrency 4"));
        wait_until("enough is sent", || sim.requests() >= requests);
    }
    place.ok(&job(&sim, ""));
    place.assert_whole(120);
    assert!(sim.paid() <= 120 + 3 * 4, "{}", sim.paid());
}

#[test]
fn a_finished_run_repeats_with_no_server_and_the_same_bytes() {
    let (place, sim) = (Place::with_questions(9), sim());
    let command = job(&sim, "");
    place.ok(&command);
    drop(sim);
    let data = || ["out/answers.jsonl", "out/dialogues.json"].map(|file| place.read(file));
    let before = data();
    std::fs::remove_dir_all(place.path("out")).unwrap();
    assert_has(&place.ok(&format!("{command} --api-key-env UNSET")), json!({"requests": 0, "cache_hits": 9}));
    assert_eq!(data(), before);
}

#[test]
fn the_cache_follows_the_prompt_and_not_the_file() {
    let (place, sim) = (Place::with_questions(20), sim());
    place.ok(&job(&sim, ""));
    place.write_lines("in.jsonl", &questions((0..30).rev()));
    assert_has(&place.ok(&job(&sim, "--max-tokens 50")), json!({"requests": 10}));
    place.assert_whole(30);
    place.write("warm.toml", "[sampling]\ntemperature = 1.0");
    for changed in [
        job(&sim, "--prompts paper"),
        job(&sim, "--config warm.toml"),
        job(&sim, "").replace("--model m", "--model other"),
    ] {
        assert_has(&place.ok(&changed), json!({"requests": 30}));
    }
}
