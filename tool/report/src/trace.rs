//! `ocl-loader trace`: a line for each call, written when it returns.

use crate::describe::{self, Describer};
use anyhow::{Result, ensure};
use ocl_loader_discovery::selection::matches;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::{Call, Effect, NoMemory};
use ocl_loader_process::launch::describe_end;
use ocl_loader_process::sharing::now;
use ocl_loader_session::Options;
use ocl_loader_session::sink::{Append, Sink, quoted};
use ocl_loader_session::{Observer, Process, Session};
use ocl_loader_terminal::output;
use ocl_loader_wire::record::{CallBegan, CallEnded};
use ocl_loader_wire::{Mode, Notice, Record, Values};

/// A call that has begun. A callback may make others before it returns.
struct OpenCall {
    function: Function,
    began: CallBegan,
    /// Its line, up to the end of its inputs. Empty for a function that is not shown.
    line: Vec<u8>,
}

#[derive(Default)]
struct Calls {
    describer: Describer,
    open: Vec<OpenCall>,
}

struct Tracer {
    sink: Sink,
    is_json: bool,
    only_failures: bool,
    /// By function.
    is_shown: Vec<bool>,
    origin: u64,
    spare_lines: Vec<Vec<u8>>,
    /// The process and thread of the last line, and their text, which the next line mostly has too.
    caller: ((u32, u32), Vec<u8>),
}

fn shown_functions(items: &[String]) -> Result<Vec<bool>> {
    let has_picks = items.iter().any(|item| !item.starts_with('!'));
    let mut shown = vec![!has_picks; Function::ALL.len()];
    let (exclusions, picks): (Vec<_>, Vec<_>) =
        items.iter().partition(|item| item.starts_with('!'));
    for item in picks.into_iter().chain(exclusions) {
        let pattern = format!("*{}*", item.trim_start_matches('!').trim().to_lowercase());
        let is_match = |function: &&Function| matches(&pattern, &function.name().to_lowercase());
        let found = Vec::from_iter(Function::ALL.iter().filter(is_match));
        ensure!(!found.is_empty(), "no OpenCL function has {item} in its name");
        for function in found {
            shown[*function as usize] = !item.starts_with('!');
        }
    }
    Ok(shown)
}

/// What a function's result means. An allocation of SVM is declared as a plain pointer, and is shown
/// as an object.
#[inline]
fn meaning_of_result(function: Function) -> Option<Meaning> {
    let declared = function.signature().result?.meaning;
    if declared != Meaning::Address {
        return Some(declared);
    }
    Some(match Call::new(function, &[]).effect(&NoMemory) {
        Effect::Create(Creation::Block { sharing, .. }) => Meaning::Object(sharing.kind()),
        _ => declared,
    })
}

impl Tracer {
    /// Writes a call's line as far as its first argument.
    #[inline]
    fn start_line(&mut self, process: u32, call: &mut OpenCall) {
        let (time, thread) = (call.began.time.saturating_sub(self.origin), call.began.thread);
        if self.caller.0 != (process, thread) {
            self.caller = ((process, thread), self.describe_caller(process, thread).into());
        }
        let (name, line) = (call.function.name(), &mut call.line);
        if self.is_json {
            line.text("{\"time\": ").fixed::<9>(time).extend_from_slice(&self.caller.1);
            line.text(name).text("\", \"arguments\": {");
        } else {
            line.fixed::<6>(time / 1000).extend_from_slice(&self.caller.1);
            line.text(name).text("(");
        }
    }

    /// What stands between the time and the function's name.
    #[cold]
    fn describe_caller(&self, process: u32, thread: u32) -> String {
        if self.is_json {
            format!(r#", "process": {process}, "thread": {thread}, "function": ""#)
        } else if thread == process {
            format!(" {process} ")
        } else {
            format!(" {process}/{thread} ")
        }
    }

    #[inline]
    fn finish(
        &mut self,
        describer: &Describer,
        call: &OpenCall,
        ended: CallEnded,
        outputs: Values,
    ) {
        if call.line.is_empty() || (self.only_failures && ended.status == CL_SUCCESS) {
            return;
        }
        let (nanoseconds, result) =
            (ended.time.saturating_sub(call.began.time), meaning_of_result(call.function));
        let out = &mut self.sink.buffer;
        out.extend_from_slice(&call.line);
        if self.is_json {
            describe::status(out.text("}, \"status\": \""), ended.status);
            out.text("\"");
            if let Some(meaning) = result {
                describer.number(out.text(", \"result\": "), meaning, ended.result)
            }
            describer.outputs(
                out.text(", \"outputs\": {"),
                call.function,
                call.began.query,
                outputs,
            );
            out.text("}, \"nanoseconds\": ").number(nanoseconds).text("}\n");
        } else {
            match result {
                Some(meaning) if ended.status == CL_SUCCESS => {
                    describer.number(out.text(") = "), meaning, ended.result)
                }
                _ => describe::status(out.text(") = "), ended.status),
            }
            let length = out.len();
            if outputs.0.is_empty()
                || !describer.outputs(out.text(" -> "), call.function, call.began.query, outputs)
            {
                out.truncate(length);
            }
            out.text(" <").fixed::<2>(nanoseconds / 10).text(" us>\n");
        }
        self.sink.flush_if_full();
    }

    /// Writes a call that did not return: it crashed, was still running at the end, or threw.
    fn abandon(&mut self, process: u32, mut call: OpenCall) {
        // Such a call is shown even if `--only` leaves its function out.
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
    fn record(
        &mut self,
        process: &Process,
        calls: &mut Calls,
        function: Function,
        record: Record,
    ) -> Option<()> {
        let Calls { describer, open } = calls;
        describer.is_json = self.is_json;
        match record {
            Record::CallBegan(began, inputs) => {
                let mut call =
                    OpenCall { function, began, line: self.spare_lines.pop().unwrap_or_default() };
                call.line.clear();
                if self.is_shown[function as usize] {
                    self.start_line(process.id, &mut call);
                    describer.inputs(&mut call.line, function, began.query, inputs)?;
                }
                open.push(call);
            }
            Record::CallEnded(ended, outputs) => loop {
                let index = open.iter().rposition(|call| call.began.thread == ended.thread)?;
                if open[index].function == function {
                    self.finish(describer, &open[index], ended, outputs);
                    break self.spare_lines.push(open.remove(index).line);
                }
                self.abandon(process.id, open.remove(index));
            },
            Record::Notice(Notice::KernelName(name)) => describer.add_kernel_name(&name),
            _ => {}
        }
        Some(())
    }

    fn end(&mut self, process: Process, calls: Calls) {
        calls.open.into_iter().for_each(|call| self.abandon(process.id, call));
    }

    fn idle(&mut self) {
        self.sink.flush();
    }
}

pub fn trace(options: Options, only: &[String], only_failures: bool) -> Result<i32> {
    let (is_shown, is_json) = (shown_functions(only)?, options.json);
    let sink = Sink::open(options.output.as_deref(), &options.command)?;
    let session = Session::prepare(options.command, Mode::Trace)?;
    let mut tracer = Tracer {
        sink,
        is_json,
        only_failures,
        is_shown,
        origin: now(),
        spare_lines: Vec::new(),
        caller: Default::default(),
    };
    let outcome = match session.run(&mut tracer) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    if outcome.was_cut_short() && !is_json {
        tracer.sink.buffer.text("the program ").text(&describe_end(outcome.status)).text("\n");
    }
    if is_json {
        for driver in &outcome.drivers_not_loaded {
            tracer.sink.buffer.text("{\"driver_not_loaded\": ").text(&quoted(driver)).text("}\n");
        }
    } else if options.output.is_some() {
        for note in outcome.notes_on_drivers() {
            tracer.sink.buffer.text(&output::tame(&note)).text("\n");
        }
    }
    tracer.sink.flush();
    outcome.caveats().into_iter().for_each(output::warning);
    Ok(outcome.exit_code(false, tracer.sink.has_lost_output()))
}
