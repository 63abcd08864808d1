use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Archive, Cache, Reply, folder};
use crate::prompt::Key;

const PROMPTS: u8 = 60;

fn reply(id: u8, text: String) -> Reply {
    Reply { id: id.to_string(), text, ..Reply::default() }
}

/// The text holds what starts a record and what ends one.
fn reply_to(prompt: u8) -> Reply {
    reply(prompt, format!("{{\"crc32\":\"\n{}", "é".repeat(prompt.into())))
}

/// The journal's lines are in the order of the prompts.
fn fill(path: &Path, is_killed: bool) {
    let mut cache = Cache::open(path).unwrap();
    for prompt in 0..PROMPTS {
        cache.add_replies(Key([prompt; 32]), vec![reply_to(prompt)]).unwrap();
    }
    drop(cache);
    if is_killed {
        fs::remove_file(path.join("sled-index.checksums")).unwrap();
    }
}

#[derive(Clone, Copy, Debug)]
enum Harm {
    Overwrite { with: u8, length: usize },
    Truncate,
    Remove,
}

fn harm() -> impl Strategy<Value = Harm> {
    let overwrite = (prop_oneof![Just(0), Just(b'\n'), 128..=255u8], prop_oneof![Just(1), 1..4096usize]);
    prop_oneof![4 => overwrite.prop_map(|(with, length)| Harm::Overwrite { with, length }), 2 => Just(Harm::Truncate), 1 => Just(Harm::Remove)]
}

/// Returns the bytes of the file that it touched.
fn inflict(harm: Harm, file: &Path, share: f64) -> std::ops::Range<usize> {
    let mut bytes = fs::read(file).unwrap();
    let (start, length) = ((bytes.len() as f64 * share) as usize, bytes.len());
    match harm {
        Harm::Overwrite { with, length: damaged } => {
            let range = start..length.min(start + damaged);
            bytes[range.clone()].fill(with);
            fs::write(file, bytes).unwrap();
            range
        }
        Harm::Truncate => fs::write(file, &bytes[..start]).map(|()| start..length).unwrap(),
        Harm::Remove => fs::remove_file(file).map(|()| 0..0).unwrap(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn keeps_each_reply_once_and_in_order(appends in prop::collection::vec((0..5u8, 0..9u8, "\\PC{1,20}", prop::bool::weighted(0.1)), 1..40)) {
        let [first, second] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (mut cache, mut expected) = (Cache::open(first.path()).unwrap(), BTreeMap::<u8, Vec<Reply>>::new());
        for (key, id, text, reopen) in appends {
            let (reply, list) = (reply(id, text), expected.entry(key).or_default());
            let is_new = list.iter().all(|held| held.id != reply.id);
            list.extend(is_new.then(|| reply.clone()));
            let stored = cache.add_replies(Key([key; 32]), vec![reply]).unwrap();
            prop_assert_eq!((&stored.replies, stored.new_replies), (&*list, usize::from(is_new)));
            if reopen {
                drop(cache);
                cache = Cache::open(first.path()).unwrap();
            }
        }
        let (mut archive, mut copy, mut exported) = (Archive::open(first.path()).unwrap(), Cache::open(second.path()).unwrap(), Vec::new());
        archive.export(&mut exported).unwrap();
        prop_assert_eq!(copy.import(&exported[..]).unwrap(), expected.values().map(Vec::len).sum::<usize>());
        prop_assert_eq!(copy.merge(&mut archive).unwrap(), 0);
        for (key, list) in expected {
            prop_assert_eq!(copy.replies(&Key([key; 32])).unwrap(), list);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_to_one_file_costs_only_the_records_in_it(is_killed: bool, file in 0..12usize, harm in harm(), share in 0.0..1.0f64) {
        let place = tempfile::tempdir().unwrap();
        fill(place.path(), is_killed);
        let journal = place.path().join("replies.journal");
        let lines = fs::read_to_string(&journal).unwrap();
        let files: Vec<_> = folder::files(place.path()).map(Result::unwrap).collect();
        let file = files.get(file).unwrap_or(&journal);
        let harmed = inflict(harm, file, share);

        // After a clean close the index still has them.
        let (mut start, mut spared) = (0, Vec::new());
        for (prompt, line) in (0..).zip(lines.split_inclusive('\n')) {
            let is_hit = *file == journal && is_killed && start < harmed.end && harmed.start < start + line.len() - 1;
            spared.extend((!is_hit).then_some(prompt));
            start += line.len();
        }
        prop_assert!(Archive::open(place.path()).unwrap().stats().unwrap().entries >= spared.len() as u64);
        // The second time it has only what the first wrote to the journal.
        for _ in 0..2 {
            let mut cache = Cache::open(place.path()).unwrap();
            for prompt in 0..PROMPTS {
                let found = cache.replies(&Key([prompt; 32])).unwrap();
                prop_assert!(found == [reply_to(prompt)] || found.is_empty() && !spared.contains(&prompt), "{prompt}");
            }
            prop_assert_eq!(cache.add_replies(Key([PROMPTS; 32]), vec![reply_to(PROMPTS)]).unwrap().replies.len(), 1);
            drop(cache);
            fs::remove_dir_all(place.path().join("sled-index")).unwrap();
        }
        prop_assert!(Cache::open(place.path()).unwrap().replies(&Key([PROMPTS; 32])).unwrap() == [reply_to(PROMPTS)]);
    }
}
