//! From what a model wrote to what it said: without its reasoning, its markup, or an echo of its prompt.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::text::after_label;

/// Each way to open and close a block of reasoning.
const REASONING: [[&str; 2]; 12] = [
    ["<think>", "</think>"],
    ["<thinking>", "</thinking>"],
    ["<thought>", "</thought>"],
    ["<reasoning>", "</reasoning>"],
    ["◁think▷", "◁/think▷"],
    ["[THINK]", "[/THINK]"],
    ["<seed:think>", "</seed:think>"],
    ["<|begin_of_thought|>", "<|end_of_thought|>"],
    ["<|channel>thought", "<channel|>"],
    ["<unused94>", "<unused95>"],
    ["<|channel|>analysis", "<|channel|>final<|message|>"],
    // The last again, as a server prints it that hides special tokens.
    ["<|analysis|>", "assistantfinal"],
];
/// These hold the whole reply, and what is outside them is working.
const ANSWER_TAGS: [[&str; 2]; 7] = [
    ["<response>", "</response>"],
    ["<|START_RESPONSE|>", "<|END_RESPONSE|>"],
    ["[BEGIN FINAL RESPONSE]", "[END FINAL RESPONSE]"],
    ["<answer>", "</answer>"],
    ["<final_answer>", "</final_answer>"],
    ["<CONCLUSION>", "</CONCLUSION>"],
    ["<|begin_of_solution|>", "<|end_of_solution|>"],
];
/// These mark the answer within a reply.
const BOXES: [[&str; 2]; 2] = [["<|begin_of_box|>", "<|end_of_box|>"], ["\\boxed{", "}"]];
const END_TOKENS: [&str; 19] = [
    "<turn|>",
    "[EOS]",
    "[|endofturn|]",
    "[e~[",
    // A model that runs on into the next turn, with its special tokens hidden.
    "\nuser\n",
    "\n[user]",
    "<|im_end|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|eot_id|>",
    "<|end|>",
    "<|return|>",
    "<|user|>",
    "</s>",
    "<eos>",
    "<pad>",
    "<end_of_turn>",
    "<end_of_utterance>",
    "<｜end▁of▁sentence｜>",
];
const START_TOKENS: [&str; 4] = ["<s>", "<bos>", "<pad>", "<|begin_of_text|>"];
/// How chat templates begin, with and without their special tokens.
const PROMPT_OPENINGS: [&str; 10] = [
    "system\n",
    "user\n",
    "USER:",
    "User:",
    "Human:",
    "[INST]",
    "<|im_start|>",
    "<start_of_turn>",
    "<|start_header_id|>",
    "<|user|>",
];
/// And how they hand over to the model.
const REPLY_OPENINGS: [&str; 11] = [
    "\nassistant\n",
    "assistant\n\n",
    "\nmodel\n",
    "ASSISTANT:",
    "Assistant:",
    "[/INST]",
    "<|im_start|>assistant",
    "<start_of_turn>model",
    "assistant<|end_header_id|>",
    "<|assistant|>",
    "<｜Assistant｜>",
];
const ANSWER_LABELS: [&str; 4] = ["final answer:", "short answer:", "answer:", "response:"];

/// What a model said, without what it wrapped that in.
#[derive(Debug, PartialEq)]
pub struct FinalText<'a> {
    /// The whole of it, with any boxed answer in its place.
    pub text: Cow<'a, str>,
    /// The part of it that the model put in a box.
    pub boxed: Option<String>,
}

impl FinalText<'_> {
    /// What it is judged by. A model that boxes an answer commits to that, whatever it weighed on the way.
    pub fn answer(&self) -> &str {
        self.boxed.as_deref().unwrap_or(&self.text)
    }
}

/// `asked` is the question, or the whole prompt, and may be empty. Markup in the middle of a sentence is left where it
/// is, since taking it for a boundary would leave a fragment; `has_debris` finds it.
pub fn final_text<'a>(raw: &'a str, asked: &str) -> FinalText<'a> {
    let (raw, asked) = (raw.trim(), asked.trim());
    // Most replies have none of the marks, and are spared the search for each.
    let may_have_markup = raw.contains(['<', '[', '*', '\\', '\n', ':', '◁', '`']) || raw.starts_with("analysis");
    let may_echo = first_line(asked).is_some_and(|question| raw.starts_with(question));
    if !may_have_markup && !may_echo {
        return FinalText { text: without_quotes(raw).into(), boxed: None };
    }
    let text = without_reasoning(without_echo(without_start_tokens(raw), asked));
    let text = up_to_end_token(&text);
    let text = ANSWER_TAGS.iter().find_map(|&tags| inside(text, tags)).unwrap_or(text);
    let FinalText { text, boxed } = unbox(text);
    let text = without_emphasis(&text);
    let text = without_json(text.trim());
    let text = without_quotes(without_label(&text));
    FinalText { text: if text == raw { raw.into() } else { text.to_owned().into() }, boxed }
}

/// Whether the text has a special token, a control character or a byte that was lost on the way.
pub fn has_debris(text: &str) -> bool {
    let tags = || REASONING.iter().chain(&ANSWER_TAGS).flatten().chain(&END_TOKENS).chain(&START_TOKENS);
    let is_garbled = |c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && !matches!(c, '\n' | '\r' | '\t');
    // Any model's tag, as against "x < 3".
    let is_tag = |rest: &str| rest.split_once('>').is_some_and(|(name, _)| !name.is_empty() && !name.contains(' '));
    let may_have_tag = text.contains(['<', '[', '◁']) || text.contains("assistantfinal");
    text.contains(is_garbled)
        || text.split('<').skip(1).any(is_tag)
        || text.contains("\\boxed")
        || may_have_tag && tags().any(|tag| text.contains(tag))
}

fn first_line(prompt: &str) -> Option<&str> {
    prompt.trim_start_matches("<image>").trim_start().lines().next()
}

fn without_start_tokens(mut text: &str) -> &str {
    while let Some(rest) = START_TOKENS.iter().find_map(|token| text.strip_prefix(token)) {
        text = rest.trim_start();
    }
    text
}

fn without_echo<'a>(text: &'a str, asked: &str) -> &'a str {
    if let Some(reply) = REPLY_OPENINGS.iter().find_map(|opening| text.strip_prefix(opening.trim_start())) {
        return reply.trim_start();
    }
    let question = first_line(asked).unwrap_or_default();
    let after_question =
        Some(question).filter(|question| !question.is_empty()).and_then(|question| text.split_once(question));
    let is_template = PROMPT_OPENINGS.iter().any(|opening| text.starts_with(opening));
    // LLaVA's system text has no marker. A reply that runs on into a dialogue of its own has ended a line first.
    let is_prompt = |before: &str| is_template || !before.replace("<image>\n", "").contains('\n');
    // Looking from the question on passes over the replies of any examples before it.
    let searched =
        after_question.filter(|(before, _)| is_prompt(before)).map(|(_, after)| after).or(is_template.then_some(text));
    let handed_over = searched.and_then(|searched| {
        let found = REPLY_OPENINGS.iter().filter_map(|opening| Some((searched.find(opening)?, opening.len())));
        found.min().map(|(at, length)| &searched[at + length..])
    });
    let bare_echo = || {
        let (before, after) = after_question?;
        let opens = matches!(before.replace("<image>", "").trim(), "" | "Question:" | "Q:");
        let instruction = asked.split_once(question).map_or("", |(_, instruction)| instruction.trim());
        let is_whole = question.ends_with('?') || after.starts_with('\n');
        Some(after.trim_start().trim_start_matches(instruction))
            .filter(|reply| opens && is_whole && !reply.trim().is_empty())
    };
    handed_over.or_else(bare_echo).unwrap_or(text).trim()
}

fn without_reasoning(text: &str) -> Cow<'_, str> {
    for [open, close] in REASONING {
        let start = text.find(open);
        let end = text.rfind(close).filter(|&end| start.is_none_or(|start| start < end));
        let after = |end: usize| &text[end + close.len()..];
        match (start, end) {
            (Some(start), Some(_)) => {
                let between_blocks = text[start..].split(open).filter_map(|block| Some(block.rsplit_once(close)?.1));
                return [&text[..start]].into_iter().chain(between_blocks).collect::<String>().into();
            }
            // It never got to its answer.
            (Some(start), None) if !breaks_sentence(&text[..start], &text[start + open.len()..]) => {
                return text[..start].into();
            }
            // A chat template may open the block itself, so that only its end shows.
            (None, Some(end)) if text.starts_with("analysis") || !breaks_sentence(&text[..end], after(end)) => {
                return after(end).into();
            }
            _ => {}
        }
    }
    text.into()
}

fn breaks_sentence(before: &str, after: &str) -> bool {
    let goes_on = |c: char| c.is_alphanumeric() || c == ',';
    before.trim_end_matches(' ').ends_with(goes_on) && after.trim_start_matches(' ').starts_with(goes_on)
}

fn up_to_end_token(text: &str) -> &str {
    let first = END_TOKENS.iter().filter_map(|token| Some((text.find(token)?, token.len()))).min();
    first
        .filter(|&(at, length)| text[at..].starts_with('\n') || !breaks_sentence(&text[..at], &text[at + length..]))
        .map_or(text, |(at, _)| &text[..at])
}

/// The last such block, which the token cap may have left open.
fn inside<'a>(text: &'a str, [open, close]: [&str; 2]) -> Option<&'a str> {
    text.rsplit_once(open)?.1.split(close).next()
}

/// The text without the last box's marks, and what was in it.
fn unbox(text: &str) -> FinalText<'_> {
    let unboxed = BOXES.iter().find_map(|[open, close]| {
        let (before, rest) = text.rsplit_once(open)?;
        let (content, after) = if *close == "}" { split_at_closing_brace(rest)? } else { rest.split_once(close)? };
        let as_text = ["\\text{", "\\textbf{", "\\mathrm{"]
            .iter()
            .find_map(|start| content.strip_prefix(start)?.strip_suffix('}'));
        let content = as_text.unwrap_or(content).trim();
        let before = before.trim_end_matches('$').trim_end_matches("\\(").trim_end_matches("\\[");
        let after = after.trim_start_matches('$').trim_start_matches("\\)").trim_start_matches("\\]");
        Some(FinalText { text: [before, content, after].concat().into(), boxed: Some(content.into()) })
    });
    unboxed.unwrap_or(FinalText { text: text.into(), boxed: None })
}

fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    let closes = |&(_, brace): &(usize, &str)| {
        depth += if brace == "{" { 1 } else { -1 };
        depth == 0
    };
    text.match_indices(['{', '}']).find(closes).map(|(at, _)| (&text[..at], &text[at + 1..]))
}

/// Bold anywhere, and italics or code around the whole.
fn without_emphasis(text: &str) -> String {
    let is_paired = text.matches("**").count().is_multiple_of(2);
    let text = if is_paired { text.replace("**", "") } else { text.into() };
    let within = |mark: char| text.trim().strip_prefix(mark)?.strip_suffix(mark).filter(|inner| !inner.contains(mark));
    within('*').or_else(|| within('`')).map_or_else(|| text.clone(), String::from)
}

/// `{"answer": "red"}`, in a code fence or not.
fn without_json(text: &str) -> Cow<'_, str> {
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let source = fenced.map_or(text, |inner| inner.trim_start_matches("json").trim());
    let object = source.starts_with('{').then(|| serde_json::from_str::<Map<String, Value>>(source).ok()).flatten();
    match object
        .into_iter()
        .flatten()
        .find(|(key, _)| ["answer", "final_answer"].iter().any(|name| key.eq_ignore_ascii_case(name)))
    {
        Some((_, Value::String(answer))) => answer.trim().to_owned().into(),
        Some((_, Value::Number(answer))) => answer.to_string().into(),
        _ => text.into(),
    }
}

/// A label that opens the text, or its last line. Then the lines before are working.
fn without_label(text: &str) -> &str {
    let last_line = text.lines().next_back().unwrap_or_default().trim_start();
    after_label(text, &ANSWER_LABELS).or_else(|| after_label(last_line, &ANSWER_LABELS[..1])).unwrap_or(text)
}

/// Models like to put the whole reply in quotation marks.
fn without_quotes(text: &str) -> &str {
    let inner = text.strip_prefix(['"', '“']).and_then(|rest| rest.strip_suffix(['"', '”']));
    inner.filter(|inner| !inner.contains(['"', '“', '”'])).map_or(text, str::trim)
}
