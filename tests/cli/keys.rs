use crate::support::*;

const KEY: &str = "sk-test-0123456789abcdef";

fn with_key(default: &Sim) -> Place {
    let mut place = Place::with_questions(1);
    place.env = vec![("OPENAI_BASE_URL", default.url()), ("OPENAI_API_KEY", KEY.into())];
    place
}

#[test]
fn the_default_key_and_model_stay_with_the_default_origin() {
    let (default, other) = (sim(), sim());
    let place = with_key(&default);
    place.run("run in.jsonl -o out").exits(0).says(&["gpt-6-luna", &default.url()]);
    assert_eq!(default.log()[0].headers["authorization"], format!("Bearer {KEY}"));

    place
        .run(&format!("run in.jsonl -o out --base-url {}", other.url()))
        .exits(1)
        .says(&["--model", "sim-small, sim-large"]);
    place.ok(&job(&other, ""));
    place.write("c.toml", format!("[endpoint]\nbase_url = {:?}\nmodel = \"own\"", other.url()));
    place.ok("run in.jsonl -o out --config c.toml");
    place.ok(&job(&other, "--api-key-env OPENAI_API_KEY --cache second"));
    assert_eq!(
        other.log().iter().map(|seen| seen.headers.contains_key("authorization")).collect::<Vec<_>>(),
        [false, false, true]
    );
}

#[test]
fn with_no_key_the_error_names_both_ways_forward() {
    Place::with_questions(1).run("run in.jsonl -o out").exits(1).says(&["OPENAI_API_KEY", "--config offline"]);
}

#[test]
fn azure_gets_its_header_and_query_with_any_extras() {
    let sim = sim();
    let place = with_key(&sim);
    let url = format!("http://127.0.0.1:{}/openai/deployments/d?api-version=2024-10-21", sim.port);
    place.write("c.toml", format!("[endpoint]\nbase_url = {url:?}\nmodel = \"d\"\nauth = \"api-key\"\napi_key_env = \"OPENAI_API_KEY\"\n[headers]\nx-team = \"a\"\n[body]\nthinking = {{ type = \"disabled\" }}"));
    place.ok("run in.jsonl -o out --config c.toml");
    let seen = &sim.log()[0];
    assert_eq!(seen.uri, "/openai/deployments/d/chat/completions?api-version=2024-10-21");
    assert!(
        seen.headers["api-key"] == KEY
            && !seen.headers.contains_key("authorization")
            && seen.headers["x-team"] == "a"
            && seen.body["thinking"]["type"] == "disabled"
    );
}

#[test]
fn a_key_is_never_printed_stored_or_redirected() {
    let (sim, elsewhere) = (sim(), sim());
    let place = with_key(&sim);
    let target = format!("{}/chat/completions", elsewhere.url());
    sim.script(move |number, _| match number {
        0 => Some(Action::error(401, "invalid_api_key", &format!("Incorrect API key: {KEY}"))),
        1 => Some(Action::raw(307, "").header("location", &target)),
        _ => Some(Action::error(400, "content_filter", &format!("Filtered for {KEY}"))),
    });
    place.write("pasted.toml", format!("[endpoint]\napi_key = {KEY:?}"));
    place.write("value.toml", format!("[endpoint]\nauth = {KEY:?}"));
    let flags = [
        ("", 1),
        ("", 1),
        ("", 3),
        (&format!("--api-key-env {KEY}"), 1),
        ("--config pasted.toml", 1),
        ("--config value.toml", 1),
    ];
    for (flags, code) in flags {
        let ran = place.run(&format!("run in.jsonl -o out -vv {flags}")).exits(code);
        assert!(!(ran.out + &ran.err).contains(KEY));
    }
    assert!(
        ["failed.jsonl", "run.json", "report.html"]
            .iter()
            .all(|file| !place.read(&format!("out/{file}")).contains(KEY))
    );
    assert_eq!(elsewhere.requests(), 0);
}

#[test]
fn only_openais_own_variable_follows_its_base_url() {
    let sim = sim();
    let mut place = with_key(&sim);
    place.env.push(("LAB_KEY", "lab-0123456789".into()));
    place.write("c.toml", "[endpoint]\nbase_url = \"https://api.openai.com/v1\"\napi_key_env = \"LAB_KEY\"\n[headers]\nx-lab-token = \"lab-token\"");
    place.run("run in.jsonl -o out --config c.toml").exits(0).says(&["OPENAI_BASE_URL", "[headers]", "--api-key-env"]);
    place.ok(&format!("run in.jsonl -o out --config c.toml --cache second --base-url {}", sim.url()));
    assert_eq!(sim.requests(), 2);
    for seen in sim.log() {
        assert!(seen.headers["authorization"] == format!("Bearer {KEY}") && !seen.headers.contains_key("x-lab-token"));
    }
}
