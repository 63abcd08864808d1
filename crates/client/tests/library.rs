//! The crate as another program uses it.

use std::error::Error as _;

use idkgen_client::{Cache, Endpoint, Error, Limits, Model, Prefix, Prompt, RowError, Session, Stop};
use idkgen_sim::{Action, Settings, Sim};

fn session(folder: &tempfile::TempDir) -> Session<Vec<Prompt>> {
    let prefix = Prefix::new(Vec::new());
    let prompts = ["first", "second", "third"].map(|text| Prompt::new(&prefix, text)).into();
    Session::new(prompts, Cache::open(folder.path()).unwrap(), Model::new("m"), Limits::default()).unwrap()
}

#[tokio::test]
async fn a_spawned_session_hands_back_a_result_for_each_row() {
    let (sim, folder) = (Sim::start(Settings::default()), tempfile::tempdir().unwrap());
    sim.script(|_, seen| (seen.last_message() == "second").then(|| Action::error(400, "content_filter", "No")));
    let endpoint = Endpoint::new(sim.url().parse().unwrap(), None).unwrap();
    let mut online = session(&folder);
    let online = tokio::spawn(async move { online.run(&endpoint).await.map(|()| online) }).await.unwrap().unwrap();

    let rows: Vec<_> = online.into_rows().map(|row| row.output).collect();
    assert!(rows[0].as_ref().unwrap().text.contains("first") && rows[2].as_ref().unwrap().text.contains("third"));
    let Err(RowError::Failed { failure, .. }) = &rows[1] else { panic!("{:?}", rows[1]) };
    assert_eq!(failure.reply().map(|reply| (reply.status, &*reply.code)), Some((400, "content_filter")));
    assert_eq!(session(&folder).progress().cache_hits, 2);
}

#[tokio::test]
async fn a_stop_is_typed_and_keeps_the_servers_words() {
    let (sim, folder) = (Sim::start(Settings::default()), tempfile::tempdir().unwrap());
    sim.script(|_, _| Some(Action::error(402, "", "Top up")));
    let endpoint = Endpoint::new(sim.url().parse().unwrap(), None).unwrap();
    let mut batches = session(&folder);
    let error = tokio::spawn(async move { batches.run_batches(&endpoint).await }).await.unwrap().unwrap_err();
    assert!(matches!(error, Error::Server { reason: Stop::NoCredit, .. }));
    assert_eq!(error.source().unwrap().to_string(), "HTTP 402: Top up");
}
