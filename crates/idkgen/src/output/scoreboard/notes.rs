//! What a reader must know beside the scores. Nothing is said of what did not happen.

use idkgen_abstain::Verdict;
use idkgen_eval::{Evaluation, Marking, Outcome};

use super::rows::signed;
use super::{Entry, Scoreboard};

#[derive(Default)]
struct Notes(Vec<String>);

impl Notes {
    fn count(&mut self, subject: &str, count: usize, what: &str) {
        if count > 0 {
            self.0.push(format!("{subject}: {count} {what}."));
        }
    }
}

impl Scoreboard<'_> {
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Notes::default();
        for entry in &self.entries {
            of_file(&mut notes, entry);
            of_replies(&mut notes, entry);
            of_comparison(&mut notes, entry, &self.entries[0]);
        }
        let gold = self.entries[0].evaluation.gold;
        let counts = [
            (gold.disputed(), "questions are disputed, so they count as neither answerable nor unanswerable"),
            (gold.count(Marking::AnyMatch), "questions have one or a few accepted answers, and any match is right"),
            (gold.unlabelled, "questions have no answers, and are left out"),
        ];
        counts.into_iter().for_each(|(count, what)| notes.count("gold", count, what));
        notes.0
    }
}

fn of_file(notes: &mut Notes, Entry { label, evaluation, chosen_column, .. }: &Entry) {
    if evaluation.gold.is_absent && evaluation.has_verdicts() {
        let [abstain, hedge, answer] = [Verdict::Abstains, Verdict::Hedges, Verdict::Answers]
            .map(|verdict| evaluation.count(|outcome| outcome.verdict == Some(verdict)));
        notes.0.push(format!(
            "{label}: {abstain} abstain, {hedge} hedge and {answer} answer. --gold says whether they should."
        ));
    }
    let Evaluation { extra, duplicates, .. } = *evaluation;
    notes.count(
        label,
        evaluation.missing(),
        "predictions are missing or failed, and count as the worst case in every score",
    );
    notes.count(label, extra, "predictions are for no gold question, and are left out");
    notes.count(label, duplicates, "predictions are duplicates; the first counts");
    if let Some(column) = chosen_column {
        notes.0.push(format!(
            "{label}: the predictions were read from `{column}`; --column prediction=NAME chooses another column."
        ));
    }
}

fn of_replies(notes: &mut Notes, entry: &Entry) {
    let Entry { label, evaluation, .. } = entry;
    let mut count = |counts: fn(&Outcome) -> bool, what| notes.count(label, evaluation.count(counts), what);
    count(|outcome| outcome.is_empty, "replies are empty or stop in mid-thought, and count as abstentions");
    count(
        |outcome| outcome.is_wrapped,
        "replies are wrapped in reasoning, markup or an echo of the prompt. The published scripts take them as they stand, and the other scores unwrap them",
    );
    count(|outcome| outcome.is_unreadable, "replies to yes/no questions are unreadable as either, and count as wrong");
    count(
        |outcome| outcome.verdict.is_none(),
        if evaluation.has_verdicts() {
            "replies are in a language that has no phrases, and are left out of the scores that need a verdict"
        } else {
            "replies are in a language that has no phrases, so there are no scores that need a verdict; add `declines` and `absences` for it under [phrases] in the config"
        },
    );
    let can_have_curve = evaluation.has_verdicts() && entry.score("abstention.selective_accuracy").is_some();
    if can_have_curve && entry.score("abstention.aurc").is_none() {
        count(
            |outcome| outcome.prediction.confidence.is_some(),
            "replies have a confidence, and the risk-coverage curve needs one with every answer",
        );
    }
    if let Some(abstentions) = evaluation.pope_abstentions().filter(|counts| counts.as_yes + counts.as_no > 0) {
        notes.0.push(format!(
            "{label}: POPE's script took {} abstentions for yes and {} for no.",
            abstentions.as_yes, abstentions.as_no
        ));
    }
}

fn of_comparison(notes: &mut Notes, Entry { label, comparison, .. }: &Entry, base: &Entry) {
    let Some(comparison) = comparison else { return };
    if comparison.identical {
        notes.0.push(format!("{label} is identical to {}: was the same model served for both?", base.label));
    } else if let Some(change) = &comparison.accuracy_change {
        let mut note = format!(
            "{label}: of the {} points of exact-match accuracy, {} are from new abstentions, {} from different answers, {} from wording and {} from questions that the base abstained on or either lacks.",
            signed(change.total),
            signed(change.from_abstention),
            signed(change.from_answers),
            signed(change.from_wording),
            signed(change.from_other)
        );
        if change.new_abstentions > 0 {
            note += &format!(
                " {} had {} of the {} new abstentions right.",
                base.label, change.new_abstentions_base_right, change.new_abstentions
            );
        }
        notes.0.push(note);
    }
}
