//! Writes calls and commands in the Trace Event Format, which Perfetto and Chrome open.

use ocl_loader_session::sink::{Append, Sink, quoted};
use ocl_loader_wire::record::CommandTimes;

/// The format has rows only for threads, so a queue's rows get numbers that no thread has.
const FIRST_ROW: u32 = 1 << 30;
const MOST_ROWS: usize = 64;

/// The host's clock minus a device's.
///
/// Not every driver has `clGetDeviceAndHostTimer`. But a command's time of queueing lies within the
/// call that enqueues it, which bounds the offset from both sides. Each command moves the offset only
/// as far as its bounds demand, so the offset also follows a clock that drifts.
#[derive(Default)]
pub struct Offset(Option<i64>);

impl Offset {
    #[inline]
    pub fn update(&mut self, command: &CommandTimes) -> i64 {
        let CommandTimes { call_begin, call_end, queued, start, .. } = *command;
        let queued = if queued == 0 { start } else { queued.min(start) };
        let [least, most] = [call_begin, call_end].map(|host| host.wrapping_sub(queued) as i64);
        *self.0.insert(self.0.unwrap_or(least).min(most).max(least))
    }
}

/// Commands that overlap need a row each.
pub struct Row {
    number: u32,
    /// When its last command ended, on the device's clock and on the host's.
    end: (u64, u64),
}

pub struct Timeline {
    pub sink: Sink,
    origin: u64,
    rows: u32,
    flows: u64,
}

/// A command with what is known of its queue.
pub struct Placed<'a> {
    pub process: u32,
    /// For a launch: its name and the members of its `args`, in JSON.
    pub kernel: Option<(&'a str, &'a str)>,
    /// The name of any other command.
    pub transfer: &'a str,
    pub device: &'a str,
    pub offset: &'a mut Offset,
    pub rows: &'a mut Vec<Row>,
}

impl Timeline {
    pub fn new(mut sink: Sink, origin: u64) -> Self {
        sink.buffer.text("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
        sink.buffer.text(
            "{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":0,\"args\":{\"sort_index\":0}}",
        );
        Self { sink, origin, rows: 0, flows: 0 }
    }

    /// Writes an event as far as its time.
    #[inline]
    fn event(&mut self, phase: &str, process: u32, thread: u32, time: u64) -> &mut Vec<u8> {
        self.sink.flush_if_full();
        let out =
            self.sink.buffer.text(",\n{\"ph\":\"").text(phase).text("\",\"pid\":").number(process);
        out.text(",\"tid\":")
            .number(thread)
            .text(",\"ts\":")
            .fixed::<3>(time.saturating_sub(self.origin))
    }

    pub fn name(&mut self, what: &str, process: u32, thread: u32, name: &str) {
        let out = self.event("M", process, thread, 0).text(",\"name\":\"").text(what);
        out.text("_name\",\"args\":{\"name\":").text(&quoted(name)).text("}}");
    }

    #[inline]
    pub fn call(&mut self, process: u32, thread: u32, function: &str, begin: u64, end: u64) {
        let out = self
            .event("X", process, thread, begin)
            .text(",\"dur\":")
            .fixed::<3>(end.saturating_sub(begin));
        out.text(",\"name\":\"").text(function).text("\"}");
    }

    #[inline]
    pub fn command(
        &mut self,
        command: &CommandTimes,
        Placed { process, kernel, transfer, device, offset, rows }: Placed,
    ) {
        let CommandTimes { thread, call_begin, start, end, .. } = *command;
        let index = match rows.iter().position(|row| row.end.0 <= start) {
            Some(free) => free,
            None if rows.len() == MOST_ROWS => 0,
            None => {
                self.rows += 1;
                let number = FIRST_ROW + self.rows;
                self.name(
                    "thread",
                    process,
                    number,
                    &format!("queue {} on {device}", command.queue),
                );
                rows.push(Row { number, end: (0, 0) });
                rows.len() - 1
            }
        };
        let (row, duration) = (&mut rows[index], end - start);
        // A change of the offset must not make neighbours overlap.
        let start = start.wrapping_add_signed(offset.update(command)).max(row.end.1);
        row.end = (end, start.saturating_add(duration));

        let out =
            self.event("X", process, row.number, start).text(",\"dur\":").fixed::<3>(duration);
        match kernel {
            Some((name, details)) => out
                .text(",\"cat\":\"kernel\",\"name\":")
                .text(name)
                .text(",\"args\":{")
                .text(details),
            None => {
                out.text(",\"cat\":\"transfer\",\"name\":\"").text(transfer);
                out.text("\",\"args\":{\"bytes\":").number(command.bytes)
            }
        };
        out.text("}}");
        self.flows += 1;
        let flow = self.flows;
        let link = ",\"name\":\"enqueue\",\"cat\":\"flow\",\"id\":";
        self.event("s", process, thread, call_begin).text(link).number(flow).text("}");
        self.event("f", process, row.number, start).text(link).number(flow).text(",\"bp\":\"e\"}");
    }

    pub fn finish(mut self) -> Sink {
        self.sink.buffer.text("\n]}\n");
        self.sink.flush();
        self.sink
    }
}
