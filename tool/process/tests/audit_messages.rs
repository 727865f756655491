//! The messages of the audit library: seeded property tests of how they are read.

#![cfg(unix)]

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_process::unix::linker::reconstruction::{LA_SER_ORIG, Reconstructor};
use ocl_loader_process::unix::linker::recording::Recorder;
use ocl_loader_process::unix::linker::wire::{Header, TEXT_LIMIT, kind};
use proptest::collection::vec;
use proptest::prelude::*;

/// Stands for the audit library in one process. A clone with another number is a fork.
#[derive(Clone)]
struct Sender(Header);

impl Sender {
    fn start(process: u32, pipe: &mut Vec<u8>) -> Self {
        let mut sender = Self(Header { process, image: process, ..Header::default() });
        sender.send(pipe, kind::START, 0, "app");
        sender.send(pipe, kind::OPEN, 0, "");
        sender.send(pipe, kind::CONSISTENT, 0, "");
        sender
    }

    fn send(&mut self, pipe: &mut Vec<u8>, mut kind: u32, object: u32, text: &str) {
        let mut pieces = Vec::from_iter(text.as_bytes().chunks(TEXT_LIMIT));
        pieces.resize(pieces.len().max(1), &[]);
        for piece in pieces {
            let Header { image, process, previous_process, sequence, .. } = self.0;
            let length = piece.len() as u32;
            let words =
                [kind, length, image, process, previous_process, sequence, object, LA_SER_ORIG];
            pipe.extend(words.into_iter().flat_map(u32::to_ne_bytes).chain(piece.iter().copied()));
            (self.0.previous_process, self.0.sequence, kind) = (process, sequence + 1, kind::MORE);
        }
    }
}

fn read(pipe: &[u8], piece: usize) -> Recorder {
    let mut recorder = Recorder::default();
    pipe.chunks(piece).for_each(|bytes| recorder.take(bytes));
    recorder
}

#[test]
fn a_fork_inherits_only_what_came_before_it_and_a_lost_message_shows() {
    let pipe = &mut Vec::new();
    let mut parent = Sender::start(1, pipe);
    parent.send(pipe, kind::SEARCH, 0, "before");
    let mut child = Sender(Header { process: 2, ..parent.0 });
    parent.send(pipe, kind::SEARCH, 0, "parent's");
    child.send(pipe, kind::SEARCH, 0, "child's");
    parent.send(&mut Vec::new(), kind::SEARCH, 0, "lost");
    parent.send(pipe, kind::CONSISTENT, 0, "");
    let seen = read(pipe, 7).recordings.into_iter().map(|recording| {
        let names = Vec::from_iter(recording.texts(kind::SEARCH).map(String::from_utf8_lossy));
        (names.join(" "), recording.has_gap)
    });
    assert_eq!(
        Vec::from_iter(seen),
        [("before parent's".into(), true), ("before child's".into(), false)]
    );
}

proptest! {
    #![proptest_config(seeded::cases(200))]

    #[test]
    fn variables_of_any_length_arrive_whole(lengths in vec(0..3 * TEXT_LIMIT, 1..4), piece in 1_usize..9000) {
        let pipe = &mut Vec::new();
        let mut sender = Sender::start(1, pipe);
        for (index, length) in lengths.iter().enumerate() {
            sender.send(pipe, kind::VARIABLE, 0, &format!("V{index}={}", "=".repeat(*length)));
        }
        let environment = read(pipe, piece).recordings[0].environment();
        prop_assert_eq!(Vec::from_iter(environment.values().map(|value| value.len())), lengths);
    }

    #[test]
    fn a_missing_dependency_fails_its_own_dlopen_alone(count in 1_u32..5, broken in 1_u32..6) {
        let pipe = &mut Vec::new();
        let mut sender = Sender::start(1, pipe);
        for object in 1..=count {
            sender.send(pipe, kind::SEARCH, 0, &format!("/no/{object}.so"));
            sender.send(pipe, kind::OPEN, object, &format!("/no/{object}.so"));
            if object == broken {
                sender.send(pipe, kind::SEARCH, object, "libgone.so");
                sender.send(pipe, kind::CLOSE, object, "");
            }
            sender.send(pipe, kind::CONSISTENT, 0, "");
        }
        let trace = Reconstructor::default().trace(&read(pipe, 100).recordings[0]);
        let failures = trace.opens().map(|index| trace.failure(index).map(|error| error.starts_with("libgone.so:")));
        prop_assert_eq!(Vec::from_iter(failures), Vec::from_iter((1..=count).map(|object| (object == broken).then_some(true))));
    }

    #[test]
    fn any_order_of_messages_gives_a_trace_that_can_be_asked(messages in vec((1_u32..13, 0_u32..3, "(/no/)?[ab]?"), 0..30)) {
        let (pipe, mut sender) = (&mut Vec::new(), Sender(Header::default()));
        messages.iter().for_each(|(kind, object, text)| sender.send(pipe, *kind, *object, text));
        for recording in read(pipe, 50).recordings {
            let trace = Reconstructor::default().trace(&recording);
            for index in trace.opens() {
                prop_assert!(trace.searches[index].has_started || trace.failure(index).is_some());
            }
        }
    }
}
