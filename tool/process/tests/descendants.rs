//! This is alone in its process, since it waits for every child.

#![cfg(unix)]

use ocl_loader_process::descendants::Descendants;
use std::process::{Command, Stdio};

#[test]
fn a_descendant_that_stays_does_not_cost_a_later_child_its_status() {
    let (input, keeps_it_running) = nix::unistd::pipe2(nix::fcntl::OFlag::O_CLOEXEC).unwrap();
    let (sender, news) = std::sync::mpsc::channel();
    drop(Descendants::start(Command::new("cat").stdin(Stdio::from(input)), sender).unwrap());

    let mut later = Command::new("false").spawn().unwrap();
    drop(keeps_it_running);
    // Ends once nothing waits for the descendants any more.
    news.iter().for_each(drop);
    assert_eq!(later.wait().unwrap().code(), Some(1));
}
