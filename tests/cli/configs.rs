use crate::support::*;

#[test]
fn a_later_config_overrides_only_what_it_names() {
    let (place, sim) =
        (Place::with_rows(&[row(0, "What animal is this?", "dog*9,unknown"), row(2, "Who?", "pass*5,blorp*5")]), sim());
    let server = format!(
        "cache = 'kept'\n[endpoint]\nbase_url = '{}'\nmodel = 'm'\n[sampling]\nseed = 3\ntemperature = 0.1",
        sim.url()
    );
    place.write("lab/server.toml", server + "\n[phrases]\nkeywords_dont_know = ['...', 'pass']");
    place.write("warm.toml", "[sampling]\ntemperature = 1.5\n[phrases]\nkeywords_dont_know = ['...', 'zzz']");
    let summary = place.ok("run in.jsonl -o out --config paper --config lab/server.toml --config warm.toml");
    assert_has(
        &summary,
        json!({"prompts/name": "paper", "stances/scattered": 2, "sampling/seed": 3, "sampling/temperature": 1.5}),
    );
    assert!(place.path("lab/kept").is_dir());
}

#[test]
fn a_key_and_headers_do_not_follow_a_later_config_to_another_origin() {
    let (mut place, first, second) = (Place::with_questions(1), sim(), sim());
    place.env.push(("TEAM_KEY", "secret-key".into()));
    let endpoint = |sim: &Sim| format!("[endpoint]\nbase_url = '{}'\nmodel = 'm'\n", sim.url());
    place.write("first.toml", endpoint(&first) + "api_key_env = 'TEAM_KEY'\n[headers]\nx-team = 'secret-header'");
    place.write("default.toml", "[endpoint]\napi_key_env = 'TEAM_KEY'");
    place.write("second.toml", endpoint(&second));
    place.write("slow.toml", "[limits]\ntimeout = 500");
    for (at, configs) in
        ["first.toml --config second.toml", "default.toml --config second.toml", "first.toml --config slow.toml"]
            .iter()
            .enumerate()
    {
        place.ok(&format!("run in.jsonl -o out --cache c{at} --config {configs}"));
    }
    let sent = |sim: &Sim| sim.log().iter().map(|seen| format!("{:?}", seen.headers)).collect::<String>();
    assert!(second.requests() == 2 && !sent(&second).contains("secret"));
    assert!(sent(&first).contains("secret-key") && sent(&first).contains("secret-header"));
}

#[test]
fn an_edited_copy_that_is_not_in_use_is_pointed_out() {
    let place = Place::with_rows(&[row(0, "What is this?", "unknown*10"), row(2, "What is that?", "pass*10")]);
    place.ok("init");
    let select = |flags: &str| place.run(&format!("select in.jsonl -o rows.jsonl --answerable 0 {flags}")).exits(0);
    assert!(!select("--config offline").err.contains("differs"));
    place.write("config/offline.toml", "writer = 'template'\n[selection]\nrule = 'all'");
    place.write("phrases/votes.toml", place.read("phrases/votes.toml").replace("\"dunno\"", "\"pass\""));
    place.write("prompts/calibrated/system.txt", "Be brief.");
    let hidden = ["--config config/offline.toml", "--config phrases/votes.toml", "--prompts prompts/calibrated"];
    assert_eq!(select("--config offline").says(&hidden).summary()["questions"], 1);
    let in_use = select("--config config/openai.toml --config phrases/votes.toml");
    assert!(in_use.summary()["stances"]["scattered"] == 2 && !in_use.err.contains("differs"), "{in_use:?}");
}
