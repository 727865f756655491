//! The dynamic linker's error messages, its `LD_DEBUG` output, and the audit library's messages.

#![no_main]

use ocl_loader_process::unix::linker::{message, reconstruction::Reconstructor};
use ocl_loader_process::unix::linker::{recording::Recorder, trace::Trace};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(message) = message::parse(text) {
        assert!(text.contains(message.name) && text.contains(message.file));
    }
    let mut trace = Trace::default();
    assert!(text.lines().all(|line| trace.take_line(&format!("1:\t{line}"))));
    let mut recorder = Recorder::default();
    recorder.take(text.as_bytes());
    let audited = recorder.recordings.iter().map(|one| Reconstructor::default().trace(one));
    for trace in audited.chain([trace]) {
        trace.opens().for_each(|index| _ = trace.failure(index));
    }
});
