//! What the user should know of a selection before it is paid for.

use std::collections::HashSet;

use idkgen_abstain::Basis;
use idkgen_data::select::{Funnel, Omission, Options, PredictionCounts, Rule, Selected};

use super::Chosen;
use crate::output::counted;
use crate::output::record::{describe_omissions, describe_predictions, describe_twins};
use crate::prompts::PromptSet;

impl Chosen {
    pub(super) fn why_empty(&self) -> String {
        let Funnel { questions_read, matched, held_out, ref left_out, .. } = self.funnel;
        let additions = [
            self.funnel.twins.as_ref().map(describe_twins),
            self.funnel.predictions.as_ref().map(describe_predictions),
        ];
        let additions: Vec<_> = additions.into_iter().flatten().collect();
        if matched == 0 && !additions.is_empty() {
            return format!("the selection keeps nothing. {}", additions.join(" "));
        }
        if matched == 0 {
            return format!(
                "the selection keeps none of the {questions_read} questions, since their answers voice no doubt that the rule knows; try --twins N or --predictions FILE, which need no doubt, or --select all, or add your phrases under [phrases] in the config"
            );
        }
        let unsure = match left_out.values().sum::<usize>() {
            0 => String::new(),
            count => {
                format!(". {count} were left out ({}); --select paper keeps such rows", describe_omissions(left_out))
            }
        };
        format!(
            "the selection keeps nothing: of the {matched} questions that match, --holdout drops {held_out}, --exclude {} and --review {}{unsure}",
            self.excluded, self.reviewed.dropped
        )
    }

    pub(super) fn warn(&self, set: &PromptSet) {
        let (Options { rule, repertoire, answerable, .. }, name) = (self.options, set.source.name());
        if answerable > 0.0 && !repertoire.answers {
            tracing::warn!(
                "the prompt set {name} has no wording for the stance `plain`, so the data has no counter-examples; docs/prompts.md says how to add it"
            );
        } else if self.funnel.shortfall > 0 {
            tracing::warn!(
                "the input has too few counter-examples: it lacks {}. They come from its questions that people agree on, so give the whole data set",
                self.funnel.shortfall
            );
        }
        if !repertoire.hedges && !set.source.is_built_in() && rule != Rule::Balanced {
            tracing::warn!(
                "the prompt set {name} has no wording for the stance `likely`, so every selected row declines, whatever its votes"
            );
        }
        if self.funnel.left_out.contains_key(&Omission::NotInPrompts) && !set.source.is_built_in() {
            tracing::warn!(
                "the prompt set {name} has no wording for some stances, so those rows are left out; `--select paper` keeps every row"
            );
        }
        let is_overruled = |row: &&Selected| {
            !matches!(row.guidance.basis, Basis::Review | Basis::Model)
                && row.question.recorded.is_some_and(|recorded| recorded.stance != row.guidance.stance)
        };
        if let Some(row) = self.rows.iter().find(is_overruled) {
            tracing::warn!(
                "the input gives another stance to {}, such as {:?}. A stance is worked out from the votes; to set one, use --review",
                counted(self.rows.iter().filter(is_overruled).count(), "row"),
                row.question.id
            );
        }
        if let Some(PredictionCounts { right, wrong, over_cap: 0, .. }) = self.funnel.predictions
            && wrong > right
        {
            tracing::warn!(
                "the model is wrong more often than right, so this data teaches it to decline most questions; --max-unsure 0.2 caps that. If it is better than this, look at `idkgen eval --details` on the same files"
            );
        }
        if let Some(PredictionCounts { right: 0, wrong: 0, .. }) = self.funnel.predictions {
            tracing::warn!(
                "no prediction is surely right or wrong, so they add no row; `idkgen eval --details` shows how each is read"
            );
        }
        let mut orphaned: HashSet<_> = self.rows.iter().filter_map(|row| row.question.twin_of()).collect();
        for row in self.rows.iter().filter(|row| row.guidance.stance.gives_answer()) {
            orphaned.remove(row.question.id.as_str());
        }
        if let Some(first) = orphaned.iter().min() {
            tracing::warn!(
                "the data has a twin and no answer on the original photo for {}, such as {first:?}, so the wording alone says to decline; drop those twins too",
                counted(orphaned.len(), "question")
            );
        }
        if let [first, ..] = &self.reviewed.unmatched[..] {
            tracing::warn!(
                "the review names {} not among the selected rows, such as {first:?}; a review changes rows, and adds none",
                counted(self.reviewed.unmatched.len(), "question")
            );
        }
    }
}
