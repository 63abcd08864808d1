use std::time::Duration;

use crate::support::*;

fn slow(latency: f64) -> Sim {
    Sim::start(Settings { latency, ..Settings::default() })
}

#[test]
fn a_signal_or_two_at_once_keep_every_reply_and_the_old_outputs() {
    each(["INT", "TERM", "HUP"], |signal| {
        let (place, sim) = (Place::with_questions(40), slow(0.3));
        place.write("out/answers.jsonl", "old");
        let running = place.spawn(&job(&sim, "--concurrency 3"));
        wait_until("some are sent", || sim.requests() >= 4);
        let id = running.0.as_ref().unwrap().id();
        place.spawn_shell(&format!("kill -{signal} {id}; kill -TERM {id}")).wait().exits(0);
        running.wait().exits(130).says(&["All that was paid for is kept"]);
        assert_eq!(place.read("out/answers.jsonl"), "old");
        place.ok(&job(&sim, ""));
        assert_eq!(sim.paid(), 40);
    });
}

#[test]
fn a_polite_stop_waits_for_a_slow_reply() {
    let (place, sim) = (Place::with_questions(3), slow(12.0));
    let running = place.spawn(&job(&sim, ""));
    wait_until("one is sent", || sim.requests() == 1);
    running.signal("TERM");
    running.wait().exits(130);
    assert_has(&place.ok("cache stats"), json!({"entries": 1}));
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let (place, sim) = (Place::with_questions(10), slow(0.1));
    let running = place.spawn_shell(&format!("trap '' HUP; exec \"$0\" {}", job(&sim, "--concurrency 1")));
    wait_until("one is sent", || sim.requests() >= 1);
    running.signal("HUP");
    running.wait().exits(0);
}

#[test]
fn replies_that_come_during_a_suspend_are_not_timeouts() {
    let (place, sim) = (Place::with_questions(9), slow(0.7));
    let running = place.spawn(&job(&sim, "--timeout 3 --concurrency 8"));
    wait_until("several are out", || sim.requests() >= 3);
    running.signal("STOP");
    std::thread::sleep(Duration::from_secs(4));
    running.signal("CONT");
    running.wait().exits(0);
    assert_eq!(sim.requests(), 9);
}

#[test]
fn no_staged_file_outlives_a_signal_or_the_next_write_after_a_kill() {
    let place = Place::with_questions(20_000);
    std::fs::create_dir(place.path("out")).unwrap();
    let staged = || {
        let names = std::fs::read_dir(place.path("out")).unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().starts_with(".partial-")).count()
    };
    let stop_while_writing = |signal| {
        let running = place.spawn("run in.jsonl -o out --config offline");
        wait_until("two files are staged", || staged() >= 2);
        running.signal(signal);
        running.wait()
    };
    stop_while_writing("TERM").exits(130);
    assert_eq!(staged(), 0);
    stop_while_writing("KILL");
    assert!(staged() > 0);
    // One that is still empty is given a moment, in case its writer is about to lock it.
    std::thread::sleep(Duration::from_millis(1100));
    place.ok("run in.jsonl -o out --config offline --limit 5");
    assert_eq!(staged(), 0);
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
