//! A real model server. `scripts/setup-llama.sh` installs it.

use crate::support::*;

fn serve(arguments: &str) -> (Running, String) {
    let tools = std::env::var("IDKGEN_TOOLS")
        .unwrap_or_else(|_| std::env::var("HOME").unwrap() + "/.cache/idkgen-tools")
        + "/llama";
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let common = format!(
        "--host 127.0.0.1 --port {port} -c 8192 -np 2 -fa off -ctk f32 -ctv f32 --offline --no-ui --log-disable"
    );
    let server = std::process::Command::new(format!("{tools}/server/bin/llama-server"))
        .current_dir(tools)
        .args(arguments.split(' ').chain(common.split(' ')))
        .spawn();
    (
        Running(Some(server.expect("run scripts/setup-llama.sh first"))),
        format!("--config llama-cpp --base-url http://127.0.0.1:{port}/v1 --model local"),
    )
}

#[test]
#[ignore = "needs llama.cpp and ../shared/data"]
fn thirty_questions_through_smollm() {
    let ((_server, endpoint), place) = (serve("-m SmolLM2-360M-Instruct.gguf"), Place::new());
    let ran = place
        .run(&format!("run {} -o out --limit 30 {endpoint}", crate::real_data::file("vqav2-idk/VQAv2-IDK-val.json")));
    assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}");
    let rows = place.lines("out/answers.jsonl");
    rows.iter().for_each(|row| println!("{} {}", row["question"], row["responses"]));
    assert!(rows.len() >= 25);
}

#[test]
#[ignore = "needs llama.cpp"]
fn smolvlm_sees_a_red_square() {
    let ((_server, endpoint), place) = (serve("-m SmolVLM-256M-Instruct.gguf --mmproj mmproj.gguf"), Place::new());
    place.write("red.png", include_bytes!("../fixtures/red.png"));
    place.write_lines("in.jsonl", &[json!({"question_id": 1, "image": "red.png", "question": "What color is this?"})]);
    place.ok(&format!("predict in.jsonl --images . -o p.jsonl {endpoint}"));
    let row = place.json("p.jsonl");
    assert!(row["text"].as_str().unwrap().to_lowercase().contains("red") && row["confidence"].is_number(), "{row}");
}
