//! Translates each line of standard input into French, paying for each line once however often it is run.
//!
//! `cargo run -p idkgen-client --example translate -- http://localhost:8000/v1 MODEL < lines.txt`
//! A key, if the server needs one, is read from `API_KEY`.

use std::sync::{Arc, OnceLock};

use idkgen_client::{
    Auth, Cache, CancellationToken, Endpoint, Job, Limits, Message, Model, Prefix, Prompt, Reply, Review, Session,
    Watch,
};

struct Translate {
    prefix: Arc<Prefix>,
    lines: Vec<String>,
    french: Vec<OnceLock<String>>,
}

impl Job for Translate {
    fn rows(&self) -> usize {
        self.lines.len()
    }

    fn prompt(&self, row: usize) -> idkgen_client::Result<Prompt> {
        Ok(Prompt { prefix: self.prefix.clone(), text: self.lines[row].clone(), image: None })
    }

    fn review(&self, row: usize, replies: &[Reply]) -> Review {
        let good = replies.iter().position(|reply| reply.text != self.lines[row]);
        if let Some(at) = good {
            self.french[row].get_or_init(|| replies[at].text.clone());
        }
        Review {
            missing: good.is_none().into(),
            rejected: (0..good.unwrap_or(replies.len())).map(|at| (at, "unchanged")).collect(),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [url, name]: [String; 2] =
        std::env::args().skip(1).collect::<Vec<_>>().try_into().map_err(|_| "give a URL and a model")?;
    let endpoint = Endpoint::new(url.parse()?, std::env::var("API_KEY").ok().as_deref(), Auth::Bearer, [])?;
    let (model, limits) = (Model { name, max_tokens: 200, ..Model::default() }, Limits::default());
    let cache = Cache::open("translate-cache".as_ref())?;

    let lines = std::io::stdin().lines().collect::<Result<Vec<_>, _>>()?;
    let prefix =
        Prefix::new(vec![Message { role: "system", content: "Translate into French. Write nothing else.".into() }]);
    let job = Translate { prefix, french: vec![OnceLock::new(); lines.len()], lines };
    let mut watch =
        Watch { cancel: CancellationToken::new(), progress: &mut |now| eprint!("\r{} of {}", now.done, now.rows) };
    Session::new(&job, &cache, &model, &limits)?.run(&endpoint, &mut watch).await?;

    eprintln!();
    job.french.iter().for_each(|line| println!("{}", line.get().map_or("", String::as_str)));
    Ok(())
}
