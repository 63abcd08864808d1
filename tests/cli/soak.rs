//! Random faults, kills, full disks and changing limits. IDKGEN_SOAK_ROUNDS makes it as long as wanted.

use crate::support::*;

const PER_ROUND: usize = 12;

#[test]
fn nothing_is_lost_or_half_written() {
    let rounds = std::env::var("IDKGEN_SOAK_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    let (place, sim) =
        (Place::new(), Sim::start(Settings { latency: 0.01, sigma: 0.5, seed: 1, ..Settings::default() }));
    let (mut random, mut cached, mut unclean) = (fastrand::Rng::with_seed(1), 0, 0);
    for round in 1..=rounds {
        place.write_lines("in.jsonl", &questions(0..round * PER_ROUND));
        {
            let settings = &mut sim.state().settings;
            (settings.faults, settings.headers, settings.rpm) =
                (random.f64() * 0.2, random.bool(), random.bool().then(|| f64::from(random.u32(3_000..30_000))));
        }
        // A limit on file size fails writes as a full disk does, and needs no privileges.
        let trouble = random.u8(..4);
        let limit = if trouble == 0 {
            format!("trap '' XFSZ; ulimit -f {};", random.usize(1..round * 40))
        } else {
            String::new()
        };
        let script = format!("{limit} exec \"$0\" {}", job(&sim, "--concurrency 4"));
        let (mut running, stop_at) = (place.spawn_shell(&script), sim.requests() + random.usize(1..PER_ROUND * 2));
        wait_until("it is time to stop it", || running.has_ended() || trouble > 0 && sim.requests() >= stop_at);
        if !running.has_ended() {
            std::thread::sleep(std::time::Duration::from_millis(random.u64(..40)));
            running.signal(if trouble == 1 { "TERM" } else { "KILL" });
        }
        let ran = running.wait();
        assert!(
            matches!(ran.code, None | Some(0 | 130)) || trouble == 0 && ran.err.contains("too large"),
            "round {round}: {ran:?}"
        );
        unclean += usize::from(!matches!(ran.code, Some(0 | 130)));

        let entries = place.run("cache stats");
        let entries = if place.path(".idkgen-cache/format-version").exists() {
            entries.exits(0).summary()["entries"].as_u64().unwrap()
        } else {
            0
        };
        assert!(entries >= std::mem::replace(&mut cached, entries), "round {round}");
        if place.path("out/dialogues.json").exists() {
            assert!(
                place.json("out/dialogues.json").is_array()
                    && place.lines("out/answers.jsonl").len().is_multiple_of(PER_ROUND)
            );
        }
    }
    place.ok(&job(&sim, ""));
    place.assert_whole(rounds * PER_ROUND);
    println!("{} replies bought for {} questions, over {unclean} unclean stops", sim.paid(), rounds * PER_ROUND);
    // An unclean stop costs the four requests in flight.
    assert!(sim.paid() <= rounds * PER_ROUND + unclean * 4);
}
