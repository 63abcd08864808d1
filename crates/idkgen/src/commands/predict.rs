use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use idkgen_abstain::final_text;
use idkgen_client::{Image, Limits, Model, OnCutOff, Progress, Reasoning, Reply, Sending, Session};
use idkgen_data::prompt::SHORT_INSTRUCTION;
use idkgen_data::read::{self, Needs};
use idkgen_data::{Question, atomic, files, image};
use idkgen_eval::Readers;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::output::counted;
use crate::output::dry_run;
use crate::output::record::Spending;
use crate::output::summary::{Done, merge};
use crate::pipeline::predict::{self, CutOffs, Predict};
use crate::prompts;
use crate::settings::config::Config;
use crate::settings::endpoint::{self, Target};
use crate::settings::flags::{EndpointFlags, InputFlags};
use crate::settings::{caches, load_config};
use crate::terminal::{self, advice};

const MAX_TOKENS: u32 = 128;
const FAILURES_SHOWN: usize = 10;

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
    /// The predictions. Until every question has one, their cache is FILE.jsonl.cache
    #[arg(short, long, value_name = "FILE.jsonl")]
    output: PathBuf,
    /// What follows the question. Use none to see whether a model abstains by itself
    #[arg(long, value_name = "short|none|TEXT", default_value = "short")]
    instruction: String,
    /// Send the question alone, to see whether a model merely learned question patterns
    #[arg(long)]
    no_image: bool,
    /// Go on even if the server's token counts say that it drops the image
    #[arg(long)]
    no_image_check: bool,
    /// Go on even if most replies are cut off at the token cap
    #[arg(long)]
    keep_cut_off: bool,
    #[command(flatten)]
    endpoint: EndpointFlags,
}

pub fn run(args: &Args) -> Result<Done> {
    files::will_write(&args.output)?;
    ensure!(!args.output.is_dir(), "{} is a folder; name a file with -o", args.output.display());
    let config = load_config(&args.input.config)?;
    ensure!(
        args.endpoint.base_url.is_some() || config.endpoint.base_url.is_some(),
        "predict has no default endpoint; give --base-url and --model, or a --config that names them"
    );
    ensure!(
        args.endpoint.cache.is_some() || !atomic::is_poured(&args.output),
        "the cache cannot stand beside a pipe; give --cache a folder"
    );
    let questions = read_questions(args, &config)?;
    let phrases = prompts::phrases_in_force(&config)?;
    let readers = Readers::new(&phrases, config.votes)?;
    let images = args
        .images
        .as_deref()
        .filter(|_| !args.no_image)
        .map(|folder| open_images(folder, &questions))
        .transpose()?
        .unwrap_or_default();
    let instruction = match &*args.instruction {
        "short" => SHORT_INSTRUCTION,
        "none" => "",
        text => text.trim(),
    };
    let target = Target::new(&config, &args.endpoint)?;
    let model = model(args, &config, &target)?;
    let limits = Limits { pack: 1, ..endpoint::limits(&config, &args.endpoint, None)? };
    let cache_folder = own_cache(args)?;
    let caches::Opened { cache, scratch: _scratch } = caches::open(&cache_folder, args.endpoint.dry_run)?;
    let about = json!({"questions": questions.len(), "model": model.name, "instruction": instruction, "no_image": args.no_image});
    let cut_offs = CutOffs::new(model.max_tokens, args.keep_cut_off);
    let job = Predict::new(&questions, images, instruction, cut_offs, &cache_folder);
    let mut session = Session::new(job, cache, model, limits)?;
    if args.endpoint.dry_run {
        let done = dry_run::report(&session, dry_run::first_prompt(session.job())?, &[1], Sending::Online)?;
        return Ok(Done::new(merge(about, done.summary), done.text));
    }
    session.job().check_one_model(&session.provenance().models)?;
    if session.progress().cache_hits > 0 {
        tracing::warn!(
            "resuming an unfinished run; if another checkpoint is served under the same name now, delete {} first",
            cache_folder.display()
        );
    }

    let outcome = terminal::session::run(&mut session, &target, Sending::Online);
    let (progress, notes) = (session.progress(), advice::on_notices(session.notices()));
    let summary = merge(merge(about, json!(progress)), json!({"predictions": progress.done, "notes": notes}));
    let (mut answered, mut failures) = (Vec::new(), Vec::new());
    for (question, result) in questions.iter().zip(session.into_rows()) {
        match result.output {
            Ok(reply) => answered.push((question, reply)),
            Err(error) => failures.push((question, error)),
        }
    }
    let replies = || answered.iter().map(|(_, reply)| reply);
    if let Err(stop) = outcome.and_then(|()| cut_offs.check_all(replies()).map_err(|error| anyhow!(error))) {
        return Ok(Done::stopped(summary, Spending::from(&progress).to_string(), stop));
    }

    let rows = answered.iter().map(|(question, reply)| row(args, instruction, question, reply, &readers));
    atomic::write(&args.output, |out| atomic::json_lines(out, rows))?;
    let with_confidence = replies().filter(|reply| reply.confidence.is_some()).count();
    let cut_off = replies().filter(|reply| reply.cut_off_at.is_some()).count();
    let mut text = describe(args, &progress, with_confidence, cut_off);
    // The next run may find another checkpoint under this name, so only a run that is not complete keeps its cache.
    if failures.is_empty() {
        std::fs::remove_dir_all(&cache_folder)
            .with_context(|| format!("cannot remove {}; delete it before predicting again", cache_folder.display()))?;
    } else {
        for (question, error) in failures.iter().take(FAILURES_SHOWN) {
            text += &format!("\nQuestion {}: {}", question.id, advice::on_row(error));
        }
        text += &format!("\n{} failed. The same command tries again.", counted(failures.len(), "question"));
    }
    let summary = merge(summary, json!({"with_confidence": with_confidence, "cut_off": cut_off}));
    Ok(Done { incomplete: !failures.is_empty(), ..Done::new(summary, text) })
}

fn model(args: &Args, config: &Config, target: &Target) -> Result<Model> {
    let model = target.model(config, &args.endpoint, MAX_TOKENS)?;
    Ok(Model {
        temperature: Some(0.0),
        top_p: None,
        logprobs: true,
        on_cut_off: OnCutOff::Keep,
        check_images: !args.no_image_check,
        // Reasoning is a part of what is being scored, so it is not turned off unasked.
        reasoning: if model.reasoning == Reasoning::Off { Reasoning::Off } else { Reasoning::Keep },
        ..model
    })
}

fn row(args: &Args, instruction: &str, question: &Question, reply: &Reply, readers: &Readers) -> Value {
    let prompt = predict::prompt_text(question, instruction);
    let text = final_text(&reply.text, &prompt).answer().to_owned();
    let mut row = json!({
        "question_id": question.id, "image": question.image, "question": question.text, "prompt": prompt, "text": text,
        "verdict": readers.verdict(&question.text, &text), "model_id": reply.model, "instruction": instruction, "no_image": args.no_image,
    });
    if text != reply.text {
        row["raw_text"] = json!(reply.text);
    }
    if !question.image_id.is_empty() {
        row["image_id"] = json!(question.image_id);
    }
    reply.confidence.into_iter().for_each(|confidence| row["confidence"] = confidence.into());
    question.pope_split.iter().for_each(|split| row["category"] = json!(split));
    row
}

fn describe(args: &Args, progress: &Progress, with_confidence: usize, cut_off: usize) -> String {
    let mut text = format!(
        "{}\nWrote {} to {}.",
        Spending::from(progress),
        counted(progress.done, "prediction"),
        args.output.display()
    );
    if with_confidence < progress.done {
        let lacking = progress.done - with_confidence;
        text += &format!("\nThe server gave no logprobs for {lacking} of them, so those have no confidence.");
    }
    if cut_off > 0 {
        text += &format!("\n{cut_off} of them were cut off at the token cap; --max-tokens raises it.");
    }
    text
}

fn read_questions(args: &Args, config: &Config) -> Result<Vec<Question>> {
    let needs = if args.no_image { Needs::PredictingBlind } else { Needs::Predicting };
    let mut questions =
        read::read_questions(&args.input.inputs, needs, &config.read_options(args.input.image_template.as_deref())?)?
            .rows;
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
