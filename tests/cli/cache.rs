use crate::support::*;

/// Returns the summary of the run that assembles them.
pub fn run_in_three_shards(place: &Place, inputs: &str) -> Value {
    let sim = Sim::start(Settings::default());
    let command = |flags: &str| job(&sim, flags).replace("in.jsonl", inputs);
    let dialogues: u64 = (0..3)
        .map(|shard| place.ok(&command(&format!("--shard {shard}/3 --cache c{shard}")))["dialogues"].as_u64().unwrap())
        .sum();
    place.ok("cache merge c0 c1 c2 --cache all");
    assert_has(&place.ok("cache merge c1 --cache all"), json!({"replies_added": 0}));
    let whole = place.ok(&command("--cache all"));
    assert_has(&whole, json!({"requests": 0, "dialogues": dialogues}));
    whole
}

#[test]
fn merged_shards_need_no_further_request() {
    let place = Place::with_questions(30);
    run_in_three_shards(&place, "in.jsonl");
    place.assert_whole(30);
}

#[test]
fn an_export_restores_the_same_data() {
    let (place, sim) = (Place::with_questions(5), sim());
    let summary = place.ok(&job(&sim, ""));
    let before = place.read("out/answers.jsonl");
    assert_has(
        &place.ok("cache stats"),
        json!({"entries": 5, "models/sim-1": 10, "prompt_tokens": summary["prompt_tokens"]}),
    );
    place.ok("cache export -o all.jsonl");
    assert_has(&place.ok("cache import all.jsonl all.jsonl --cache new"), json!({"replies_added": 10}));
    assert_has(&place.ok(&job(&sim, "--cache new")), json!({"requests": 0}));
    assert_eq!(place.read("out/answers.jsonl"), before);
    place.run("cache stats --cache nowhere").exits(1).says(&["no cache"]);
}

#[test]
fn a_newer_cache_is_refused_and_left_alone() {
    let (place, sim) = (Place::with_questions(4), sim());
    place.ok(&job(&sim, ""));
    place.write(".idkgen-cache/format-version", "3");
    let before = place.files(".idkgen-cache");
    place.run(&job(&sim, "")).exits(1).says(&["Upgrade", "--cache"]);
    place.run("cache export -o all.jsonl").exits(1).says(&["Upgrade"]);
    assert!(place.files(".idkgen-cache") == before);
}

#[test]
fn damage_after_a_kill_costs_only_the_damaged_records() {
    type Damage = fn(&mut Vec<u8>);
    let cases: [(&str, Damage, u64); 5] = [
        ("format-version", |bytes| *bytes = b"?".into(), 0),
        ("sled-index/db", |bytes| bytes.truncate(2000), 0),
        ("sled-index/db", |bytes| bytes.iter_mut().take(4096).for_each(|byte| *byte = 0), 0),
        ("replies.journal", |bytes| bytes.truncate(bytes.len() - 10), 1),
        ("replies.journal", |bytes| bytes[5000..5002].fill(0), 2),
    ];
    each(cases, |(file, damage, most_lost)| {
        let (place, sim) = (Place::with_questions(300), sim());
        sim.script(|number, _| (number == 200).then_some(Action::Hang));
        let killed = place.spawn(&job(&sim, "--concurrency 1"));
        wait_until("it hangs", || sim.requests() > 200);
        drop(killed);
        let file = format!(".idkgen-cache/{file}");
        let mut bytes = std::fs::read(place.path(&file)).unwrap();
        damage(&mut bytes);
        place.write(&file, &bytes);

        let exported = place.ok("cache export -o all.jsonl");
        let entries = exported["entries"].as_u64().unwrap();
        assert!(entries + most_lost >= 200 && exported["damage"].is_null() == (entries == 200), "{file}: {exported}");
        assert_has(&place.ok(&job(&sim, "")), json!({"cache_hits": entries}));
        place.assert_whole(300);
    });
}

#[test]
fn reading_a_cache_changes_nothing_and_works_while_it_is_in_use() {
    let (place, sim) = (Place::with_questions(10), sim());
    sim.script(|number, _| (number == 6).then_some(Action::Hang));
    let running = place.spawn(&job(&sim, "--concurrency 1"));
    wait_until("it hangs", || sim.requests() > 6);
    assert_has(&place.ok("cache stats"), json!({"entries": 6}));
    drop(running);
    std::fs::remove_file(place.path(".idkgen-cache/lock")).unwrap();
    let before = place.files(".idkgen-cache");
    assert_has(&place.ok("cache export -o all.jsonl"), json!({"entries": 6}));
    assert_has(&place.ok("cache merge .idkgen-cache --cache all"), json!({"replies_added": 12}));
    place.run("cache export -o .idkgen-cache/replies.journal").exits(1).says(&["overwritten"]);
    assert!(place.files(".idkgen-cache") == before);
}

const STORED_JOB: &str = "run in.jsonl -o out --prompts own --select paper --base-url http://127.0.0.1:9/v1 --model m";

/// Each fixture is a cache and a run folder as a format wrote them. They must never be regenerated.
#[test]
fn every_format_keeps_opening() {
    for fixture in [&include_bytes!("../fixtures/format_1.zip")[..], include_bytes!("../fixtures/format_2.zip")] {
        let place = Place::new();
        place.unzip(fixture);
        assert_has(&place.ok("export out --format llava -o a.json"), json!({"exchanges": 8}));
        place.ok("report out");
        let before = place.read("out/dialogues.json");
        assert_has(&place.ok(STORED_JOB), json!({"cache_hits": 4}));
        assert_eq!(place.read("out/dialogues.json"), before);
    }
}

#[test]
fn migrating_keeps_the_original_and_its_open_batch() {
    let place = Place::new();
    place.unzip(include_bytes!("../fixtures/format_1_open_batch.zip"));
    let original = place.files(".idkgen-cache");
    assert_has(&place.ok("cache export -o all.jsonl"), json!({"entries": 1}));
    place.run(&format!("{STORED_JOB}-new --dry-run")).exits(0).says(&["called \"sim-1\"", "--model"]);
    assert!(place.files(".idkgen-cache") == original);

    assert_has(&place.ok("batch import results.jsonl"), json!({"replies": 6, "unknown": 0}));
    assert_has(&place.ok(STORED_JOB), json!({"cache_hits": 4}));
    assert_has(&place.ok("batch status"), json!({"open": 1, "batches/0/id": "batch_1", "batches/0/requests": 3}));
    let now = place.files(".idkgen-cache");
    assert!(original.iter().all(|(path, bytes)| now[path] == *bytes || path.ends_with("format-version")));

    // A second migration must not bring back what was closed since the first.
    place.ok("batch forget batch_1");
    place.write(".idkgen-cache/format-version", "1");
    assert_has(&place.ok(STORED_JOB), json!({"cache_hits": 4}));
    assert_has(&place.ok("batch status"), json!({"open": 0}));
}

#[test]
fn a_damaged_cache_of_the_first_format_is_never_taken_for_an_empty_one() {
    let place = Place::new();
    place.unzip(include_bytes!("../fixtures/format_1.zip"));
    // As a kill leaves it.
    place.write(".idkgen-cache/seal.json", r#"{"entries":0,"checksum":null}"#);
    let mut database = std::fs::read(place.path(".idkgen-cache/sled/db")).unwrap();
    database[..64].fill(0);
    place.write(".idkgen-cache/sled/db", database);
    let before = place.files(".idkgen-cache");
    place.run(STORED_JOB).exits(1).says(&["damaged", "cache merge"]);
    place.run("cache merge .idkgen-cache --cache rest").exits(3).says(&["of at least 4 entries"]);
    assert!(place.files(".idkgen-cache") == before);
}
