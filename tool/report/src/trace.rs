//! `ocl-loader trace`: a line for each call, written when it returns.

use super::describe::{self, Arguments, Describer};
use super::session::{Observer, Process, Record, Session};
use super::sink::{Append, Sink};
use crate::Options;
use anyhow::{Result, ensure};
use ocl_loader_discovery::selection::matches;
use ocl_loader_model::constants::*;
use ocl_loader_model::record::{Mode, Note, Tag, Words};
use ocl_loader_model::signature::Signature;
use ocl_loader_process::launch::describe_end;
use ocl_loader_process::sharing::now;
use ocl_loader_terminal::output;

/// A call that has begun. A callback may make others before it returns.
struct Open {
    thread: u32,
    signature: &'static Signature,
    begin: u64,
    arguments: Arguments,
    /// As far as the end of its inputs.
    line: Vec<u8>,
}

#[derive(Default)]
struct Calls {
    describer: Describer,
    open: Vec<Open>,
}

struct Tracer {
    sink: Sink,
    is_json: bool,
    only_failures: bool,
    /// By slot.
    is_shown: Vec<bool>,
    origin: u64,
    spare_lines: Vec<Vec<u8>>,
}

fn shown_functions(items: &[String]) -> Result<Vec<bool>> {
    let has_picks = items.iter().any(|item| !item.starts_with('!'));
    let mut shown = vec![!has_picks; Slot::COUNT];
    let (exclusions, picks): (Vec<_>, Vec<_>) =
        items.iter().partition(|item| item.starts_with('!'));
    for item in picks.into_iter().chain(exclusions) {
        let pattern = format!("*{}*", item.trim_start_matches('!').trim().to_lowercase());
        let found = Vec::from_iter(
            Slot::all().filter(|slot| matches(&pattern, &slot.name().to_lowercase())),
        );
        ensure!(!found.is_empty(), "no OpenCL function has {item} in its name");
        found.into_iter().for_each(|slot| shown[slot as usize] = !item.starts_with('!'));
    }
    Ok(shown)
}

impl Tracer {
    /// Writes a call's line as far as its first argument.
    #[inline]
    fn start_line(&self, process: u32, call: &mut Open) {
        let (time, name, line) =
            (call.begin.saturating_sub(self.origin), call.signature.name, &mut call.line);
        if self.is_json {
            line.text("{\"time\": ").fixed::<9>(time).text(", \"process\": ").number(process);
            line.text(", \"thread\": ").number(call.thread).text(", \"function\": \"").text(name);
            line.text("\", \"arguments\": {");
        } else {
            line.fixed::<6>(time / 1000).text(" ").number(process);
            if call.thread != process {
                line.text("/").number(call.thread);
            }
            line.text(" ").text(name).text("(");
        }
    }

    #[inline]
    fn begin(
        &mut self,
        process: &mut Process<Calls>,
        Record { thread, signature, mut words, .. }: Record,
    ) -> Option<()> {
        let (begin, line) = (words.word()?, self.spare_lines.pop().unwrap_or_default());
        let Calls { describer, open } = &mut process.state;
        open.push(Open { thread, signature, begin, arguments: Arguments::default(), line });
        let (call, is_shown) = (open.last_mut()?, self.is_shown[signature.slot as usize]);
        call.line.clear();
        if is_shown {
            self.start_line(process.id, call);
        }
        describer.is_json = self.is_json;
        describer.inputs(signature, words, &mut call.arguments, is_shown.then_some(&mut call.line))
    }

    #[inline]
    fn finish(&mut self, describer: &mut Describer, call: &Open, mut words: Words) -> Option<()> {
        let ([end, result, status], signature) = (words.array()?, call.signature);
        let (status, nanoseconds) = (status as cl_int, end.saturating_sub(call.begin));
        if status == CL_SUCCESS {
            describer.learn(signature, result, words);
        }
        if call.line.is_empty() || (self.only_failures && status == CL_SUCCESS) {
            return Some(());
        }
        let out = &mut self.sink.buffer;
        out.extend_from_slice(&call.line);
        if self.is_json {
            describe::status(out.text("}, \"status\": \""), status);
            out.text("\"");
            if let Some(item) = signature.result {
                describer.value(out.text(", \"result\": "), item, result)
            }
            describer.outputs(signature, &call.arguments, words, out.text(", \"outputs\": {"));
            out.text("}, \"nanoseconds\": ").number(nanoseconds).text("}\n");
        } else {
            match signature.result.filter(|_| status == CL_SUCCESS) {
                Some(item) => describer.value(out.text(") = "), item, result),
                None => describe::status(out.text(") = "), status),
            }
            let length = out.len();
            if !describer.outputs(signature, &call.arguments, words, out.text(" -> ")) {
                out.truncate(length);
            }
            out.text(" <").fixed::<2>(nanoseconds / 10).text(" us>\n");
        }
        self.sink.flush_if_full();
        Some(())
    }

    /// It has crashed, was still running at the end, or was left by an exception.
    fn abandon(&mut self, process: u32, mut call: Open) {
        // A filter must not hide what has gone wrong.
        if call.line.is_empty() {
            self.start_line(process, &mut call);
        }
        call.line.text(if self.is_json {
            "}, \"status\": null}\n"
        } else {
            ") = ? <did not return>\n"
        });
        self.sink.buffer.extend(call.line);
    }
}

impl Observer for Tracer {
    type State = Calls;

    fn begin(&mut self) {
        self.sink.begin();
    }

    #[inline]
    fn record(&mut self, process: &mut Process<Calls>, record: Record) -> Option<()> {
        if record.tag == Tag::Begin {
            return self.begin(process, record);
        }
        let Calls { describer, open } = &mut process.state;
        loop {
            let index = open.iter().rposition(|call| call.thread == record.thread)?;
            if open[index].signature.slot == record.signature.slot {
                let finished = self.finish(describer, &open[index], record.words);
                self.spare_lines.push(open.remove(index).line);
                return finished;
            }
            self.abandon(process.id, open.remove(index));
        }
    }

    fn note(&mut self, process: &mut Process<Calls>, _: Record, note: Note) -> Option<()> {
        let Note::Kernel { handle, name } = note else { return None };
        process.state.describer.name_kernel(handle, &name);
        Some(())
    }

    fn end(&mut self, process: Process<Calls>) {
        process.state.open.into_iter().for_each(|call| self.abandon(process.id, call));
    }

    fn idle(&mut self) {
        self.sink.flush();
    }
}

pub fn trace(options: Options, only: &[String], only_failures: bool) -> Result<i32> {
    let (is_shown, is_json) = (shown_functions(only)?, options.json);
    let sink = Sink::open(options.output.as_deref(), &options.command)?;
    let session = Session::prepare(options.command, Mode::Trace)?;
    let mut tracer =
        Tracer { sink, is_json, only_failures, is_shown, origin: now(), spare_lines: Vec::new() };
    let outcome = match session.run(&mut tracer) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    if outcome.was_cut_short() && !is_json {
        tracer.sink.buffer.text("the program ").text(&describe_end(outcome.status)).text("\n");
    }
    tracer.sink.flush();
    outcome.caveat().into_iter().for_each(output::warning);
    Ok(outcome.code())
}
