//! Seeded property tests of the records, and tests of their way to the tool.

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_model::api::Function;
use ocl_loader_wire::record::{CallEnded, Encoder, Repeat, decode_all};
use ocl_loader_wire::{Gap, Inbox, Notice, Outbox, Record, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use std::sync::atomic::AtomicU32;

static PROGRESS: AtomicU32 = AtomicU32::new(0);

proptest! {
    #![proptest_config(seeded::cases(256))]

    #[test]
    fn a_record_reads_back_once_it_is_whole(time: u64, status: i32, bytes: Vec<u8>, numbers: Vec<u64>, is_cut: bool) {
        let body = CallEnded { time, status, ..CallEnded::default() };
        let values = [Value::Bytes { bytes: &bytes, is_cut }, Value::Unread(time), Value::Numbers { numbers: &numbers, is_cut }];
        let mut encoder = Encoder::default();
        let words = encoder.record(Function::clFinish, &body, |out| values.iter().for_each(|value| out.value(*value)));
        prop_assert_eq!(decode_all(&words[..words.len() - 1], |_, _| panic!()), Ok(0));
        let taken = decode_all(words, |function, record| {
            let Record::CallEnded(read, mut tail) = record else { panic!() };
            assert_eq!((function, read), (Function::clFinish, body));
            assert_eq!(Vec::from_iter(std::iter::from_fn(|| tail.value())), values);
        });
        prop_assert_eq!(taken, Ok(words.len()));
    }

    #[test]
    fn scribbled_records_never_reach_past_their_words(words in vec((0..9_u64, 0..9_u64), 0..30)) {
        let words = Vec::from_iter(words.iter().map(|(tag, length)| tag | length << 16));
        let taken = decode_all(&words, |_, record| {
            if let Record::CallBegan(_, mut tail) = record {
                while tail.value().is_some() {}
            }
        });
        prop_assert!(taken.unwrap_or(0) <= words.len());
    }
}

#[test]
fn records_arrive_whole_and_in_order_also_one_that_is_larger_than_the_ring() {
    const COUNT: u64 = 500_000;
    let (inbox, long) = (Inbox::open().unwrap(), "x".repeat(5 << 20));
    let mut outbox = Outbox::open(inbox.address(), &PROGRESS).unwrap();
    let mut stream = inbox.new_streams().remove(0);
    let (mut next, mut text) = (0, None);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..COUNT).for_each(|finding| outbox.send(Function::clFinish, &Repeat { finding }));
            outbox.notice(&Notice::Program(long.clone()));
        });
        while text.is_none() {
            stream.read(|_, record| match record {
                Record::Repeat(repeat, _) => {
                    next = Some(repeat.finding + 1).filter(|_| repeat.finding == next).unwrap()
                }
                Record::Notice(Notice::Program(program)) => text = Some(program),
                _ => panic!(),
            });
        }
    });
    assert!(next == COUNT && text == Some(long) && inbox.control.gaps().is_empty());
}

#[test]
fn a_process_goes_on_when_the_tool_has_gone() {
    let inbox = Inbox::open().unwrap();
    let mut outbox = Outbox::open(inbox.address(), &PROGRESS).unwrap();
    drop(inbox);
    (0..500_000).for_each(|finding| outbox.send(Function::clFinish, &Repeat { finding }));
    assert_eq!(outbox.control().gaps(), [Gap::ToolStalled]);
}

#[test]
#[cfg(unix)]
fn a_stranger_gets_nothing_and_is_no_gap() {
    let inbox = Inbox::open().unwrap();
    let guess = format!("{:032}{}", 0, &inbox.address()[32..]);
    assert!(Outbox::open(&guess, &PROGRESS).is_err());
    assert!(inbox.new_streams().is_empty() && inbox.control.gaps().is_empty());
}
