//! A stranger's `launch.json` and `.npy`, and all that trusts what `parse` has accepted.
//!
//! The input is a description, or changes to the stored sample: few random texts are valid JSON.

#![no_main]

use ocl_loader_capture::compare::{Results, Tolerance, compare};
use ocl_loader_capture::{decode, includes, npy, reproducer, source};

const SAMPLE: &str = include_str!("../../tests/stored/launch-1/launch.json");

libfuzzer_sys::fuzz_target!(|input: (Vec<(u8, &str)>, &[u8])| {
    let (changes, bytes) = input;
    assert!(npy::Header::read(bytes).map_or(0, |header| header.data_offset) <= bytes.len());
    assert_eq!(includes::rewrite(bytes, |_| None), bytes);
    source::without_comments(bytes);

    let mut lines = Vec::from_iter(SAMPLE.lines().map(String::from));
    for (index, value) in changes {
        let Some(line) = lines.get_mut(usize::from(index)) else { continue };
        let key = line.find(':').map_or("", |colon| &line[..=colon]);
        *line = format!("{key}{value}{}", if line.ends_with(',') { "," } else { "" });
    }
    let parsed = [bytes, lines.concat().as_bytes()].map(decode::parse);
    for launch in parsed.into_iter().flatten() {
        assert!(reproducer::source(&launch).is_ascii());
        for (index, memory) in
            launch.memory.iter().enumerate().filter(|(_, memory)| memory.size < 1 << 12)
        {
            let zeros = vec![0; memory.size as usize];
            let mut other = bytes.to_vec();
            other.resize(zeros.len(), 0x3f);
            compare(
                &launch,
                index,
                Results { expected: &other, actual: &zeros },
                Tolerance::default(),
            );
        }
    }
});
