//! Translates each line of standard input into French, paying for each line once however often it is run.
//!
//! `cargo run -p idkgen-client --example translate -- http://localhost:8000/v1 MODEL < lines.txt`
//! A key, if the server needs one, is read from `API_KEY`.

use std::sync::Arc;

use idkgen_client::{
    Cache, Endpoint, Job, JobError, Limits, Message, Model, Prefix, Prompt, Rejection, Reply, Review, Role, Session,
};

struct Translate {
    prefix: Arc<Prefix>,
    lines: Vec<String>,
}

impl Job for Translate {
    type Output = String;

    fn rows(&self) -> usize {
        self.lines.len()
    }

    fn prompt(&self, row: usize) -> Result<Prompt, JobError> {
        Ok(Prompt::new(&self.prefix, &self.lines[row]))
    }

    /// Takes the first reply that is not the line itself.
    fn review(&self, row: usize, replies: &[Reply]) -> Review<String> {
        let unchanged = replies.iter().take_while(|reply| reply.text == self.lines[row]).count();
        let rejections = (0..unchanged).map(|position| Rejection { position, reason: "unchanged" }).collect();
        Review { rejections, ..Review::one(replies.get(unchanged).map(|reply| reply.text.clone())) }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [url, name]: [String; 2] =
        std::env::args().skip(1).collect::<Vec<_>>().try_into().map_err(|_| "give a URL and a model")?;
    let endpoint = Endpoint::new(url.parse()?, std::env::var("API_KEY").ok().as_deref())?;
    let instruction = Message { role: Role::System, content: "Translate into French. Write nothing else.".into() };
    let job = Translate {
        prefix: Prefix::new(vec![instruction]),
        lines: std::io::stdin().lines().collect::<Result<_, _>>()?,
    };

    let mut session = Session::new(job, Cache::open("translate-cache")?, Model::new(name), Limits::default())?;
    session.run(&endpoint).await?;
    for row in session.into_rows() {
        println!("{}", row.output.unwrap_or_else(|error| format!("({error})")));
    }
    Ok(())
}
