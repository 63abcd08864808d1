//! Flags that several subcommands share, as typed. They are laid over the config.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use idkgen_data::select::Rule;

pub const DEFAULT_CACHE: &str = ".idkgen-cache";
pub const MAX_REPLIES: usize = 16;

#[derive(Args, Default)]
pub struct ConfigFlags {
    /// A config file, or a built-in name: openai, azure, vllm, llama-cpp, ollama, transformers, offline, paper, balanced, things.
    /// May be repeated, and a later one overrides an earlier one
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,
    /// Your own name or dotted path for a column, such as question=data.text; may be repeated. FIELD is question_id,
    /// question, image, image_id, answers, answerable, prediction or confidence
    #[arg(long, value_name = "FIELD=NAME")]
    pub column: Vec<String>,
}

#[derive(Args)]
pub struct InputFlags {
    /// Questions with their answers: one file, a questions and an annotations file, or several shards
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub config: ConfigFlags,
    /// The image path for rows with only an id, such as 'train2014/COCO_train2014_{id12}.jpg'
    #[arg(long, value_name = "TEXT")]
    pub image_template: Option<String>,
    /// Keep a sample of this many, counter-examples and twins included; a larger one includes a smaller one
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    pub limit: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectFlags {
    /// Which questions to keep [default: balanced]
    #[arg(long, value_parser = PossibleValuesParser::new(Rule::ALL.map(Rule::name)).try_map(|name| Rule::ALL.into_iter().find(|rule| rule.name() == name).ok_or("")))]
    pub select: Option<Rule>,
    /// A prompt set's folder, or a built-in name: calibrated, paper, korean [default: calibrated]
    #[arg(long, value_name = "SET")]
    pub prompts: Option<PathBuf>,
    /// This many plainly answered rows for each row of another stance [default: 1 under balanced, else 0]
    #[arg(long, value_name = "RATIO", value_parser = amount)]
    pub answerable: Option<f64>,
    /// Add this many twins, with their originals: a question put to a photo without the thing that it asks about
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    pub twins: Option<usize>,
    /// Your model's answers to the input: where people agree, its mistakes become `unsure` rows and the rest `plain`
    #[arg(long, value_name = "FILE")]
    pub predictions: Option<PathBuf>,
    /// At most this share of the rows from --predictions is `unsure`, so that the model declines less often [default: 1]
    #[arg(long, value_name = "SHARE", value_parser = share, requires = "predictions")]
    pub max_unsure: Option<f64>,
    /// Drop the selected rows whose ids are in this file
    #[arg(long, value_name = "IDS_FILE")]
    pub exclude: Vec<PathBuf>,
    /// Make this file's changes to the selected rows: each line has a question_id, with "drop": true, a stance or responses
    #[arg(long, value_name = "FILE.jsonl")]
    pub review: Vec<PathBuf>,
    /// Drop every question on an image of this benchmark; may be repeated
    #[arg(long, value_name = "INPUT")]
    pub holdout: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Endpoint")]
pub struct EndpointFlags {
    /// The API's URL, usually ending in /v1. For another host, the config's key and model do not follow
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// The model's name at that URL
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The environment variable that holds the key
    #[arg(long, value_name = "NAME")]
    pub api_key_env: Option<String>,
    /// Where paid replies are kept [default: .idkgen-cache]
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// At most this many requests a minute [default: learned]
    #[arg(long, value_name = "N", value_parser = count::<u64>)]
    pub rpm: Option<u64>,
    /// At most this many tokens a minute [default: learned]
    #[arg(long, value_name = "N", value_parser = count::<u64>)]
    pub tpm: Option<u64>,
    /// At most this many requests in flight [default: learned]
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    pub concurrency: Option<usize>,
    /// The deadline for one request [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = amount)]
    pub timeout: Option<f64>,
    /// The token cap on one reply; room for reasoning is added as needed [default: 80; for predict, 128]
    #[arg(long, value_name = "N", value_parser = count::<u32>)]
    pub max_tokens: Option<u32>,
    /// Stop before this invocation spends more; needs prices in the config
    #[arg(long, value_name = "USD", value_parser = amount)]
    pub max_cost: Option<f64>,
    /// Send nothing; show one prompt, and what the job would take
    #[arg(long)]
    pub dry_run: bool,
}

pub fn count<T: std::str::FromStr + PartialOrd + From<u8>>(text: &str) -> Result<T, &'static str> {
    text.replace('_', "").parse().ok().filter(|number| *number >= T::from(1)).ok_or("give a whole number of 1 or more")
}

pub fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0).ok_or("give a number of 0 or more")
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    amount(text).ok().filter(|share| *share <= 1.0).ok_or("give a share from 0 to 1, such as 0.25")
}

/// The flags of `run` and `batch export`.
#[derive(Args)]
pub struct JobFlags {
    #[command(flatten)]
    pub input: InputFlags,
    /// How many replies to write for each question [default: 2]
    #[arg(long, value_name = "N", value_parser = replies)]
    pub replies: Option<usize>,
    /// Put this many questions in one request, to send the examples once for all
    #[arg(long, value_name = "K", value_parser = count::<usize>)]
    pub pack: Option<usize>,
    /// Do only part I of N, counting from 0
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub selection: SelectFlags,
    #[command(flatten)]
    pub endpoint: EndpointFlags,
}

#[derive(Args)]
pub struct CacheFlag {
    /// The cache's folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_CACHE)]
    pub cache: PathBuf,
}

#[derive(Clone, Copy)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parse = |(index, count): (&str, &str)| Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? });
    let shard = text.split_once('/').and_then(parse);
    shard.filter(|shard| shard.index < shard.count).ok_or("give I/N with I from 0 to N-1, such as 0/4")
}

fn replies(text: &str) -> Result<usize, String> {
    count(text).ok().filter(|count| *count <= MAX_REPLIES).ok_or(format!("give a whole number from 1 to {MAX_REPLIES}"))
}
