//! Seeded property tests of the records, and of the ring that carries them.

use ocl_loader_model::record::{Blob, Header, Tag, Words, push_blob};
use ocl_loader_model::ring::{Inbox, Writer};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_record_reads_back(slot: u8, thread: u32, blobs: Vec<Option<(Vec<u8>, bool)>>) {
        let blobs = Vec::from_iter(blobs.iter().map(|blob| blob.as_ref().map(|(bytes, is_cut)| Blob { bytes, is_cut: *is_cut })));
        let (header, mut words) = (Header { tag: Tag::End, slot, thread }, vec![0]);
        blobs.iter().for_each(|blob| push_blob(&mut words, *blob));
        words[0] = header.pack(words.len());
        let words = Vec::from_iter(words.into_iter().map(u64::to_ne_bytes));
        let (read, mut body) = Words(&words).record().unwrap();
        prop_assert_eq!((read, Vec::from_iter(blobs.iter().map(|_| body.blob()))), (header, blobs));
        prop_assert!(body.0.is_empty());
    }

    #[test]
    fn scribbled_records_never_reach_past_their_words(words in vec((0..9_u64, 0..9_u64), 0..30)) {
        let words = Vec::from_iter(words.iter().map(|(tag, length)| (tag | length << 16).to_ne_bytes()));
        let (mut rest, mut taken) = (Words(&words), 0);
        while let Some((_, mut body)) = rest.record() {
            let length = body.0.len();
            prop_assert!(body.blob().is_none_or(|blob| blob.bytes.len() < length * 8));
            taken += 1 + length;
        }
        prop_assert!(taken <= words.len());
    }
}

#[test]
fn a_ring_keeps_every_word_in_order_and_knows_when_a_side_has_gone() {
    const COUNT: u64 = 1_000_000;
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("ring-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let (inbox, mut writer) = (Inbox::open(&folder).unwrap(), Writer::create(&folder).unwrap());
    let mut reader = inbox.new_readers().remove(0).unwrap();
    let writing = std::thread::spawn(move || {
        assert!(Vec::from_iter(0..COUNT).chunks(777).all(|record| writer.write(record)));
        writer
    });
    let (mut next, mut words) = (0, Vec::new());
    while next < COUNT {
        reader.read(&mut words);
        assert!(words.iter().zip(next..).all(|(word, expected)| *word == expected.to_ne_bytes()));
        next += words.len() as u64;
    }
    let mut writer = writing.join().unwrap();
    drop(inbox);
    assert!((0..COUNT).any(|word| !writer.write(&[word])));
    assert!(reader.has_writer());
    drop(writer);
    assert!(!reader.has_writer());
    std::fs::remove_dir(folder).unwrap();
}
