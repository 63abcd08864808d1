use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use idkgen_client::{Image, Job, Limits, Model, Prefix, Prompt, Reply, Review, Session};
use idkgen_data::read::{self, Needs};
use idkgen_data::{Question, atomic, image};
use rayon::prelude::*;
use serde_json::json;

use crate::config::Config;
use crate::connect::{self, Target};
use crate::drive::{self, drive, open_cache};
use crate::flags::{EndpointFlags, InputFlags};
use crate::summary::{Done, merge, refuse_overwriting, spend};

/// The words that LLaVA's and lmms-eval's published scores were made with.
const SHORT: &str = "Answer the question using a single word or phrase.";
const MAX_TOKENS: u32 = 128;

/// Ask a vision model each question with its image, for `eval`
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  idkgen predict test.jsonl --images coco -o tuned.jsonl --base-url http://localhost:8000/v1 --model tuned"
)]
pub struct Args {
    #[command(flatten)]
    input: InputFlags,
    /// The folder that the image paths start from
    #[arg(long, value_name = "DIR", required_unless_present = "no_image")]
    images: Option<PathBuf>,
    /// The predictions. Until they are written, their cache is FILE.jsonl.cache
    #[arg(short, long, value_name = "FILE.jsonl")]
    output: PathBuf,
    /// What follows the question. Use none to see whether a model abstains by itself
    #[arg(long, value_name = "short|none|TEXT", default_value = "short")]
    instruction: String,
    /// Send the question alone, to see whether a model merely learned question patterns
    #[arg(long)]
    no_image: bool,
    #[command(flatten)]
    endpoint: EndpointFlags,
}

struct Predict<'a> {
    questions: &'a [Question],
    images: HashMap<&'a str, Image>,
    instruction: &'a str,
    prefix: Arc<Prefix>,
    replies: Vec<OnceLock<Reply>>,
}

impl Predict<'_> {
    fn text(&self, question: &Question) -> String {
        if self.instruction.is_empty() {
            question.text.to_string()
        } else {
            format!("{}\n{}", question.text, self.instruction)
        }
    }
}

impl Job for Predict<'_> {
    fn rows(&self) -> usize {
        self.questions.len()
    }

    fn prompt(&self, row: usize) -> idkgen_client::Result<Prompt> {
        let question = &self.questions[row];
        Ok(Prompt {
            prefix: self.prefix.clone(),
            text: self.text(question),
            image: self.images.get(&*question.image).cloned(),
        })
    }

    fn review(&self, row: usize, replies: &[Reply]) -> Review {
        if let Some(first) = replies.first() {
            self.replies[row].get_or_init(|| first.clone());
        }
        Review { missing: replies.is_empty().into(), rejected: Vec::new() }
    }
}

pub fn run(args: &Args) -> Result<Done> {
    refuse_overwriting(&args.output, &args.input.inputs)?;
    ensure!(!args.output.is_dir(), "{} is a folder; name a file with -o", args.output.display());
    let config = Config::load(&args.input.config)?;
    ensure!(
        args.endpoint.base_url.is_some() || config.endpoint.base_url.is_some(),
        "predict has no default endpoint; give --base-url and --model, or a --config that names them"
    );
    let questions = read_questions(args, &config)?;
    let images = args
        .images
        .as_deref()
        .filter(|_| !args.no_image)
        .map(|folder| open_images(folder, &questions))
        .transpose()?
        .unwrap_or_default();
    let instruction = match &*args.instruction {
        "short" => SHORT,
        "none" => "",
        text => text.trim(),
    };
    let target = Target::new(&config, &args.endpoint)?;
    let model = Model {
        temperature: Some(0.0),
        top_p: None,
        logprobs: true,
        keep_cut_off: true,
        ..target.model(&config, &args.endpoint, MAX_TOKENS)?
    };
    let limits = Limits { pack: 1, ..connect::limits(&config, &args.endpoint, None)? };
    let cache_folder = own_cache(args)?;
    let (_scratch, cache) = open_cache(&cache_folder, args.endpoint.dry_run)?;
    let job = Predict {
        questions: &questions,
        images,
        instruction,
        prefix: Prefix::new(Vec::new()),
        replies: vec![OnceLock::new(); questions.len()],
    };
    let mut session = Session::new(&job, &cache, &model, &limits)?;
    let about = json!({"questions": questions.len(), "model": model.name, "instruction": instruction, "no_image": args.no_image});
    if args.endpoint.dry_run {
        let (estimate, text) = drive::dry_run(&session, Some(session.job().prompt(0)?), &[1], false)?;
        return Ok(Done::new(merge(about, estimate), text));
    }
    if session.progress().cache_hits > 0 {
        tracing::warn!(
            "resuming an unfinished run; if another checkpoint is served now, delete {} first",
            cache_folder.display()
        );
    }
    let outcome = drive(&mut session, &target, &model, false);
    let (progress, failures) = (session.progress().clone(), session.failures().clone());
    let summary = merge(merge(about, json!(progress)), json!({"predictions": progress.done}));
    if let Err(stop) = outcome {
        return Ok(Done::stopped(summary, spend(&progress), stop));
    }
    let rows = questions.iter().zip(&job.replies).filter_map(|(question, reply)| {
        let reply = reply.get()?;
        let mut row = json!({
            "question_id": question.id, "image": question.image, "question": question.text, "prompt": job.text(question), "text": reply.text,
            "model_id": reply.model, "instruction": instruction, "no_image": args.no_image,
        });
        reply.confidence.into_iter().for_each(|confidence| row["confidence"] = confidence.into());
        question.pope_split.iter().for_each(|split| row["category"] = json!(split));
        Some(row)
    });
    atomic::write(&args.output, |out| atomic::json_lines(out, rows))?;
    let mut text = format!("{}\nWrote {} predictions to {}.", spend(&progress), progress.done, args.output.display());
    text.extend(
        failures
            .iter()
            .take(10)
            .map(|(&row, (reason, _))| format!("\nQuestion {} failed: {reason}", questions[row].id)),
    );
    drop(cache);
    // The next run may find another checkpoint under this name, so only a run that can still be finished keeps its cache.
    if failures.values().any(|(_, retry_may_help)| *retry_may_help) {
        text += &format!("\n{} questions failed. The same command tries them again.", failures.len());
    } else {
        std::fs::remove_dir_all(&cache_folder)
            .with_context(|| format!("cannot remove {}; delete it before predicting again", cache_folder.display()))?;
    }
    Ok(Done { incomplete: !failures.is_empty(), ..Done::new(summary, text) })
}

fn read_questions(args: &Args, config: &Config) -> Result<Vec<Question>> {
    // With no image sent, no path is needed.
    let template = args.input.image_template.as_deref().or(args.no_image.then_some("{id}"));
    let mut questions = read::read_questions(&args.input.inputs, Needs::Predicting, &config.read_options(template)?)?;
    if let Some(limit) = args.input.limit {
        questions.sort_by_cached_key(idkgen_data::select::sample_order);
        questions.truncate(limit);
    }
    Ok(questions)
}

fn open_images<'a>(folder: &Path, questions: &'a [Question]) -> Result<HashMap<&'a str, Image>> {
    let paths = image::check_all_exist(folder, questions.iter().map(|question| &*question.image))?;
    let opened = paths.par_iter().map(|&path| {
        let media_type = image::media_type(path).with_context(|| {
            format!("{path:?} is not a JPEG, PNG, GIF, WebP, BMP or TIFF file; check the image column")
        })?;
        Ok((
            path,
            Image::open(image::inside(folder, path)?, media_type)
                .with_context(|| format!("cannot use the image {path:?}"))?,
        ))
    });
    opened.collect()
}

/// Under `--cache`, each output still gets a folder of its own.
fn own_cache(args: &Args) -> Result<PathBuf> {
    let name = || {
        anyhow::Ok(format!(
            "predict-{:016x}",
            idkgen_data::stable_hash("predict", &std::path::absolute(&args.output)?.to_string_lossy())
        ))
    };
    args.endpoint
        .cache
        .as_ref()
        .map_or_else(|| Ok(args.output.with_added_extension("cache")), |shared| Ok(shared.join(name()?)))
}
