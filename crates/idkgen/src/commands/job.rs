//! What `run` and `batch export` share: all that is settled before the first request.

use anyhow::Result;
use idkgen_abstain::checks::Checks;
use idkgen_data::select::Options;

use crate::output::record::{Fingerprint, PromptsUsed, Recipe, SelectionSettings};
use crate::pipeline::choose::{self, Chosen};
use crate::pipeline::read;
use crate::pipeline::write::model::{Generate, ModelWriter};
use crate::prompts::{PromptSet, Voices};
use crate::settings::config::Config;
use crate::settings::flags::JobFlags;
use crate::settings::load_config;

pub struct Job<'a> {
    flags: &'a JobFlags,
    pub config: Config,
    pub set: PromptSet,
    pub checks: Checks,
    pub chosen: Chosen,
}

impl<'a> Job<'a> {
    pub fn prepare(flags: &'a JobFlags) -> Result<Self> {
        let config = load_config(&flags.input.config)?;
        let set = PromptSet::load(flags.selection.prompts.as_deref(), &config)?;
        let (checks, input) =
            rayon::join(|| set.checks(), || read::read(&flags.input, &flags.selection, &config, &set));
        let (checks, input) = (checks?, input?);
        let options = choose::options(&flags.input, &flags.selection, &config, set.repertoire);
        let mut chosen = choose::choose(input, options, &set)?;
        if let Some(shard) = flags.shard {
            chosen.keep_shard(shard);
        }
        Ok(Self { flags, config, set, checks, chosen })
    }

    /// For each row.
    pub fn replies(&self) -> usize {
        self.flags.replies.unwrap_or(self.config.sampling.replies)
    }

    pub fn model_writer<'j>(&'j self, voices: &'j Voices) -> Result<ModelWriter<'j>> {
        let generate = Generate::new(self.chosen.rows_to_write(), voices, &self.checks, self.replies());
        ModelWriter::open(generate, &self.config, self.flags)
    }

    pub fn recipe(&self) -> Result<Recipe> {
        let Options { rule, answerable, limit, max_answer_words, .. } = self.chosen.options;
        Ok(Recipe {
            version: env!("CARGO_PKG_VERSION").into(),
            config: self.config.name.clone(),
            inputs: self.flags.input.inputs.iter().map(|path| Fingerprint::of(path)).collect(),
            reviews: self.flags.selection.review.iter().map(|path| Fingerprint::of(path)).collect(),
            predictions_file: self.flags.selection.predictions.as_deref().map(Fingerprint::of),
            prompts: PromptsUsed { name: self.set.source.name(), blake3: self.set.source.hash()? },
            selection: SelectionSettings {
                rule,
                answerable,
                limit,
                max_answer_words,
                votes: self.config.votes,
                twins: self.flags.selection.twins,
                max_unsure: self.flags.selection.max_unsure,
            },
            replies: Some(self.replies()),
            shard: self.flags.shard.map(|shard| format!("{}/{}", shard.index, shard.count)),
        })
    }
}
