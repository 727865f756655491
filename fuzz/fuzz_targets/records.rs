//! The records that the tool reads from memory which the inspected program can overwrite.

#![no_main]

use ocl_loader_discovery::Printable;
use ocl_loader_model::record::{Header, Words};
use ocl_loader_model::signature::SIGNATURES;
use ocl_loader_report::describe::{Arguments, Describer};

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<[u8; 8]>)| {
    let (mut describer, mut records, mut line) =
        (Describer::default(), Words(&input.1), Vec::new());
    describer.is_json = input.0;
    while let Some((Header { slot, .. }, words)) = records.record() {
        let (signature, mut arguments) =
            (&SIGNATURES[usize::from(slot) % SIGNATURES.len()], Arguments::default());
        describer.inputs(signature, words, &mut arguments, Some(&mut line));
        describer.learn(signature, arguments[0], words);
        describer.outputs(signature, &arguments, words, &mut line);
    }
    assert!(!String::from_utf8(line).unwrap().contains(Printable::must_escape));
});
