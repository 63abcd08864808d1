use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Cache, Reply};

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn keeps_each_reply_once_and_in_order(appends in prop::collection::vec((0..5u8, 0..9u8, "\\PC{1,20}", prop::bool::weighted(0.1)), 1..40)) {
        let [first, second] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (mut cache, mut expected) = (Cache::open(first.path()).unwrap(), BTreeMap::<u8, Vec<Reply>>::new());
        for (key, id, text, reopen) in appends {
            let reply = Reply { id: id.to_string(), text, ..Reply::default() };
            let list = expected.entry(key).or_default();
            let is_new = list.iter().all(|held| held.id != reply.id);
            list.extend(is_new.then(|| reply.clone()));
            prop_assert_eq!(cache.append(&[key; 32], vec![reply]).unwrap(), (list.clone(), usize::from(is_new)));
            if reopen {
                drop(cache);
                cache = Cache::open(first.path()).unwrap();
            }
        }
        let (copy, mut exported) = (Cache::open(second.path()).unwrap(), Vec::new());
        cache.export(&mut exported).unwrap();
        prop_assert_eq!(copy.import(&exported[..]).unwrap(), expected.values().map(Vec::len).sum::<usize>());
        prop_assert_eq!(copy.merge(&cache).unwrap(), 0);
        for (key, list) in expected {
            prop_assert_eq!(copy.get(&[key; 32]).unwrap(), list);
        }
    }
}
