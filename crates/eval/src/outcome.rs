//! How one prediction did on its own question.

use idkgen_abstain::text::clean;
use idkgen_abstain::{FinalText, Language, Verdict, final_text};
use idkgen_data::Question;
use idkgen_data::read::Prediction;

use crate::commitment::{Commitment, agreed_answer_in, commitment};
use crate::{Facts, Marking, Readers, accuracy, published};

/// More words than this make a sentence.
const SHORT_ANSWER_WORDS: usize = 4;
/// What VizWiz, and the prompts written for it, call every abstention.
const ABSTENTION: &str = "unanswerable";

/// One prediction, marked.
#[derive(Clone, Debug)]
pub struct Outcome<'a> {
    /// As it was read.
    pub prediction: &'a Prediction,
    /// `None` in a language that has no phrases.
    pub verdict: Option<Verdict>,
    /// Of the answer that the reply commits to, from 0 to 1.
    pub committed_accuracy: f64,
    /// Whether it answers a yes/no question with neither.
    pub is_unreadable: bool,
    /// Whether it is too long for a short answer.
    pub is_sentence: bool,
    /// Whether its final text is not the whole of it.
    pub is_wrapped: bool,
    /// Whether nothing is left of it as a final text.
    pub is_empty: bool,
    /// The rest are by the published scripts, which take the text as it stands.
    pub keyword: bool,
    /// From 0 to 1, always normalising.
    pub accuracy: f64,
    /// From 0 to 1, by the VQA authors' script.
    pub accuracy_official: f64,
    /// By POPE's parser, for a POPE question.
    pub pope_says_yes: bool,
}

impl<'a> Outcome<'a> {
    /// Whether two people or more gave its answer.
    pub fn is_right(&self) -> bool {
        self.committed_accuracy >= 0.5
    }

    pub(crate) fn into_abstention(self) -> Self {
        Self { verdict: Some(Verdict::Abstains), committed_accuracy: 0.0, is_unreadable: false, ..self }
    }

    pub(crate) fn new(question: &Question, facts: &Facts, prediction: &'a Prediction, readers: &Readers) -> Self {
        let (raw, answers) = (&*prediction.text, &question.answers);
        let reply = final_reply(question, prediction);
        // Spelled as the human answers were when they were read.
        let as_it_stands = clean(raw);
        let is_wrapped = reply.text != raw.trim();
        let mark = |text: &str| match facts.marking {
            Marking::Unmarked => 0.0,
            Marking::Panel => accuracy::always(text, answers),
            Marking::AnyMatch | Marking::Pope { .. } => accuracy::any_match(text, answers),
        };
        let raw_mark = mark(&as_it_stands);
        let own_mark = if is_wrapped { raw_mark.max(mark(&clean(reply.answer()))) } else { raw_mark };
        let Judged { verdict, committed_accuracy, is_unreadable } =
            judge(question, facts, prediction, reply.answer(), own_mark, mark, readers);
        Self {
            prediction,
            verdict,
            committed_accuracy,
            is_unreadable,
            is_sentence: reply.text.split_whitespace().count() > SHORT_ANSWER_WORDS,
            is_wrapped,
            is_empty: reply.text.is_empty(),
            keyword: published::has_keyword(raw),
            // No script is published for a list of accepted answers.
            accuracy: if facts.marking == Marking::Panel { raw_mark } else { own_mark },
            accuracy_official: if facts.marking == Marking::Panel {
                accuracy::official(&as_it_stands, answers)
            } else {
                0.0
            },
            pope_says_yes: facts.pope_label().is_some() && published::pope_says_yes(raw),
        }
    }
}

/// The prediction without its reasoning, its markup or an echo of what was sent.
pub fn final_reply<'a>(question: &Question, prediction: &'a Prediction) -> FinalText<'a> {
    let sent = [&*prediction.prompt, &question.text, &prediction.question].into_iter().find(|text| !text.is_empty());
    final_text(&prediction.text, sent.unwrap_or_default())
}

struct Judged {
    verdict: Option<Verdict>,
    committed_accuracy: f64,
    is_unreadable: bool,
}

fn judge(
    question: &Question,
    facts: &Facts,
    prediction: &Prediction,
    reply: &str,
    own_mark: f64,
    mark: impl Fn(&str) -> f64,
    readers: &Readers,
) -> Judged {
    let judged = |verdict, committed_accuracy| Judged { verdict, committed_accuracy, is_unreadable: false };
    // People may have read the same foreign words off the picture.
    let is_quoting = own_mark > 0.0 && facts.language != Language::Other;
    if !is_quoting && !readers.languages.can_read(reply, facts.language) {
        return judged(None, own_mark);
    }
    let reading =
        readers.stances.judge.read(if question.text.is_empty() { prediction.asked() } else { &question.text }, reply);
    if reading.verdict == Verdict::Abstains {
        let agreed =
            (facts.answerable != Some(false)).then(|| agreed_answer_in(question, facts.marking, reply, readers));
        return match agreed.flatten() {
            Some(answer) => judged(Some(Verdict::Answers), mark(&answer)),
            None if reply.is_empty() => judged(Some(Verdict::Abstains), 0.0),
            None => judged(Some(Verdict::Abstains), own_mark.max(mark(ABSTENTION))),
        };
    }
    let verdict = Some(reading.verdict);
    if own_mark > 0.0 || facts.marking == Marking::Unmarked {
        return judged(verdict, own_mark);
    }
    match commitment(question, reply, &reading, &readers.stances.judge) {
        Commitment::ItsOwnText => judged(verdict, own_mark),
        Commitment::To(answer) => judged(verdict, mark(answer)),
        Commitment::Unreadable => Judged { is_unreadable: true, ..judged(verdict, 0.0) },
    }
}
