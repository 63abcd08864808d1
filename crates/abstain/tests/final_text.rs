//! From what a model wrote to its final text.

use idkgen_abstain::final_text;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ASKED: &str = "What is it?\nBe brief.";
const WRAPPINGS: [&str; 28] = [
    "@",
    "@\nuser\nWhat else?",
    "<response>@</response>[EOS]",
    "<pad> @</s>",
    "<bos>@<eos>",
    "ASSISTANT: @",
    "<think>A cat?</think>@<think>Done.</think>",
    "It might be a cat.\n\n**Final Answer:** @",
    "```json\n{\"answer\": \"@\", \"why\": \"\"}\n```",
    "A chat with an assistant. USER: <image>\nWhat is it? ASSISTANT: @",
    "<think>Maybe a cat.</think>\n@",
    "Maybe a cat.\n</think>\n\n@",
    "◁think▷Maybe a cat◁/think▷@",
    "analysisMaybe a catassistantfinal@",
    "<|channel|>analysis<|message|>A cat?<|end|><|start|>assistant<|channel|>final<|message|>@<|return|>",
    "<think>Hm.</think> Then: <answer> @ </answer>",
    "<|begin_of_box|>@<|end_of_box|>",
    "$\\boxed{\\text{@}}$",
    "**Final answer:** @",
    "\"@\"",
    "@<end_of_turn>\n<eos>",
    "@<｜end▁of▁sentence｜>",
    "@</s>\nUSER: And this? ASSISTANT: A cat.",
    "system\nBe kind.\nuser\nWhat is it?\nBe brief.\nassistant\n@",
    "USER: <image>\nWho? ASSISTANT: Ann.</s>USER: What is it? ASSISTANT: @",
    "[INST] <image>\nAnother wording [/INST] @",
    "Question: What is it? Short answer: @",
    "What is it?\nBe brief.\n@",
];

#[test]
fn what_could_be_the_reply_itself_is_kept() {
    for reply in [
        "I can't tell </think> what it is.",
        "It is a <eos> cat.",
        "What is it?",
        "2 * 3 * 4",
        "analysis of soil",
        "A dog\n\nQuestion: What is it?\nAssistant: A cat",
        "The sign says \"Assistant: Manager\".",
    ] {
        assert_eq!(final_text(reply, ASKED).text, reply);
    }
    assert_eq!(final_text("<think>It could be a cat, or", ASKED).text, "");
    let hedge = final_text("It is probably a \\boxed{dog}.", ASKED);
    assert_eq!((&*hedge.text, hedge.boxed.as_deref()), ("It is probably a dog.", Some("dog")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn every_wrapping_comes_off(reply in "[A-Zé0-9][a-z,' ]{0,20}[a-z.]", wrapping in prop::sample::select(&WRAPPINGS[..])) {
        let wrapped = wrapping.replace('@', &reply);
        prop_assert_eq!(final_text(&wrapped, ASKED).text, reply, "{}", wrapping);
    }

    #[test]
    fn any_jumble_gives_text_that_is_no_longer(raw in "(</?think>|</?answer>|\\\\boxed\\{|[{}*\"\n$é]|</s>|user\n|\nassistant\n|What is it\\?|◁/?think▷|a| ){0,16}") {
        prop_assert!(final_text(&raw, ASKED).text.len() <= raw.len());
    }
}
