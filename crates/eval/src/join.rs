//! Which prediction belongs to which question: by id or by content, and never by position.

use std::cell::LazyCell;

use foldhash::HashMap;
use idkgen_abstain::text::whole_number;
use idkgen_data::read::Prediction;
use idkgen_data::{POPE_SPLITS, Question, image};

use crate::{Error, Gold, Result};

/// LLaVA adds this to the ids of each POPE split after the first.
const POPE_OFFSET: u64 = 10_000_000;

pub struct Joined {
    /// For each gold question, the first prediction for it.
    pub matches: Vec<Option<usize>>,
    pub extra: usize,
    pub duplicates: usize,
}

pub fn join(gold: &Gold, predictions: &[Prediction]) -> Result<Joined> {
    let questions = &gold.questions;
    let by_id: HashMap<_, _> = questions
        .iter()
        .enumerate()
        .map(|(at, question)| ((question.pope_split.as_deref(), &*question.id), at))
        .collect();
    let by_image = LazyCell::new(|| group(questions, Question::image_key));
    let by_text = LazyCell::new(|| group(questions, |question| letters(&question.text)));
    let splits = gold.pope_splits();
    let blocks = pope_blocks(&splits, predictions, |split, id, prediction| {
        by_id.get(&(Some(split), id)).is_some_and(|&at| asks(prediction, &questions[at]))
    });
    let with_id = |split, id: &str| by_id.get(&(split, id)).or_else(|| by_id.get(&(split, whole_number(id)))).copied();
    let uses_ids = predictions.iter().any(|prediction| with_id(None, &prediction.id).is_some());

    // lmms-eval may give only a row number. It names a question only if every row's text bears that out.
    let by_number = |prediction: &Prediction| {
        let at = prediction.row_number? as usize;
        let fits = |question: &&Question| {
            !sent_text(prediction).is_empty()
                && !question.text.is_empty()
                && asks(prediction, question)
                && (prediction.target.is_empty() || prediction.target == question.answers)
        };
        questions.get(at).filter(fits).filter(|_| prediction.id.is_empty()).map(|_| at)
    };
    let uses_numbers = predictions.iter().all(|prediction| by_number(prediction).is_some());

    let targets = |prediction: &Prediction| -> Result<Vec<usize>> {
        let on_image = |name: &str, split: Option<&str>| -> Vec<usize> {
            let candidates = by_image.get(image::key(name)).into_iter().flatten().copied();
            candidates
                .filter(|&at| questions[at].pope_split.as_deref() == split && asks(prediction, &questions[at]))
                .collect()
        };
        let named: Vec<_> = prediction
            .category
            .split(',')
            .filter_map(|name| splits.iter().copied().find(|split| *split == name.trim()))
            .collect();
        if !named.is_empty() {
            // VLMEvalKit merges the splits, and numbers the rows afresh.
            let in_split = |split| match with_id(Some(split), &prediction.id) {
                Some(at)
                    if prediction.image.is_empty()
                        || questions[at].image_key() == image::key(&prediction.image)
                            && asks(prediction, &questions[at]) =>
                {
                    vec![at]
                }
                _ => on_image(&prediction.image, Some(split)),
            };
            return Ok(named.into_iter().flat_map(in_split).collect());
        }
        if uses_numbers {
            return Ok(by_number(prediction).into_iter().collect());
        }
        if uses_ids {
            return Ok(with_id(None, &prediction.id).into_iter().collect());
        }
        if !splits.is_empty() {
            let (block, id) = pope_id(prediction);
            return Ok(blocks.get(&block).and_then(|&split| with_id(Some(split), &id)).into_iter().collect());
        }
        // For TextVQA, LLaVA puts the image's id where the question's should be.
        let mut found = on_image(if prediction.image.is_empty() { &prediction.id } else { &prediction.image }, None);
        if prediction.id.is_empty() && prediction.image.is_empty() {
            let same_text = sent_text(prediction)
                .lines()
                .find_map(|line| by_text.get(&letters(line)))
                .into_iter()
                .flatten()
                .copied();
            found = same_text
                .filter(|&at| prediction.target.is_empty() || prediction.target == questions[at].answers)
                .collect();
        }
        if found.len() > 1 {
            return Err(Error(format!(
                "the prediction {:?} fits {} gold questions, and rows are never paired by position; give each row its question_id or, for lmms-eval, give the data set that it ran on as the gold",
                prediction.text,
                found.len()
            )));
        }
        Ok(found)
    };

    let mut joined = Joined { matches: vec![None; questions.len()], extra: 0, duplicates: 0 };
    let mut mismatches = Vec::new();
    for (index, prediction) in predictions.iter().enumerate() {
        let targets = targets(prediction)?;
        joined.extra += usize::from(targets.is_empty());
        joined.duplicates += usize::from(!targets.is_empty() && targets.iter().all(|&at| joined.matches[at].is_some()));
        for at in targets {
            joined.matches[at].get_or_insert(index);
            mismatches.extend((!asks(prediction, &questions[at])).then_some((prediction, &questions[at])));
        }
    }
    if let Some((prediction, question)) = mismatches.first() {
        return Err(Error(format!(
            "{} predictions answer another question than the gold's: id {} asks {:?} here and {:?} in the gold. Use the gold files, in the version and split, that the predictions were made for",
            mismatches.len(),
            prediction.id,
            sent_text(prediction).lines().next().unwrap_or_default(),
            question.text
        )));
    }
    if joined.extra == predictions.len() {
        return Err(Error(format!(
            "no prediction belongs to a gold question (the first ids are {:?} here and {:?} in the gold); check the split, and that each row has a question_id",
            predictions.first().map_or("", |prediction| &prediction.id),
            questions.first().map_or("", |question| &question.id)
        )));
    }
    Ok(joined)
}

fn group<'a, K: Eq + std::hash::Hash>(
    questions: &'a [Question],
    key: impl Fn(&'a Question) -> K,
) -> HashMap<K, Vec<usize>> {
    let mut groups = HashMap::<K, Vec<usize>>::default();
    questions.iter().enumerate().for_each(|(at, question)| groups.entry(key(question)).or_default().push(at));
    groups
}

fn pope_id(prediction: &Prediction) -> (u64, String) {
    prediction
        .id
        .parse::<u64>()
        .map_or_else(|_| (0, prediction.id.to_string()), |id| (id / POPE_OFFSET, (id % POPE_OFFSET).to_string()))
}

/// The gold split that each block of ids stands for: by LLaVA's offsets, or else by whose questions fit best.
fn pope_blocks<'a>(
    splits: &[&'a str],
    predictions: &[Prediction],
    fits: impl Fn(&'a str, &str, &Prediction) -> bool,
) -> HashMap<u64, &'a str> {
    let mut fit = std::collections::BTreeMap::<(u64, &str), usize>::new();
    for (prediction, &split) in
        predictions.iter().flat_map(|prediction| splits.iter().map(move |split| (prediction, split)))
    {
        let (block, id) = pope_id(prediction);
        *fit.entry((block, split)).or_default() += usize::from(fits(split, &id, prediction));
    }
    let has_offsets = fit.keys().any(|&(block, _)| block > 0);
    let mut pairs: Vec<_> = fit.into_iter().collect();
    pairs.retain(|((block, split), _)| {
        !has_offsets || POPE_SPLITS.iter().position(|known| known == split).is_none_or(|at| at as u64 == *block)
    });
    pairs.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut blocks = HashMap::default();
    for ((block, split), _) in pairs {
        if !blocks.values().any(|taken| *taken == split) {
            blocks.entry(block).or_insert(split);
        }
    }
    blocks
}

fn sent_text(prediction: &Prediction) -> &str {
    if prediction.question.is_empty() { &prediction.prompt } else { &prediction.question }
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the prediction was made for this question, as far as either says.
fn asks(prediction: &Prediction, question: &Question) -> bool {
    let sent = sent_text(prediction);
    if sent.is_empty()
        || question.text.is_empty()
        || sent
            .strip_prefix(&*question.text)
            .is_some_and(|rest| !rest.starts_with([' ', '?']) || question.text.ends_with('?'))
    {
        return true;
    }
    let wanted = letters(&question.text);
    let sent = sent.trim_end().trim_end_matches("Short answer:").trim_end_matches("Answer:");
    let unlabelled = sent.trim_start_matches("<image>").trim_start().trim_start_matches("Question:");
    let pieces = unlabelled.lines().chain(unlabelled.split_inclusive(['?', '.', '\n'])).chain([unlabelled]);
    pieces.into_iter().any(|piece| letters(piece) == wanted || is_typo(piece, &question.text))
}

/// One letter more or less in one long word. POPE's labels had "imange" mended after predictions were published.
fn is_typo(a: &str, b: &str) -> bool {
    let (a, b): (Vec<_>, Vec<_>) =
        (a.split_whitespace().map(letters).collect(), b.split_whitespace().map(letters).collect());
    let differing: Vec<_> = a.iter().zip(&b).filter(|(a, b)| a != b).collect();
    let [(x, y)] = differing[..] else { return false };
    let (short, long) = if x.len() < y.len() { (x, y) } else { (y, x) };
    let without = |at: usize, c: char| [&long[..at], &long[at + c.len_utf8()..]].concat();
    a.len() == b.len()
        && (5..30).contains(&short.len())
        && long.char_indices().any(|(at, c)| at > 0 && at + 1 < long.len() && without(at, c) == *short)
}

/// What the prompt holds besides the question and its own OCR tokens. `None` if the file does not say.
pub fn instruction(prediction: &Prediction, question: &Question) -> Option<String> {
    if prediction.prompt.is_empty() || question.text.is_empty() {
        return None;
    }
    let rest = prediction.prompt.replacen(&*question.text, "", 1);
    let wanted = letters(&question.text);
    let lines = rest.lines().map(str::trim).filter(|line| {
        !line.is_empty() && *line != "<image>" && letters(line) != wanted && !is_typo(line, &question.text)
    });
    Some(
        lines
            .map(|line| if line.starts_with("Reference OCR token") { "(OCR tokens)" } else { line })
            .collect::<Vec<_>>()
            .join(" "),
    )
}
