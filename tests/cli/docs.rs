use crate::support::*;

/// Every `idkgen` line of the README's shell blocks, in order, with stand-ins for the files that it names.
#[test]
fn the_readmes_commands_run() {
    let sim = sim();
    let mut place = Place::new().with_default(&sim);
    let sample = std::fs::read_to_string(format!("{ROOT}/examples/sample.jsonl")).unwrap();
    place.write("examples/sample.jsonl", &sample);
    place.write("VQAv2-IDK-val.json", &sample);
    let rows = place.lines("examples/sample.jsonl");
    let half = |keys: &[&str]| {
        rows.iter()
            .map(|row| keys.iter().map(|key| (key.to_string(), row[key].clone())).collect())
            .map(Value::Object)
            .collect::<Vec<_>>()
    };
    for split in ["Train", "Val"] {
        place.write_lines(&format!("v2_Questions_{split}_mscoco.zip"), &half(&["question_id", "image", "question"]));
        place.write_lines(&format!("v2_Annotations_{split}_mscoco.zip"), &half(&["question_id", "answers"]));
    }
    for row in &rows {
        place.write(&format!("coco/{}", row["image"].as_str().unwrap()), include_bytes!("../fixtures/red.png"));
    }
    let turns = json!([{"from": "human", "value": "What is 2 + 2?"}, {"from": "gpt", "value": "4"}]);
    place.write_lines("llava_v1_5_mix665k.json", &[json!({"id": 1, "conversations": turns})]);
    place.env.push(("URL", sim.url()));

    let readme = std::fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let commands: Vec<_> = readme
        .split("```")
        .skip(1)
        .step_by(2)
        .flat_map(str::lines)
        .filter_map(|line| line.strip_prefix("idkgen ").or(line.strip_prefix("cargo run --release -- ")))
        .collect();
    assert!(commands.len() >= 9);
    for command in commands {
        place.spawn_shell(&format!("\"$0\" {command}")).wait().exits(0);
    }
    assert!(sim.paid() > 30);
}

#[test]
fn every_help_has_an_example() {
    let commands = ",run,select,report,export,mix,predict,eval,init,completions,batch,batch export,batch import,batch status,batch cancel,batch forget,cache,cache stats,cache merge,cache export,cache import";
    for command in commands.split(',') {
        let help = Place::new().spawn(&format!("{command} --help")).wait().exits(0).out;
        assert!(help.contains(&format!("Example:\n  idkgen {command}")), "{help}");
    }
}

#[test]
fn every_built_in_config_loads() {
    let place = Place::with_questions(2);
    for config in std::fs::read_dir(format!("{ROOT}/config")).unwrap() {
        let name = config.unwrap().path().file_stem().unwrap().display().to_string();
        assert_has(
            &place.ok(&format!("run in.jsonl -o out --dry-run --model m --config {name}")),
            json!({"questions": 2}),
        );
    }
}

#[test]
fn completions_know_the_subcommands_and_their_flags() {
    let place = Place::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = place.spawn(&format!("completions {shell}")).wait().exits(0).out;
        assert!(script.contains("max-unsure") && script.contains("export"), "{shell}");
    }
}

#[test]
fn with_json_an_error_is_an_object_too() {
    let place = Place::with_questions(2);
    for (arguments, status, word) in
        [("select no.csv -o s.jsonl", 1, "no.csv"), ("select in.jsonl -o s.jsonl --limit x", 2, "--limit")]
    {
        let summary = place.run(arguments).exits(status).says(&[word]).summary();
        assert!(summary["status"] == status && summary["error"].as_str().unwrap().contains(word), "{summary}");
    }
}
