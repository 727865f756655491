//! The records that the tool reads from memory which the inspected program can overwrite.

#![no_main]

use ocl_loader_discovery::Printable;
use ocl_loader_report::describe::Describer;
use ocl_loader_wire::record::decode_all;
use ocl_loader_wire::{Notice, Record};

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<u64>)| {
    let (mut describer, mut line) = (Describer::default(), Vec::new());
    describer.is_json = input.0;
    let _ = decode_all(&input.1, |function, record| match record {
        Record::CallBegan(began, values) => {
            describer.inputs(&mut line, function, began.query, values);
            describer.outputs(&mut line, function, began.query, values);
        }
        Record::Notice(Notice::KernelName(name)) => describer.add_kernel_name(&name),
        _ => {}
    });
    assert!(!String::from_utf8(line).unwrap().contains(Printable::must_escape));
});
