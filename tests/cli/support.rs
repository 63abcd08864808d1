use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use idkgen_sim::{Action, Settings, Sim};
pub use serde_json::{Value, json};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARY: &str = env!("CARGO_BIN_EXE_idkgen");

/// A scratch folder in which commands run.
pub struct Place {
    folder: tempfile::TempDir,
    pub env: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

pub fn sim() -> Sim {
    Sim::start(Settings { keep_bodies: true, ..Settings::default() })
}

/// A word of letters alone that stands for a number.
pub fn tag(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

/// Rows that every rule selects as `scattered`, two to an image.
pub fn questions(numbers: impl Iterator<Item = usize>) -> Vec<Value> {
    numbers
        .map(|number| row(number, &format!("What is in box z{}?", tag(number)), "unknown*4,toys*2,books*2,socks,cups"))
        .collect()
}

/// `votes` is as in "dog*9,not sure".
pub fn row(number: usize, question: &str, votes: &str) -> Value {
    let answers: Vec<_> = votes
        .split(',')
        .flat_map(|vote| {
            vote.split_once('*').map_or(vec![vote], |(answer, count)| vec![answer; count.parse().unwrap()])
        })
        .collect();
    json!({"question_id": number.to_string(), "image": format!("train/{}.jpg", number / 2), "question": question, "answers": answers})
}

/// The usual command, with the simulator as its endpoint.
pub fn job(sim: &Sim, flags: &str) -> String {
    format!("run in.jsonl -o out --base-url {} --model m {flags}", sim.url())
}

/// Runs the check for each case at once, since each mostly waits.
pub fn each<T: Send>(cases: impl IntoIterator<Item = T>, check: impl Fn(T) + Sync) {
    std::thread::scope(|scope| cases.into_iter().for_each(|case| drop(scope.spawn(|| check(case)))));
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

impl Place {
    pub fn new() -> Self {
        // Should a test fall back on the default endpoint by mistake, it stays on this machine.
        Self { folder: tempfile::tempdir().unwrap(), env: vec![("OPENAI_BASE_URL", "http://127.0.0.1:9/v1".into())] }
    }

    pub fn with_rows(rows: &[Value]) -> Self {
        let place = Self::new();
        place.write_lines("in.jsonl", rows);
        place
    }

    /// A copy of a folder of `tests/fixtures/cases`.
    pub fn with_case(name: &str) -> Self {
        let place = Self::new();
        for file in std::fs::read_dir(format!("{ROOT}/tests/fixtures/cases/{name}")).unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), place.path(file.file_name())).unwrap();
        }
        place
    }

    pub fn with_questions(count: usize) -> Self {
        Self::with_rows(&questions(0..count))
    }

    /// Makes the simulator the default endpoint.
    pub fn with_default(self, sim: &Sim) -> Self {
        Self { env: vec![("OPENAI_BASE_URL", sim.url()), ("OPENAI_API_KEY", "test".into())], ..self }
    }

    pub fn unzip(&self, archive: &[u8]) {
        zip::ZipArchive::new(std::io::Cursor::new(archive)).unwrap().extract(self.path("")).unwrap();
    }

    /// Every file under a folder, with its bytes.
    pub fn files(&self, folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = std::fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path());
        let of = |path: PathBuf| {
            if path.is_dir() { self.files(path) } else { [(path.clone(), std::fs::read(path).unwrap())].into() }
        };
        paths.flat_map(of).collect()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn write_lines(&self, name: &str, rows: &[Value]) {
        self.write(name, rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env_remove("OPENAI_API_KEY")
            .env_remove("RUST_LOG")
            .envs(self.env.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Arguments are split at spaces.
    pub fn spawn(&self, arguments: &str) -> Running {
        Running(Some(self.program(BINARY).args(arguments.split_whitespace()).spawn().unwrap()))
    }

    /// `$0` in the script is the binary.
    pub fn spawn_shell(&self, script: &str) -> Running {
        Running(Some(self.program("sh").args(["-c", script, BINARY]).spawn().unwrap()))
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.spawn(&format!("{arguments} --json")).wait()
    }

    /// The summary of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Value {
        self.run(arguments).exits(0).summary()
    }

    /// Every question has two replies, each about that question, and no fault reached them.
    #[track_caller]
    pub fn assert_whole(&self, count: usize) {
        let rows = self.lines("out/answers.jsonl");
        assert_eq!((rows.len(), self.read("out/failed.jsonl").as_str()), (count, ""));
        for row in rows {
            let (replies, question) = (
                row["responses"].as_array().unwrap(),
                row["question"].as_str().unwrap().to_lowercase().replace(['"', '?'], ""),
            );
            assert!(
                replies.len() == 2
                    && replies.iter().all(|reply| reply
                        .as_str()
                        .is_some_and(|reply| reply.contains(&question) && !reply.contains("FAULT"))),
                "{row}"
            );
        }
    }
}

/// Killed when dropped, so that a failing test leaves nothing running.
pub struct Running(pub Option<Child>);

impl Running {
    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    pub fn wait(mut self) -> Ran {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        Ran {
            code: output.status.code(),
            out: String::from_utf8_lossy(&output.stdout).into(),
            err: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = (child.kill(), child.wait());
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        assert!(words.iter().all(|word| self.err.contains(word)), "expected {words:?} in: {}", self.err);
        self
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[track_caller]
pub fn assert_within(share: f64, found: &Value, expected: f64) {
    assert!(found.as_f64().is_some_and(|found| (found / expected - 1.0).abs() <= share), "{found} is not {expected}");
}

/// Each key of `expected`, as a path with slashes, has that value. Numbers agree to three places.
#[track_caller]
pub fn assert_has(summary: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        let found = summary.pointer(&format!("/{key}")).unwrap_or(&Value::Null);
        let is_close = found.as_f64().zip(value.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 0.001);
        assert!(is_close || found == value, "{key} is {found}, not {value}");
    }
}
