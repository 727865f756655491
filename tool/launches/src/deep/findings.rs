//! Puts what an examination has found into words. One cause is one finding, however many lines and
//! work-items it shows in.

use ocl_loader_capture::element::Element;
use ocl_loader_capture::format::{Argument, Launch, Value};
use ocl_loader_instrument::protocol::{Fault, FaultKind};
use ocl_loader_instrument::{ImageAccess, Object, Parameter, Place, Site, Space, Use};
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_replay::examine::{BadRead, Examination};
use ocl_loader_replay::poison::Effect;
use ocl_loader_replay::{Failure, Origin, Stretch};
use ocl_loader_terminal::output::count;
use serde::Serialize;

const MOST_LINES: usize = 6;
const LONGEST_LINE: usize = 94;

/// A fault inside a kernel.
#[derive(Clone, Serialize)]
pub struct KernelFinding {
    pub rule: Rule,
    pub severity: Severity,
    pub cause: String,
    /// The name of the argument or variable.
    pub argument: Option<String>,
    /// In the kernel's code. The first is the one that `cause` is about.
    pub lines: Vec<Line>,
}

#[derive(Clone, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub place: Place,
    /// Such as "3 work-items".
    pub remark: String,
}

impl std::fmt::Display for Line {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}: {} ({})", self.place, self.place.expression, self.remark)
    }
}

impl Line {
    fn new(site: &Site, remark: &str) -> Self {
        Self { place: site.place.clone(), remark: remark.into() }
    }

    pub fn of(Fault { site, items, .. }: &Fault) -> Self {
        Self::new(site, &format!("{items} work-item{}", if *items == 1 { "" } else { "s" }))
    }
}

impl KernelFinding {
    pub fn error(rule: Rule, cause: String) -> Self {
        Self { rule, severity: Severity::Error, cause, argument: None, lines: Vec::new() }
    }

    pub fn warning(rule: Rule, cause: String) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule, cause) }
    }

    fn add_lines(&mut self, lines: impl IntoIterator<Item = Line>) {
        for line in lines {
            if self.lines.len() < MOST_LINES && self.lines.iter().all(|it| it.place != line.place) {
                self.lines.push(line);
            }
        }
    }
}

/// Such as "work-item (3, 4)", by its global id.
pub fn work_item(launch: &Launch, fault: &Fault) -> String {
    let (mut rest, mut ids) = (u64::from(fault.first_item), Vec::new());
    for (side, size) in launch.global_size.iter().enumerate() {
        let offset = launch.global_offset.as_ref().map_or(0, |offsets| offsets[side]);
        ids.push((rest % size.max(&1) + offset).to_string());
        rest /= size.max(&1);
    }
    match &ids[..] {
        [only] => format!("work-item {only}"),
        _ => format!("work-item ({})", ids.join(", ")),
    }
}

fn object_name(object: Option<&Object>) -> String {
    match object {
        Some(Object { name, is_result: true, .. }) => {
            format!("the result of {name}, which ends without `return`")
        }
        Some(Object { name, space: Space::Local, argument: Some(index), .. }) => {
            format!("{name} (argument {index}, in local memory)")
        }
        Some(Object { name, argument: Some(index), .. }) => format!("{name} (argument {index})"),
        Some(Object { name, space, .. }) => format!("the {} variable {name}", space.keyword()),
        None => "memory without a name".into(),
    }
}

fn verb(site: &Site) -> &'static str {
    match site.access {
        Some(Use::Write) => "writes",
        Some(Use::Update) => "updates",
        Some(Use::Atomic | Use::TolerantAtomic) => "atomically updates",
        Some(Use::Read) | None => "reads",
    }
}

/// `None` for what is no fault by itself.
fn describe_fault(launch: &Launch, fault: &Fault) -> Option<KernelFinding> {
    let (item, verb, object) = (work_item(launch, fault), verb(&fault.site), fault.object.as_ref());
    let (name, mut lines) = (object_name(object), vec![Line::of(fault)]);
    let outside = match fault.site.access {
        _ if object.is_some_and(|object| object.space == Space::Local) => Rule::LocalOverrun,
        Some(Use::Read) => Rule::ReadOutside,
        _ if object.is_some_and(|object| object.space == Space::Global) => Rule::BufferOverrun,
        _ => Rule::InvalidAccess,
    };
    let (rule, cause) = match &fault.kind {
        FaultKind::Outside { offset, object_size: 0, .. } if object.is_none() => (
            outside,
            format!("{item} {verb} at address {offset:#x}, outside all memory of the launch"),
        ),
        FaultKind::Outside { offset, size, object_size } => {
            let side = if *offset < 0 { "outside, before the start" } else { "past the end" };
            let [size, object_size] = [size, object_size].map(|it| count(*it as usize, "byte"));
            let access = format!("{item} {verb} {size} at offset {offset} of {name}");
            (outside, format!("{access}, {side} of its {object_size}"))
        }
        FaultKind::Misaligned { offset, alignment } => (
            Rule::MisalignedAccess,
            format!(
                "{item} {verb} at offset {offset} of {name}, which is not aligned to {alignment} bytes"
            ),
        ),
        FaultKind::ReadOnlyWritten { offset } => (
            Rule::ReadOnlyWritten,
            format!("{item} {verb} at offset {offset} of {name}, which is read-only for kernels"),
        ),
        FaultKind::OutsideImage { pixel: [x, y, z] } => {
            let pixel = if *z == 0 { format!("({x}, {y})") } else { format!("({x}, {y}, {z})") };
            (outside, format!("{item} {verb} pixel {pixel}, outside the image {name}"))
        }
        FaultKind::Race { offset, other } => {
            lines.extend(other.iter().map(|site| Line::new(site, "the other access")));
            let access = format!("{item} {verb} at offset {offset} of {name}");
            let cause = match other {
                Some(copy) if copy.place.expression.starts_with("async_work_group") => {
                    format!("{access}, before `wait_group_events` for a copy that uses it")
                }
                _ => {
                    let other = other.as_ref().map_or("uses", self::verb);
                    format!("{access}, which another work-item {other} with no barrier in between")
                }
            };
            (Rule::DataRace, cause)
        }
        FaultKind::DivergentBarrier { condition } => {
            lines.extend(condition.iter().map(|site| Line::new(site, "where they part ways")));
            (
                Rule::DivergentBarrier,
                format!("{item} reaches a barrier that others of its group skip"),
            )
        }
        FaultKind::CopyNotAwaited => (
            Rule::CopyNotAwaited,
            format!("{item} ends with no `wait_group_events` for an asynchronous copy"),
        ),
        FaultKind::UnwrittenRead { .. }
        | FaultKind::NanStored { .. }
        | FaultKind::NanConverted { .. }
        | FaultKind::InfinityStored { .. } => return None,
    };
    let argument = object.map(|object| object.name.clone());
    Some(KernelFinding { argument, lines, ..KernelFinding::error(rule, cause) })
}

/// Those of one rule and one object are taken to have one cause.
fn describe_faults(launch: &Launch, faults: &[Fault]) -> Vec<KernelFinding> {
    let mut all: Vec<KernelFinding> = Vec::new();
    for mut new in faults.iter().filter_map(|fault| describe_fault(launch, fault)) {
        let lines = std::mem::take(&mut new.lines);
        let known = all.iter().position(|it| (it.rule, &it.argument) == (new.rule, &new.argument));
        let index = known.unwrap_or(all.len());
        if known.is_none() {
            all.push(new);
        }
        all[index].add_lines(lines);
    }
    all
}

fn describe_bad_read(launch: &Launch, read: &BadRead) -> Option<KernelFinding> {
    let BadRead { origin, object, effect, reads } = read;
    let (rule, name, what) = match *origin {
        Origin::Objects(..) => {
            let name = object_name(object.as_ref());
            let what = if object.as_ref()?.is_result {
                name
            } else {
                format!("bytes of {name} that nothing has written")
            };
            (Rule::UnwrittenRead, object.as_ref()?.name.clone(), what)
        }
        Origin::Memory(index, stretch) => {
            let (memory, size) = (&launch.memory[index], launch.memory[index].size);
            let start = memory.unwritten.first().map_or(0, |range| range.start);
            let first =
                launch.locate(index, start, memory.known_element().unwrap_or(Element::BYTE));
            let name = first.name.clone();
            let (rule, what) = match stretch {
                Stretch::PastEnd => (
                    Rule::ReadOutside,
                    format!("a read past the end of {name}, which has {size} bytes"),
                ),
                Stretch::BeforeStart => {
                    (Rule::ReadOutside, format!("a read outside {name}, before its start"))
                }
                Stretch::Unwritten => (
                    Rule::UnwrittenRead,
                    format!("memory that nothing has written, from {first} on"),
                ),
            };
            (rule, name, what)
        }
    };
    let mut finding = match effect {
        // Structures have padding, and kernels copy whole ones.
        Effect::Changes { is_copy: true, .. }
            if object.as_ref().is_some_and(|it| it.may_have_padding) =>
        {
            return None;
        }
        Effect::Changes { result, is_copy: true } if rule == Rule::UnwrittenRead => {
            KernelFinding::warning(rule, format!("{result} is a copy of {what}"))
        }
        Effect::Changes { result, .. } => {
            KernelFinding::error(rule, format!("the result in {result} depends on {what}"))
        }
        Effect::Crashes(Failure { reason, .. }) => {
            let cause = format!("the kernel depends on {what}: with other bytes there, {reason}");
            KernelFinding::error(rule, cause)
        }
    };
    if let Some(fault @ Fault { kind: FaultKind::UnwrittenRead { offset }, .. }) = reads.first() {
        finding.cause += &format!("; {} reads at offset {offset}", work_item(launch, fault));
    }
    finding.add_lines(reads.iter().map(Line::of));
    let declared =
        |it: &Object| Line { place: it.declaration.clone(), remark: "declared here".into() };
    finding.add_lines(object.iter().map(declared));
    Some(KernelFinding { argument: Some(name), ..finding })
}

pub fn describe(launch: &Launch, examination: &Examination) -> Vec<KernelFinding> {
    let mut findings = describe_faults(launch, &examination.faults);
    findings.extend(examination.bad_reads.iter().filter_map(|it| describe_bad_read(launch, it)));
    if let Some((result, races)) = &examination.global_races {
        let change = format!("the result in {result} changes with the order of the work-items");
        for race in describe_faults(launch, races) {
            let cause = format!("{}; {change}", race.cause);
            findings.push(KernelFinding { severity: Severity::Warning, cause, ..race });
        }
    }
    // A kernel that is written for more dimensions is as a rule told that the missing side is 1.
    let is_one = |it: &Argument| matches!(&it.value, Value::Bytes { bytes } if *bytes == 1_u32.to_ne_bytes() || *bytes == 1_u64.to_ne_bytes());
    if let (Some(site), false) =
        (&examination.missing_dimension, launch.arguments.iter().any(is_one))
    {
        let count = launch.global_size.len();
        let cause = format!(
            "the kernel asks for an id in a dimension that the launch lacks: it has {count}"
        );
        let lines = vec![Line::new(site, "always 0")];
        findings
            .push(KernelFinding { lines, ..KernelFinding::warning(Rule::MissingDimension, cause) });
    }
    findings
}

/// A kernel may not read an image through one argument and write it through another.
pub fn aliased_image(launch: &Launch, parameters: &[Parameter]) -> Option<KernelFinding> {
    let with = |wanted| {
        let all = parameters.iter().zip(&launch.arguments);
        all.filter(move |(parameter, _)| parameter.image_access == Some(wanted))
    };
    with(ImageAccess::Reads).find_map(|(input, read)| {
        let (output, _) =
            with(ImageAccess::Writes).find(|(_, written)| written.value == read.value)?;
        let cause =
            format!("one image is both the input {} and the output {}", input.name, output.name);
        let argument = Some(output.name.clone());
        Some(KernelFinding { argument, ..KernelFinding::error(Rule::ImageAliased, cause) })
    })
}

/// Lines such as "global size 1024, local size 64; in: 4096 bytes, n = 1000".
pub fn describe_arguments(launch: &Launch) -> Vec<String> {
    let sides = |sizes: &[u64]| Vec::from_iter(sizes.iter().map(u64::to_string)).join(" x ");
    let mut text = format!("global size {}", sides(&launch.global_size));
    if let Some(local_size) = &launch.local_size {
        text += &format!(", local size {}", sides(local_size));
    }
    let mut lines = Vec::new();
    for (index, argument) in launch.arguments.iter().enumerate() {
        let name = argument.name.clone().unwrap_or(format!("argument {index}"));
        let element = argument.type_name.as_deref().and_then(Element::named);
        let value = match (&argument.value, element) {
            (Value::Bytes { bytes }, Some(Element { scalar, lanes: 1 }))
                if bytes.len() == scalar.size() =>
            {
                format!(" = {}", scalar.text(bytes))
            }
            (Value::Bytes { bytes }, _) => format!(": a value of {} bytes", bytes.len()),
            (Value::Memory { size, .. } | Value::Local { size }, _) => format!(": {size} bytes"),
            (Value::Null, _) => " = NULL".into(),
            (Value::Sampler { .. }, _) => ": a sampler".into(),
        };
        text.push(if index == 0 { ';' } else { ',' });
        if text.len() + name.len() + value.len() > LONGEST_LINE {
            lines.push(std::mem::replace(&mut text, " ".into()));
        }
        text += &format!(" {name}{value}");
    }
    lines.push(text);
    lines
}
