//! `ocl-loader check`: each error as it first happens, and at the end the repeats and the leaks.

use super::describe::{self, Describer};
use super::session::{Observer, Outcome, Process, Record, Session, numbered};
use super::sink::{Append, Sink};
use super::symbols::{Place, Symbols};
use crate::Options;
use anyhow::Result;
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::Kind;
use ocl_loader_model::record::{Fault, FaultKind, Frame, Mode, Note, Tag};
use ocl_loader_process::launch::describe_program_end;
use ocl_loader_terminal::output::{BAD, BOLD, DIM, GOOD, NOTABLE, PLAIN, Page, count};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;
use std::collections::{BTreeMap, HashMap};

/// The text shows this many of each. JSON has them all.
const MOST_ERRORS: usize = 100;
const MOST_LEAKS: usize = 20;

/// Errors that agree in all of this are one.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Error {
    kind: FaultKind,
    function: &'static str,
    status: String,
    code: cl_int,
    kernel: Option<String>,
    argument: Option<String>,
    cause: Option<String>,
    log: Option<String>,
    stack: Vec<Place>,
    created: Option<Vec<Place>>,
    released: Option<Vec<Place>>,
}

#[derive(Serialize)]
struct Counted {
    #[serde(flatten)]
    error: Error,
    /// The first such call, and its process.
    call: Option<String>,
    program: String,
    process: u32,
    count: u64,
}

#[derive(Clone, Copy, Default)]
struct Held {
    count: i64,
    bytes: i64,
}

#[derive(Default)]
struct Knowledge {
    describer: Describer,
    sites: Vec<Vec<Frame>>,
    /// By thread: the call that the next fault is about.
    calls: FxHashMap<u32, Vec<u8>>,
    /// The index of each of its faults among the errors.
    faults: Vec<usize>,
    held: FxHashMap<(Kind, u64), Held>,
}

struct Checker {
    sink: Sink,
    is_json: bool,
    symbols: Symbols,
    errors: Vec<Counted>,
    indices: HashMap<Error, usize>,
    leaks: BTreeMap<(Kind, Vec<Place>), Held>,
}

fn put_stack(page: &mut Page, label: &str, stack: &[Place]) {
    for (depth, place) in stack.iter().enumerate() {
        match depth {
            0 => page.line(PLAIN, format_args!("  {label} {place}")),
            _ => page.line(DIM, format_args!("    called from {place}")),
        };
    }
}

impl Error {
    fn headline(&self) -> String {
        let (function, status) = (self.function, ErrorCode(self.code));
        let kernel =
            self.kernel.as_ref().map(|kernel| format!(" for kernel {kernel}")).unwrap_or_default();
        match self.kind {
            FaultKind::FailedCall => format!("{function}{kernel} failed with {status}"),
            FaultKind::FailedCommand => {
                format!("the command of {function}{kernel} failed later, with {status}")
            }
            FaultKind::UseAfterRelease => {
                format!("use after release in {function}{kernel}, stopped with {status}")
            }
            FaultKind::DoubleRelease => {
                format!("double release in {function}, stopped with {status}")
            }
        }
    }
}

impl Counted {
    fn page(&self, number: usize) -> Page {
        let (mut page, error) = (Page::default(), &self.error);
        page.put(BAD, format_args!("error {number}: ")).line(BOLD, error.headline());
        error.cause.iter().for_each(|cause| _ = page.line(PLAIN, format_args!("  {cause}")));
        error.log.iter().flat_map(|log| log.lines()).for_each(|line| {
            _ = page.line(PLAIN, format_args!("  | {}", line.replace('\t', "    ")))
        });
        put_stack(&mut page, "at", &error.stack);
        put_stack(&mut page, "created at", error.created.as_deref().unwrap_or_default());
        put_stack(&mut page, "released at", error.released.as_deref().unwrap_or_default());
        self.call.iter().for_each(|call| _ = page.line(DIM, format_args!("  {call}")));
        page.line(DIM, format_args!("  in {}, process {}", self.program, self.process))
            .line(PLAIN, "");
        page
    }
}

impl Checker {
    fn add(&mut self, process: &mut Process<Knowledge>, record: &Record, fault: Fault) {
        let known = &mut process.state;
        let mut stack =
            |site| self.symbols.stack(numbered(&known.sites, site).map_or(&[], Vec::as_slice));
        let mut status = Vec::new();
        describe::status(&mut status, fault.status);
        let error = Error {
            kind: fault.kind,
            function: record.signature.name,
            status: String::from_utf8_lossy(&status).into(),
            code: fault.status,
            stack: stack(fault.site),
            created: fault.history.map(|[created, _]| stack(created)),
            released: fault.history.map(|[_, released]| stack(released)),
            kernel: fault.kernel,
            argument: fault.argument,
            cause: fault.cause,
            log: fault.log,
        };
        let call =
            known.calls.remove(&record.thread).filter(|_| error.kind != FaultKind::FailedCommand);
        let index = *self.indices.entry(error).or_insert_with_key(|error| {
            let call = call.map(|call| String::from_utf8_lossy(&call).into());
            let counted = Counted {
                error: error.clone(),
                call,
                program: process.program.clone(),
                process: process.id,
                count: 0,
            };
            if !self.is_json && self.errors.len() < MOST_ERRORS {
                self.sink.page(&counted.page(self.errors.len() + 1));
            }
            self.errors.push(counted);
            self.errors.len() - 1
        });
        self.errors[index].count += 1;
        known.faults.push(index);
    }

    /// The largest first.
    fn sorted_leaks(&self) -> Vec<(Kind, &[Place], Held)> {
        let mut leaks =
            Vec::from_iter(self.leaks.iter().map(|((kind, stack), held)| (*kind, &**stack, *held)));
        leaks.sort_by_key(|(.., held)| (-held.bytes, -held.count));
        leaks
    }

    fn json(&self, outcome: &Outcome) -> serde_json::Value {
        let leak = |(kind, stack, held): (Kind, &[Place], Held)| json!({"kind": kind, "count": held.count, "bytes": held.bytes, "created": stack});
        json!({
            "errors": self.errors,
            "leaks": Vec::from_iter(self.sorted_leaks().into_iter().map(leak)),
            "unseen": Vec::from_iter(outcome.unseen.keys()),
            "processes": outcome.processes,
            "status": outcome.code(),
        })
    }

    fn last_page(&self, outcome: &Outcome) -> Page {
        let (mut page, leaks) = (Page::default(), self.sorted_leaks());
        for (kind, stack, held) in leaks.iter().take(MOST_LEAKS) {
            let size =
                if held.bytes > 0 { format!(", {} bytes,", held.bytes) } else { String::new() };
            page.put(NOTABLE, "leak: ").line(
                BOLD,
                format_args!("{}{size} never released", count(held.count as usize, kind.noun())),
            );
            put_stack(&mut page, "created at", stack);
        }
        for (counted, number) in
            self.errors.iter().take(MOST_ERRORS).zip(1..).filter(|(counted, _)| counted.count > 1)
        {
            page.line(
                PLAIN,
                format_args!(
                    "error {number} happened {} times: {}",
                    counted.count,
                    counted.error.headline()
                ),
            );
        }
        if self.errors.len() > MOST_ERRORS || leaks.len() > MOST_LEAKS {
            page.line(PLAIN, format_args!("only the first {MOST_ERRORS} errors and {MOST_LEAKS} leaks are shown; --json has all"));
        }
        outcome.caveat().map(|caveat| page.put(NOTABLE, "note: ").line(PLAIN, caveat));
        for kind in outcome.unseen_kinds() {
            page.put(NOTABLE, "note: ")
                .line(PLAIN, format_args!("so a use of a released {} is not caught", kind.noun()));
        }
        let leaked = leaks.iter().map(|(.., held)| held.count as usize).sum();
        let mut summary = String::from("ocl-loader check: ");
        summary += &match outcome.processes {
            0 => "nothing was checked".into(),
            _ => [count(self.errors.len(), "error"), count(leaked, "leaked object")].join(", "),
        };
        let is_clean = outcome.processes > 0 && self.errors.is_empty() && outcome.status.success();
        if !outcome.status.success() {
            summary += &format!("; the program {}", describe_program_end(outcome.status));
        }
        page.line(if is_clean { GOOD } else { BAD }, summary);
        page
    }
}

impl Observer for Checker {
    type State = Knowledge;

    fn begin(&mut self) {
        self.sink.begin();
    }

    fn record(
        &mut self,
        process: &mut Process<Knowledge>,
        Record { tag, thread, signature, mut words }: Record,
    ) -> Option<()> {
        let known = &mut process.state;
        match tag {
            Tag::Life => {
                let [kind, site, bytes, is_held] = words.array()?;
                let (held, change) = (
                    known.held.entry((Kind::from_number(kind)?, site)).or_default(),
                    if is_held == 1 { 1 } else { -1 },
                );
                *held = Held {
                    count: held.count + change,
                    bytes: held.bytes.wrapping_add(change.wrapping_mul(bytes as i64)),
                };
            }
            Tag::Repeat => self.errors[*numbered(&known.faults, words.word()?)?].count += 1,
            _ => {
                let mut call = Vec::new();
                words.word()?;
                known.describer.inputs(
                    signature,
                    words,
                    &mut Default::default(),
                    Some(call.text(signature.name).text("(")),
                )?;
                call.text(")");
                known.calls.insert(thread, call);
            }
        }
        Some(())
    }

    fn note(&mut self, process: &mut Process<Knowledge>, record: Record, note: Note) -> Option<()> {
        match note {
            Note::Site(frames) => process.state.sites.push(frames),
            Note::Kernel { handle, name } => process.state.describer.name_kernel(handle, &name),
            Note::Fault(fault) => self.add(process, &record, fault),
            _ => {}
        }
        Some(())
    }

    fn end(&mut self, Process { state, .. }: Process<Knowledge>) {
        for ((kind, site), held) in state.held.into_iter().filter(|(_, held)| held.count > 0) {
            let stack = self.symbols.stack(numbered(&state.sites, site).map_or(&[], Vec::as_slice));
            let all = self.leaks.entry((kind, stack)).or_default();
            *all =
                Held { count: all.count + held.count, bytes: all.bytes.saturating_add(held.bytes) };
        }
    }

    fn idle(&mut self) {}
}

pub fn check(options: Options) -> Result<i32> {
    let sink = Sink::open(options.output.as_deref(), &options.command)?;
    let session = Session::prepare(options.command, Mode::Check)?;
    let mut checker = Checker {
        sink,
        is_json: options.json,
        symbols: Symbols::default(),
        errors: Vec::new(),
        indices: HashMap::new(),
        leaks: BTreeMap::new(),
    };
    let outcome = match session.run(&mut checker) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    // A program that was cut short had no chance to tidy up.
    if outcome.was_cut_short() {
        checker.leaks.clear();
    }
    if options.json {
        checker.sink.json(&checker.json(&outcome));
    } else {
        checker.sink.page(&checker.last_page(&outcome));
    }
    Ok(if outcome.code() == 0 { i32::from(!checker.errors.is_empty()) } else { outcome.code() })
}
