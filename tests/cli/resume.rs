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
    // Each kill may cost the four in flight, and the four of the last tenth of a second; a busy machine, as many again.
    assert!(sim.paid() <= 120 + 3 * 16, "{}", sim.paid());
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

#[test]
fn ctrl_c_keeps_every_reply_and_the_old_outputs() {
    let (place, sim) = (Place::with_questions(100), slow());
    place.write("out/answers.jsonl", "old");
    let running = place.spawn(&job(&sim, "--concurrency 2"));
    wait_until("some are sent", || sim.requests() >= 4);
    running.signal("INT");
    running.wait().exits(130).says(&["same command again"]);
    assert_eq!(place.read("out/answers.jsonl"), "old");
    place.ok(&job(&sim, ""));
    assert_eq!(sim.paid(), 100);
}

#[test]
fn a_second_process_is_turned_away_and_a_second_ctrl_c_stops_at_once() {
    let (place, sim) = (Place::with_questions(3), sim());
    sim.script(|_, _| Some(Action::Hang));
    let mut running = place.spawn(&job(&sim, ""));
    wait_until("it hangs", || sim.requests() == 1);
    place.run(&job(&sim, "")).exits(1).says(&["another run is using the cache"]);
    running.signal("INT");
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(!running.has_ended());
    running.signal("INT");
    running.wait().exits(130).says(&["Stopped."]);
}
