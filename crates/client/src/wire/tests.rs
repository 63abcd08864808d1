use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reqwest::header::HeaderMap;
use serde_json::json;

use super::{CutText, Failure, Outcome, Quota, Response, pack};

fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
    pairs.iter().filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?))).collect()
}

#[test]
fn reads_each_providers_limits() {
    let (limit, left, reset) =
        ("x-ratelimit-limit-requests", "x-ratelimit-remaining-requests", "x-ratelimit-reset-requests");
    let tokens = "x-ratelimit-limit-tokens";
    let cases: [(&str, &[_], _, _); 12] = [
        ("OpenAI", &[(limit, "600"), (left, "599"), (reset, "100ms"), (tokens, "120000")], Some(10.0), Some(2000.0)),
        (
            "a lower project limit",
            &[(tokens, "120000"), ("x-ratelimit-limit-project-tokens", "60000")],
            None,
            Some(1000.0),
        ),
        (
            "daily tokens",
            &[
                (tokens, "200000"),
                ("x-ratelimit-remaining-tokens", "5000"),
                ("x-ratelimit-reset-tokens", "23h18m29.144s"),
            ],
            None,
            None,
        ),
        (
            "Groq's daily requests",
            &[(limit, "14400"), (left, "14370"), (reset, "2m59.56s"), (tokens, "18000")],
            None,
            Some(300.0),
        ),
        ("Groq's first request", &[(limit, "14400"), (left, "14399"), (reset, "6s")], None, None),
        ("Azure's -1", &[(limit, "-1"), (left, "-1"), (reset, "0")], None, None),
        ("Azure's remainder alone", &[(left, "9")], None, None),
        ("Together", &[("x-ratelimit-limit", "10"), ("x-tokenlimit-limit", "3000")], Some(10.0), Some(3000.0)),
        ("Anthropic", &[("x-ratelimit-requests", "60"), ("x-ratelimit-tokens", "6000")], Some(1.0), Some(100.0)),
        ("LiteLLM's key", &[(limit, "600"), ("x-ratelimit-model_per_key-limit-requests", "300")], Some(5.0), None),
        (
            "LiteLLM's team",
            &[("x-ratelimit-team-limit-tokens", "600"), ("x-ratelimit-api_key-limit-max_parallel_requests", "2")],
            None,
            Some(10.0),
        ),
        ("OpenRouter", &[("x-ratelimit-limit", "20"), ("x-ratelimit-reset", "1741305600000")], None, None),
    ];
    for (provider, pairs, requests, tokens) in cases {
        assert_eq!(Quota::read(&headers(pairs)), Quota { requests, tokens }, "{provider}");
    }
}

#[test]
fn reads_each_spelling_of_a_wait() {
    let wait = |pairs: &[_], error| {
        Failure::of(&Response { status: 429, headers: headers(pairs), body: json!({"error": error}).to_string() })
            .wait()
    };
    assert_eq!(wait(&[("retry-after-ms", "250"), ("retry-after", "9")], json!({})), Some(Duration::from_millis(250)));
    assert_eq!(wait(&[("retry-after", "9")], json!({})), Some(Duration::from_secs(9)));
    assert_eq!(wait(&[("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")], json!({})), Some(Duration::ZERO));
    assert_eq!(wait(&[("retry-after", "-1")], json!({})), None);
    assert_eq!(
        wait(&[], json!({"message": "Please try again in 4.77s. Upgrade now"})),
        Some(Duration::from_millis(4770))
    );
    assert_eq!(wait(&[], json!({"message": "Please retry after 20 seconds."})), Some(Duration::from_secs(20)));
    assert_eq!(wait(&[], json!({"details": [{}, {"retryDelay": "31s"}]})), Some(Duration::from_secs(31)));
    let soon = (jiff::Timestamp::now().as_millisecond() + 600_000).to_string();
    assert!(
        wait(&[], json!({"metadata": {"headers": {"X-RateLimit-Reset": soon}}}))
            .is_some_and(|wait| (500..=600).contains(&wait.as_secs()))
    );
}

proptest! {
    // PROPTEST_CASES turns these into a fuzzing run.
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_header_gives_an_unusable_limit_or_wait(values in prop::array::uniform5("[-+]?[0-9.e]{0,22}(ms|s|m[0-9]s|h|inf|NaN)?|[ -~]{0,30}")) {
        let names = ["x-ratelimit-limit-requests", "x-ratelimit-remaining-requests", "x-ratelimit-reset-requests", "retry-after", "retry-after-ms"];
        let headers = headers(&names.into_iter().zip(values.iter().map(String::as_str)).collect::<Vec<_>>());
        prop_assert!(Quota::read(&headers).requests.is_none_or(|rate| rate.is_finite() && rate > 0.0));
        let failure = Failure::of(&Response { status: 429, headers, body: format!("try again in {}", values[2]) });
        prop_assert!(failure.wait().is_none_or(|wait| wait.as_secs() <= 365 * 86_400));
    }

    #[test]
    fn a_reply_is_clean_text_or_a_failure(content in "(<think>|</think>|[a-zé ]|\n){0,12}", finish in "stop|length|eos|content_filter: X|", cut in 0..200usize) {
        let body = json!({"choices": [{"message": {"content": content}, "finish_reason": finish}], "usage": {"prompt_tokens": -1}}).to_string();
        let body = body[..body.floor_char_boundary(cut)].into();
        if let Ok(completion) = Outcome::read(&Response { status: 200, headers: HeaderMap::new(), body }, CutText::Useless).result {
            let text = &completion.choices[0].text;
            prop_assert!(!text.is_empty() && !text.contains("<think>") && finish != "length" && !finish.starts_with("content_filter"));
        }
    }

    #[test]
    fn a_cut_pack_never_gives_a_row_anothers_reply(replies in prop::collection::vec("[a-z{}\"\\\\,]{1,8}", 1..14), cut in 0..300usize) {
        let object: serde_json::Map<_, _> = replies.iter().enumerate().map(|(index, reply)| (pack::label(index), json!([reply]))).collect();
        let text = format!("```json\n{}\n```", json!(object));
        for (found, reply) in pack::unpack(&text[..cut.min(text.len())], replies.len()).iter().zip(&replies) {
            prop_assert!(*found == [reply.clone()] || found.is_empty() && cut < text.len());
        }
    }
}
