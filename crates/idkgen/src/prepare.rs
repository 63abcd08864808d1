//! Everything that `run` and `batch export` settle before the first request, so that every mistake shows for free.

use anyhow::{Context, Result};
use idkgen_abstain::Phrases;
use idkgen_abstain::checks::Checks;
use idkgen_abstain::text::trainer_markup;
use idkgen_client::Session;
use idkgen_data::Question;
use idkgen_data::select::Selected;
use serde_json::{Value, json};

use crate::caches;
use crate::config::Config;
use crate::connect::{self, Target};
use crate::flags::JobFlags;
use crate::generate::Generate;
use crate::plan::Plan;
use crate::prompts::{Prompts, SetSettings, Source};
use crate::summary::merge;

/// Two short sentences fit twice over.
const MAX_TOKENS: u32 = 80;

const MAX_QUESTION_BYTES: usize = 50_000;

pub struct Prepared {
    pub config: Config,
    pub source: Source,
    settings: SetSettings,
    phrases: Phrases,
    pub plan: Plan,
    /// Of the selection, `unfit` included.
    pub summary: Value,
    /// The ids of selected questions that are never asked, and why.
    pub unfit: Vec<(String, String)>,
}

impl Prepared {
    pub fn new(flags: &JobFlags) -> Result<Self> {
        let config = Config::load(&flags.input.config)?;
        let source = Source::find(flags.prompts.as_deref(), &config)?;
        let settings = source.settings()?;
        let phrases = config.phrases()?.with(&settings.phrases).with_context(|| source.shown("set.toml"))?;
        let mut plan = Plan::new(&flags.input, &flags.selection, &config, &phrases)?;
        if let Some((index, count)) = flags.shard {
            plan.keep_shard(index, count);
        }
        let summary = plan.summary();
        let unfit = plan.selected.extract_if(.., |selected| unfit_reason(&selected.question).is_some());
        let unfit = unfit
            .filter_map(|Selected { question, .. }| Some((question.id.to_string(), unfit_reason(&question)?)))
            .collect();
        Ok(Self { config, source, settings, phrases, plan, summary, unfit })
    }

    pub fn checks(&self) -> Result<Checks<'_>> {
        let settings = [self.settings.checks.clone(), self.settings.answerable_checks.clone()];
        Checks::new(settings, &self.phrases, &self.plan.votes).with_context(|| self.source.shown("set.toml"))
    }

    /// Opens the cache and hands `work` a session.
    pub fn with_session<T>(
        &self,
        flags: &JobFlags,
        work: impl FnOnce(Session<Generate>, &Target) -> Result<T>,
    ) -> Result<T> {
        let questions = &self.plan.selected;
        let prompts = Prompts::new(
            &self.source,
            &self.settings,
            &self.plan.votes,
            questions.iter().any(|selected| selected.counter_example),
        )?;
        let checks = self.checks()?;
        let target = Target::new(&self.config, &flags.endpoint)?;
        let model = target.model(&self.config, &flags.endpoint, MAX_TOKENS)?;
        let limits = connect::limits(&self.config, &flags.endpoint, flags.pack)?;
        let (_scratch, cache) =
            caches::open(&self.config.cache_folder(flags.endpoint.cache.as_deref()), flags.endpoint.dry_run)?;
        let other_model = cache.some_model().filter(|cached| !cached.starts_with(&model.name));
        let session = Session::new(Generate::new(questions, &prompts, &checks), cache, model, limits)?;
        if let Some(other) = other_model.filter(|_| session.progress().cache_hits == 0) {
            tracing::warn!(
                "the cache has replies from {other:?}, and none for this job; to use those, give the --model that they were asked of"
            );
        }
        work(session, &target)
    }

    /// What `run.json` says of the job, whichever writer does it.
    pub fn record(&self, flags: &JobFlags) -> Result<Value> {
        let input = |path: &std::path::PathBuf| {
            // A pipe cannot be read twice.
            let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
            let hash =
                file.and_then(|file| Some(blake3::Hasher::new().update_reader(file).ok()?.finalize().to_string()));
            json!({"path": path.to_string_lossy(), "blake3": hash})
        };
        let record = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "config": self.config.name,
            "inputs": flags.input.inputs.iter().map(input).collect::<Vec<_>>(),
            "prompts": {"name": self.source.name(), "blake3": self.source.hash()?},
            "selection": self.plan.settings,
            "shard": flags.shard.map(|(index, count)| format!("{index}/{count}")),
        });
        Ok(merge(self.summary.clone(), record))
    }
}

fn unfit_reason(question: &Question) -> Option<String> {
    if question.text.len() + question.answers.iter().map(str::len).sum::<usize>() > MAX_QUESTION_BYTES {
        return Some(format!("the question and its answers are over the limit of {MAX_QUESTION_BYTES} bytes"));
    }
    trainer_markup(&question.text).map(|markup| format!("the question holds {markup:?}, which breaks trainers"))
}
