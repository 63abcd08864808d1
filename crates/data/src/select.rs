//! Which questions go into the data, and the row that records why.

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use idkgen_abstain::checks::Subject;
use idkgen_abstain::{Answers, Categories, Category, Evidence, Judge, Verdict, VoteReader, words};
use serde::{Deserialize, Serialize};

use crate::bar::Barred;
use crate::dialogue::Exchange;
use crate::{Question, stable_hash};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Any answer holds one of the paper's keywords.
    #[default]
    Paper,
    /// The evidence is `cannot_tell`.
    Consensus,
    All,
}

#[derive(Debug, Default)]
pub struct Options {
    pub rule: Rule,
    /// Counter-examples for each selected question.
    pub answerable: f64,
    pub limit: Option<usize>,
    /// Longer answers are dropped before anything reads them.
    pub max_answer_words: Option<usize>,
}

#[derive(Debug)]
pub struct Selected {
    pub question: Question,
    pub categories: Categories,
    /// People agree on its answer, and it is there to be answered plainly.
    pub counter_example: bool,
}

impl Selected {
    pub fn subject(&self) -> Subject<'_> {
        let Self { question, categories, counter_example } = self;
        Subject {
            question: &question.text,
            answers: &question.answers,
            categories: *categories,
            counter_example: *counter_example,
        }
    }
}

/// Where the questions that were read went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Funnel {
    pub questions_read: usize,
    pub matched: usize,
    pub excluded: usize,
    pub held_out: usize,
    pub counter_examples: usize,
    pub counter_examples_wanted: usize,
}

/// Keeps the input's order. `barred` has an entry for each question. `judge` is needed only for counter-examples.
pub fn select(
    mut questions: Vec<Question>,
    options: &Options,
    barred: &[Option<Barred>],
    votes: &VoteReader,
    judge: Option<&Judge>,
) -> (Vec<Selected>, Funnel) {
    let mut funnel = Funnel { questions_read: questions.len(), ..Funnel::default() };
    let (mut chosen, mut others) = (Vec::new(), Vec::new());
    for (index, question) in questions.iter_mut().enumerate() {
        if let Some(most) = options.max_answer_words {
            question.answers =
                question.answers.iter().filter(|answer| answer.split_whitespace().count() <= most).collect();
        }
        let categories = categorise(question, options.rule, votes);
        funnel.matched += usize::from(categories.is_some());
        match (categories, barred[index]) {
            (Some(_), Some(Barred::Excluded)) => funnel.excluded += 1,
            (Some(_), Some(Barred::HeldOut)) => funnel.held_out += 1,
            (Some(categories), None) => chosen.push((index, categories, false)),
            (None, None) if options.answerable > 0.0 => others.push(index),
            (None, _) => {}
        }
    }
    let order = |index: usize| sample_order(&questions[index]);
    if options.limit.is_some() || options.answerable > 0.0 {
        chosen.sort_by_cached_key(|&(index, ..)| order(index));
    }
    if let Some(judge) = judge {
        others.sort_by_cached_key(|&index| order(index));
        chosen = with_counter_examples(&questions, chosen, &others, options, votes, judge);
    }
    chosen.truncate(options.limit.unwrap_or(usize::MAX));
    funnel.counter_examples = chosen.iter().filter(|(.., counter_example)| *counter_example).count();
    funnel.counter_examples_wanted = ((chosen.len() - funnel.counter_examples) as f64 * options.answerable) as usize;
    chosen.sort_unstable_by_key(|&(index, ..)| index);
    let take = |(index, categories, counter_example): Choice| Selected {
        question: std::mem::take(&mut questions[index]),
        categories,
        counter_example,
    };
    (chosen.into_iter().map(take).collect(), funnel)
}

/// `--limit` keeps the questions that come first by this, so a larger limit includes a smaller one.
pub fn sample_order(question: &Question) -> u64 {
    stable_hash("sample", &question.id)
}

/// A question's index, its categories, and whether it is a counter-example.
type Choice = (usize, Categories, bool);

fn categorise(question: &Question, rule: Rule, votes: &VoteReader) -> Option<Categories> {
    let keywords = votes.keyword_categories(&question.answers);
    match (question.deciding_label(), rule) {
        (Some(false), _) if keywords.is_empty() => return Some([Category::Unanswerable].into_iter().collect()),
        (Some(false), _) => return Some(keywords),
        (Some(true), Rule::Paper | Rule::Consensus) => return None,
        _ => {}
    }
    match rule {
        Rule::Paper => (!keywords.is_empty()).then_some(keywords),
        Rule::All => (!question.answers.is_empty()).then_some(keywords),
        Rule::Consensus => {
            let votes = votes.read(&question.text, &question.answers);
            (votes.evidence == Evidence::CannotTell).then(|| keywords.iter().chain(votes.doubt_categories()).collect())
        }
    }
}

/// Puts each question's counter-examples right after it, so that any `limit` keeps the ratio, and a larger limit
/// includes a smaller one. They come from the same images first; the rest have the question's own type.
fn with_counter_examples(
    questions: &[Question],
    chosen: Vec<Choice>,
    others: &[usize],
    options: &Options,
    votes: &VoteReader,
    judge: &Judge,
) -> Vec<Choice> {
    let is_clear = |question: &Question| {
        let read = votes.read(&question.text, &question.answers);
        // "Nothing", or a confident guess at a name, would teach the opposite of the selected questions.
        read.evidence == Evidence::Clear
            && question.answerable != Some(false)
            && !votes.asked(&question.text).beyond_image
            && read.leading().is_some_and(|answer| judge.read(&question.text, answer).verdict == Verdict::Answers)
    };
    let images: HashSet<&str> = chosen.iter().map(|&(index, ..)| &*questions[index].image).collect();
    let mut pools = HashMap::<Pool, Vec<usize>>::default();
    for &index in others.iter().rev() {
        let question = &questions[index];
        for pool in Pool::all_for(question, images.contains(&*question.image)) {
            pools.entry(pool).or_default().push(index);
        }
    }
    let mut tried = vec![false; questions.len()];
    let (mut all, mut added) = (Vec::new(), 0);
    for (count, choice) in (1..).zip(chosen) {
        all.push(choice);
        for pool in Pool::all_for(&questions[choice.0], true) {
            let Some(pool) = pools.get_mut(&pool) else { continue };
            while added < (f64::from(count) * options.answerable + 0.5) as usize {
                let Some(index) = pool.pop() else { break };
                if !std::mem::replace(&mut tried[index], true) && is_clear(&questions[index]) {
                    all.push((index, Categories::default(), true));
                    added += 1;
                }
            }
        }
    }
    all
}

#[derive(PartialEq, Eq, Hash)]
enum Pool<'a> {
    Image(&'a str),
    /// Questions that open with the same words, as VQAv2's question types do.
    Opening(CompactString),
    Any,
}

impl<'a> Pool<'a> {
    /// The closest match first.
    fn all_for(question: &'a Question, by_image: bool) -> impl Iterator<Item = Self> {
        let words = words::normalise(&question.text[..question.text.floor_char_boundary(40)]);
        let openings = [3, 2, 1].map(|length| Self::Opening(words.split_inclusive(' ').take(length + 1).collect()));
        by_image.then(|| Self::Image(&question.image)).into_iter().chain(openings).chain([Self::Any])
    }
}

/// A line of `answers.jsonl`, or without `responses` of `select`'s output.
#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    pub question_id: CompactString,
    pub image: Box<str>,
    pub question: Box<str>,
    #[serde(default)]
    pub answers: Answers,
    #[serde(default)]
    pub categories: Vec<Category>,
    #[serde(default)]
    pub votes: Vec<(CompactString, u32)>,
    #[serde(default)]
    pub doubt_votes: u32,
    pub evidence: Option<Evidence>,
    pub leading_answer: Option<CompactString>,
    #[serde(default)]
    pub counter_example: bool,
    /// The data set's own label, kept so that a test set made by `select` scores as its source does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answerable: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub responses: Vec<String>,
}

impl Row {
    pub fn exchanges(&self) -> impl Iterator<Item = Exchange<'_>> {
        Exchange::each(&self.question_id, &self.image, &self.question, self.responses.iter().map(String::as_str))
    }

    pub fn new(selected: &Selected, reader: &VoteReader, responses: Vec<String>) -> Self {
        let question = &selected.question;
        let votes = reader.read(&question.text, &question.answers);
        Self {
            question_id: question.id.clone(),
            image: question.image.clone(),
            question: question.text.clone(),
            answers: question.answers.clone(),
            categories: selected.categories.iter().collect(),
            doubt_votes: votes.doubt,
            evidence: Some(if question.deciding_label() == Some(false) {
                Evidence::CannotTell
            } else {
                votes.evidence
            }),
            leading_answer: votes.leading().map(CompactString::from),
            votes: votes.tally.into_iter().map(|tally| (tally.answer, tally.count)).collect(),
            counter_example: selected.counter_example,
            answerable: question.answerable,
            responses,
        }
    }
}
