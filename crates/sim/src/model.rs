//! What the model makes of a request: the fields that it refuses, its reasoning, and the reply with its usage.

use serde_json::{Value, json};

use crate::billing::{self, CacheUse};
use crate::{Action, Overrun, Reasoning, Seen, State, completion, writer};

/// Asked for by this name, the simulator behaves as OpenAI documents that model.
pub const LUNA: &str = "gpt-6-luna";
const LUNA_REASONING: u64 = 300;

pub fn token_cap(body: &Value) -> Option<u64> {
    body["max_tokens"].as_u64().or(body["max_completion_tokens"].as_u64())
}

pub fn refused_field(body: &Value) -> Option<Action> {
    if body["model"] != LUNA {
        return None;
    }
    let reasons = body["reasoning_effort"] != "none";
    let marks_assistant = |message: &Value| message["role"] == "assistant" && billing::has_breakpoint(message);
    let param = match body {
        _ if body.get("max_tokens").is_some() => "max_tokens",
        _ if reasons && body.get("temperature").is_some_and(|temperature| temperature != 1.0) => "temperature",
        _ if reasons && body.get("logprobs").is_some() => "logprobs",
        _ if body["messages"].as_array()?.iter().any(marks_assistant) => "messages.content.prompt_cache_breakpoint",
        _ => return None,
    };
    let message = format!("This model does not take '{param}' as it was sent.");
    Some(Action::raw(400, json!({"error": {"message": message, "param": param, "code": "unsupported_parameter"}})))
}

impl State {
    /// The reply to a request that was accepted. With `text`, every choice says that.
    pub(crate) fn answer(&mut self, seen: &mut Seen, choices: u64, text: Option<&str>) -> Action {
        let body = &seen.body;
        let reasoning = self.reasoning(body);
        let cap = token_cap(body).unwrap_or(u64::MAX);
        let overruns = reasoning.tokens >= cap && reasoning.overrun != Overrun::Uncapped;
        let choice = |_| match (overruns, text) {
            (true, _) if reasoning.overrun == Overrun::Untagged => ("Okay, so the user wants me to".into(), "length"),
            (true, _) => (Value::from(""), "length"),
            (false, Some(text)) => (text.into(), "stop"),
            (false, None) => (self.writer.content(body, &self.settings).into(), "stop"),
        };
        let contents: Vec<_> = (0..choices).map(choice).collect();
        let mut reply = completion(&contents, writer::prompt_tokens(body, &self.settings));
        if body["logprobs"] == true {
            let tokens = [-0.1, -0.3].map(|logprob| json!({"token": "a", "logprob": logprob, "top_logprobs": []}));
            reply["choices"][0]["logprobs"] = json!({"content": tokens});
        }
        reply["model"] = self.settings.served_name.as_deref().unwrap_or("sim-1").into();

        let usage = &mut reply["usage"];
        let thought = choices * if overruns { cap } else { reasoning.tokens };
        let mut add = |key: &str| usage[key] = (usage[key].as_u64().unwrap_or(0) + thought).into();
        add("total_tokens");
        if reasoning.overrun != Overrun::Uncapped {
            add("completion_tokens");
        }
        if body["model"] == LUNA {
            let CacheUse { read, written } = self.prompt_cache.visit(body, seen.at, self.settings.cache_key_rpm);
            usage["prompt_tokens_details"] = json!({"cached_tokens": read, "cache_write_tokens": written});
            usage["completion_tokens_details"] = json!({"reasoning_tokens": thought});
        }
        (seen.usd, seen.paid) = (billing::dollars(usage), !overruns);
        if overruns && reasoning.overrun == Overrun::Error {
            return Action::error(
                400,
                "",
                "No message could be finished: max_tokens or model output limit was reached.",
            );
        }
        Action::raw(200, reply)
    }

    fn reasoning(&self, body: &Value) -> Reasoning {
        let luna =
            || Reasoning { tokens: LUNA_REASONING, switch: Some("reasoning_effort".into()), ..Reasoning::default() };
        let is_off = |switch: &String| body.get(switch).is_some_and(|value| !value.is_string() || value == "none");
        let own = self.settings.reasoning.clone().or_else(|| (body["model"] == LUNA).then(luna));
        own.filter(|reasoning| !reasoning.switch.as_ref().is_some_and(is_off)).unwrap_or_default()
    }
}
