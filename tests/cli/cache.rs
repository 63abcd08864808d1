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
fn a_newer_or_damaged_cache_is_refused_and_left_alone() {
    type Damage = fn(&mut Vec<u8>);
    let cases: [(&str, Damage, &str); 4] = [
        ("format-version", |bytes| *bytes = b"2".into(), "upgrade"),
        ("format-version", |bytes| *bytes = b"?".into(), "damaged"),
        ("sled/db", |bytes| bytes.truncate(2000), "damaged"),
        ("sled/db", |bytes| bytes[100..4000].fill(7), "damaged"),
    ];
    for (file, damage, cause) in cases {
        let (place, sim) = (Place::with_questions(40), sim());
        place.ok(&job(&sim, ""));
        let file = format!(".idkgen-cache/{file}");
        let mut bytes = std::fs::read(place.path(&file)).unwrap();
        damage(&mut bytes);
        place.write(&file, &bytes);
        place.run(&job(&sim, "")).exits(1).says(&[cause, "--cache"]);
        assert!(std::fs::read(place.path(&file)).unwrap() == bytes && sim.requests() == 40);
    }
}

/// The fixture is a cache and a run folder as format 1 wrote them. It must never be regenerated.
#[test]
fn format_1_keeps_opening() {
    let place = Place::new();
    zip::ZipArchive::new(std::io::Cursor::new(include_bytes!("../fixtures/format_1.zip")))
        .unwrap()
        .extract(place.path(""))
        .unwrap();
    assert_has(&place.ok("export out --format llava -o a.json"), json!({"exchanges": 8}));
    place.ok("report out");
    let before = place.read("out/dialogues.json");
    assert_has(
        &place.ok("run in.jsonl -o out --prompts own --base-url http://127.0.0.1:9/v1 --model m"),
        json!({"cache_hits": 4}),
    );
    assert_eq!(place.read("out/dialogues.json"), before);
}
