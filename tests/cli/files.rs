//! Nothing that was read is overwritten, and a pipe works wherever a file does.

use crate::support::*;

#[test]
fn no_subcommand_overwrites_what_it_reads() {
    let (place, sim) = (Place::with_questions(4), sim());
    place.ok(&job(&sim, ""));
    place.write("held.jsonl", place.read("in.jsonl").replace("train/", "test/"));
    place.write("c.toml", "[selection]\nrule = 'all'");
    place.write("p.json", r#"{"0": "toys", "1": "toys", "2": "toys"}"#);
    place.ok("init own");
    std::os::unix::fs::symlink("in.jsonl", place.path("link")).unwrap();
    let (url, before) = (sim.url(), place.files(""));
    for command in [
        "select in.jsonl -o link".into(),
        "select in.jsonl -o new/../held.jsonl --holdout held.jsonl".into(),
        "select in.jsonl -o c.toml --config c.toml".into(),
        job(&sim, "--exclude out/failed.jsonl"),
        job(&sim, "--holdout out/answers.jsonl"),
        "export out --format llava -o out/answers.jsonl".into(),
        "mix out/dialogues.json --repeat 2 -o out/dialogues.json".into(),
        "eval p.json --gold in.jsonl --html in.jsonl".into(),
        "cache export -o .idkgen-cache/replies.journal".into(),
        format!("batch export in.jsonl -o .idkgen-cache/sled-index/db --base-url {url} --model m"),
        format!(
            "batch export in.jsonl -o own/prompts/paper/system.txt --prompts own/prompts/paper --base-url {url} --model m"
        ),
        format!("predict in.jsonl --no-image -o in.jsonl --base-url {url} --model m"),
    ] {
        place.run(&command).exits(1).says(&["overwritten"]);
        assert!(place.files("") == before, "{command}");
    }
    place.run("eval p.json --gold in.jsonl --html x --details x").exits(1).says(&["two outputs"]);
}

#[test]
fn each_input_and_output_can_be_a_pipe() {
    let place = Place::with_questions(4);
    place.ok("run in.jsonl -o out --config offline");
    place.write("ids", "0\n1\n");
    place.write("p.json", r#"{"0": "toys", "1": "toys", "2": "toys"}"#);
    for (file, command) in [
        ("in.jsonl", "select FILE -o o.json"),
        ("ids", "select in.jsonl --exclude FILE -o o.json"),
        ("out/dialogues.json", "mix FILE --repeat 2 -o o.json"),
        ("p.json", "eval FILE --gold in.jsonl --details o.json"),
        ("in.jsonl", "eval p.json --gold FILE --details o.json"),
        ("ids", "export out --format llava -o o.json"),
    ] {
        place.ok(&command.replace("FILE", file));
        let piped = command.replace("FILE", "/dev/stdin").replace("o.json", "/dev/stdout");
        let ran = place.spawn_shell(&format!("cat {file} | $0 {piped}")).wait().exits(0);
        assert_eq!(ran.out, place.read("o.json"), "{command}");
    }
}

#[test]
fn the_limit_on_unpacking_holds_for_a_pipe() {
    let place = Place::new();
    place.write("bomb", crate::inputs::gzip(&[b' '; 1 << 20]).repeat(200));
    place.spawn_shell("cat bomb | $0 select /dev/stdin -o o").wait().exits(1).says(&["zip bombs"]);
}

#[test]
fn ids_to_exclude_may_hold_any_character_and_unknown_ones_are_reported() {
    let ids = ["#1", "a,b", "x.jpg#9", "4", "5", "6", "7"];
    let place = Place::with_rows(
        &ids.map(|id| json!({"question_id": id, "image": "a.jpg", "question": id, "answers": ["unknown"]})),
    );
    place.write("ids", "# reviewed\n#1\na,b\nx.jpg#9\t# unlike 6, 7\n4, 5\n99\n");
    let summary =
        place.run("select in.jsonl --exclude ids -o s.jsonl").exits(0).says(&["1 of the 6 ids", "99"]).summary();
    assert_has(&summary, json!({"excluded": 5, "questions": 2}));
}

#[test]
fn an_export_leaves_no_validation_file_that_overlaps_it() {
    let place = Place::with_questions(40);
    place.ok("run in.jsonl -o out --config offline");
    place.ok("export out --format sharegpt -o data --val-fraction 0.5");
    place.run("export out --format sharegpt -o data").exits(0).says(&["Removed"]);
    assert!(!place.path("data/idk.val.json").exists());
    for format in ["llava", "messages", "swift", "lavis", "parquet"] {
        let split = place.ok(&format!("export out --format {format} -o {format} --val-fraction 0.5"));
        place.ok(&format!("export out --format {format} -o {format}"));
        assert!(!place.path(split["files"][1]["path"].as_str().unwrap()).exists(), "{format}");
    }
    place.write("x.val.json", r#"[{"id": "mine"}]"#);
    place.ok("export out --format llava -o x.json");
    assert!(place.path("x.val.json").exists());
    assert_eq!(place.json("data/dataset_info.json").as_object().unwrap().keys().collect::<Vec<_>>(), ["idk"]);
}
