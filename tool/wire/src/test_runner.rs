//! What a test runner inside the program, such as our plugin for pytest, asks of `check`.
//!
//! A runner divides its time into *phases*, such as the set-up of a test, and asks a [`Question`]
//! between any two. The layer treats each phase like a new run when it tells repeats from new
//! findings and chooses launches. So a test's verdict does not depend on the tests before it.

use ocl_loader_process::channel::Message;
use serde::{Deserialize, Serialize};

/// A runner puts its process number in this variable, so that its children's calls count as its own.
const VARIABLE: &str = "OCL_LOADER_TEST_RUNNER";

/// The runner that has started this process.
pub fn inherited() -> Option<u32> {
    std::env::var(VARIABLE).ok()?.parse().ok()
}

#[derive(Deserialize)]
pub struct Request {
    /// Its process number.
    pub runner: u32,
    /// Whether it takes the findings of the test that it has been running.
    pub wants_verdict: bool,
    /// The test that the next phase belongs to.
    pub next_test: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Verdict {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// The runner waits for its answer.
pub struct Question {
    pub request: Request,
    message: Message,
}

impl Question {
    pub(crate) fn new(message: Message) -> Option<Self> {
        Some(Self { request: serde_json::from_str(&message.line).ok()?, message })
    }

    /// Gives whether the runner was still waiting.
    pub fn answer(mut self, verdict: &Verdict) -> bool {
        let text = serde_json::to_vec(verdict).unwrap_or_default();
        self.message.sender.write_all(&text).is_ok()
    }
}
