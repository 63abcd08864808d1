//! Real servers, which `scripts/setup-servers.sh` installs. Run these one at a time.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use crate::support::*;

const WRITER: &str = "SmolLM2-360M-Instruct";
const VISION: &str = "SmolVLM-256M-Instruct";

fn tools() -> String {
    std::env::var("IDKGEN_TOOLS").unwrap_or_else(|_| std::env::var("HOME").unwrap() + "/.cache/idkgen-tools")
        + "/servers"
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A program from the tools' folder, and its arguments, split at spaces.
fn tool(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(format!("{}/{}", tools(), words.next().unwrap()));
    command.args(words).current_dir(tools()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Asked to stop when dropped, since a kill would leave its workers running.
struct Server {
    process: Running,
    /// The flags that reach it.
    flags: String,
}

impl Server {
    fn start(command: &mut Command, port: u16, health: &str, flags: &str) -> Self {
        let process = Running(Some(command.spawn().expect("run scripts/setup-servers.sh first")));
        let server = Self { process, flags: format!("--base-url http://127.0.0.1:{port}/v1 {flags}") };
        let answer = || {
            let (mut socket, mut answer) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
            write!(socket, "GET {health} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")?;
            socket.read_to_string(&mut answer).map(|_| answer)
        };
        wait_until("the server is up", || answer().is_ok_and(|answer| answer.starts_with("HTTP/1.1 200")));
        server
    }

    fn llama(model: &str, more: &str) -> Self {
        let port = free_port();
        let line = format!(
            "llama/bin/llama-server -m {model}.gguf{more} --host 127.0.0.1 --port {port} -c 8192 -np 2 -fa off -ctk f32 -ctv f32 --offline --no-ui"
        );
        Self::start(&mut tool(&line), port, "/health", "--config llama-cpp --model local")
    }

    fn transformers(model: &str) -> Self {
        let port = free_port();
        let mut command = tool(&format!(
            "transformers/bin/transformers serve {model} --host 127.0.0.1 --port {port} --device cpu --dtype float32"
        ));
        if model == VISION {
            command.args(["--chat-template-kwargs", r#"{"processor_kwargs": {"do_image_splitting": false}}"#]);
        }
        command.envs(
            ["HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_UPDATE_CHECK"].map(|name| (name, "1")),
        );
        Self::start(&mut command, port, "/health", &format!("--config transformers --model {model}"))
    }

    fn ollama(place: &Place, modelfile: &str) -> Self {
        let (port, home) = (free_port(), place.path("").display().to_string());
        let env =
            [("OLLAMA_HOST", format!("127.0.0.1:{port}")), ("OLLAMA_NO_CLOUD", "1".into()), ("HOME", home.clone())];
        let server =
            Self::start(tool("ollama/bin/ollama serve").envs(env.clone()), port, "/", "--config ollama --model smol");
        place.write("Modelfile", modelfile.replace("FROM ", &format!("FROM {}/", tools())));
        assert!(
            tool(&format!("ollama/bin/ollama create smol -f {home}/Modelfile")).envs(env).status().unwrap().success()
        );
        server
    }

    fn writes_data(&self, place: &Place) {
        let validation_set = crate::real_data::file("vqav2-idk/VQAv2-IDK-val.json");
        let run = || place.run(&format!("run {validation_set} -o out --select paper --limit 12 {}", self.flags));
        // The checks reject most of so small a model's replies. A server that ignores `n` gives a row half as many in
        // its attempts, so some rows take a second run.
        let ran = Some(run()).filter(|ran| ran.code != Some(3)).unwrap_or_else(run);
        assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}");
        let rows = place.lines("out/answers.jsonl");
        rows.iter().for_each(|row| println!("{} {}", row["question"], row["responses"]));
        println!("{}", ran.err);
        assert!(rows.len() >= 9 && ran.summary()["identical_answers"].as_u64() < Some(5));
    }

    fn predict(&self, place: &Place) -> Ran {
        place.write("red.png", include_bytes!("../fixtures/red.png"));
        place.write_lines(
            "in.jsonl",
            &[json!({"question_id": 1, "image": "red.png", "question": "What color is this?"})],
        );
        let ran = place.run(&format!("predict in.jsonl --images . -o p.jsonl {}", self.flags));
        println!("{}", ran.err);
        ran
    }

    fn sees_red(&self, place: &Place) -> Ran {
        let ran = self.predict(place).exits(0);
        let row = place.json("p.jsonl");
        assert!(row["text"].as_str().unwrap().to_lowercase().contains("red"), "{row}");
        ran
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if !self.process.has_ended() {
            self.process.signal("TERM");
            wait_until("the server has stopped", || self.process.has_ended());
        }
    }
}

#[test]
#[ignore = "needs real servers and ../shared/data"]
fn llama_cpp_writes() {
    Server::llama(WRITER, "").writes_data(&Place::new());
}

#[test]
#[ignore = "needs real servers"]
fn llama_cpp_sees() {
    let ran = Server::llama(VISION, " --mmproj mmproj.gguf").sees_red(&Place::new());
    assert_has(&ran.summary(), json!({"with_confidence": 1}));
}

#[test]
#[ignore = "needs real servers and ../shared/data"]
fn transformers_writes_and_is_caught_dropping_an_image() {
    let (server, place) = (Server::transformers(WRITER), Place::new());
    server.writes_data(&place);
    server.predict(&place).exits(1).says(&["drops the image"]);
}

#[test]
#[ignore = "needs real servers"]
fn transformers_sees() {
    Server::transformers(VISION).sees_red(&Place::new()).says(&["no logprobs"]);
}

#[test]
#[ignore = "needs real servers and ../shared/data"]
fn ollama_writes_and_is_caught_dropping_an_image() {
    let place = Place::new();
    let server = Server::ollama(&place, &format!("FROM {WRITER}.gguf"));
    server.writes_data(&place);
    server.predict(&place).exits(1).says(&["drops the image"]);
}

#[test]
#[ignore = "needs real servers"]
fn ollama_sees() {
    let template =
        "TEMPLATE \"<|im_start|>User:{{ .Prompt }}<end_of_utterance>\nAssistant:\"\nPARAMETER stop <end_of_utterance>";
    let place = Place::new();
    Server::ollama(&place, &format!("FROM {VISION}.gguf\nFROM mmproj.gguf\n{template}")).sees_red(&place);
}

#[test]
#[ignore = "needs real servers"]
fn litellm_passes_the_default_model_on_within_a_keys_limit() {
    let (mut place, sim, port) = (Place::with_questions(450), sim(), free_port());
    let upstream = json!({"model": "openai/gpt-6-luna", "api_base": sim.url(), "api_key": "none", "default_api_key_rpm_limit": 300});
    let config = json!({"model_list": [{"model_name": "gpt-6-luna", "litellm_params": upstream}], "general_settings": {"master_key": "sk-test"}});
    place.write("litellm.yaml", config.to_string());
    let mut command = tool(&format!(
        "litellm/bin/litellm --config {} --host 127.0.0.1 --port {port}",
        place.path("litellm.yaml").display()
    ));
    let kept_local =
        ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"];
    command.envs(kept_local.map(|name| (format!("LITELLM_LOCAL_{name}"), "True")));
    let server =
        Server::start(&mut command, port, "/health/liveliness", "--model gpt-6-luna --api-key-env GATEWAY_KEY");

    place.env.push(("GATEWAY_KEY", "sk-test".into()));
    let ran = place.run(&format!("run in.jsonl -o out {}", server.flags)).exits(0);
    let (summary, log) = (ran.summary(), sim.log());
    println!("{}{} refused; {:.1} a minute", ran.err, summary["refused"], 60.0 * 449.0 / (log[449].at - log[0].at));
    place.assert_whole(450);
    assert!(summary["refused"].as_u64() <= Some(4) && summary["cached_tokens"].as_u64() > Some(449 * 1024));
    assert_within(0.001, &summary["cost_usd"], sim.bill());
}
