//! The model-written, model-labelled cases that the weights are fitted to. The held-out file is not among them.

use std::fs;

use idkgen_abstain::{FeatureNames, Judge, Verdict};

use crate::Result;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

pub struct Set {
    pub file: &'static str,
    /// How much each case counts. An ordinary reply is far commoner than a hard one.
    pub importance: f64,
}

pub static SETS: [Set; 4] = [
    Set { file: "verdict_tuning.tsv", importance: 1.0 },
    Set { file: "verdict_unusual.tsv", importance: 1.0 },
    Set { file: "verdict_ordinary.tsv", importance: 2.0 },
    Set { file: "verdict_long.tsv", importance: 2.0 },
];

pub struct Case {
    pub set: &'static Set,
    pub line: usize,
    pub label: Verdict,
    pub question: String,
    pub reply: String,
    pub features: FeatureNames,
}

pub fn read(judge: &Judge) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for set in &SETS {
        let path = format!("{FOLDER}/{}", set.file);
        let table = fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        for (line, text) in table.lines().enumerate() {
            let malformed = || format!("{path}:{}: expected a verdict, a question and a reply, between tabs", line + 1);
            let [label, question, reply] = text.split('\t').collect::<Vec<_>>()[..] else {
                return Err(malformed().into());
            };
            let label = serde_json::from_value(label.into()).map_err(|_| malformed())?;
            let features = judge.features(question, reply);
            cases.push(Case { set, line, label, question: question.into(), reply: reply.into(), features });
        }
    }
    Ok(cases)
}
