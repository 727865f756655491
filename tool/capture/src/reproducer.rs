//! Writes `reproduce.c`: a fixed program, with the facts of one launch filled in as tables.

use crate::compare::DEFAULT_TOLERANCE;
use crate::decode::Folder;
use crate::element::Element;
use crate::encode::replace_file;
use crate::format::*;
use anyhow::Result;

pub const FILE: &str = "reproduce.c";
const TEMPLATE: &str = include_str!("reproduce.c.in");
/// How much of each memory is looked at to tell its type.
const SAMPLE: usize = 4 << 20;

/// A string literal in which no byte can end the string, start a trigraph or act on a terminal.
fn literal(bytes: impl AsRef<[u8]>) -> String {
    let escape = |byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(byte) => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(bytes.as_ref().iter().map(escape)))
}

fn numbers(numbers: &[u64]) -> String {
    format!("{{{}}}", Vec::from_iter(numbers.iter().map(|number| format!("{number}u"))).join(", "))
}

/// Each table ends with an empty row, since C has no empty arrays.
fn table(row_type: &str, name: &str, rows: impl Iterator<Item = String>) -> String {
    let rows = String::from_iter(rows.map(|row| format!("    {{{row}}},\n")));
    format!("static struct {row_type} {name}[] = {{\n{rows}    {{0}}\n}};\n")
}

fn unit_row(unit: &Unit) -> String {
    let language = format!("{:?}", unit.language).to_uppercase();
    let options = match unit.includes.is_empty() {
        true => unit.options.clone(),
        false => format!("-I {} {}", unit.include_folder, unit.options),
    };
    format!("{}, {language}, {}", literal(&unit.file), literal(options))
}

fn memory_row(memory: &Memory, element: Element) -> String {
    let (before, after, size) = (literal(&memory.before), literal(&memory.after), memory.size);
    let (kind, width, lanes) = (element.scalar.kind(), element.scalar.size(), element.lanes);
    let is_guessed = u8::from(memory.element != Some(element));
    let storage = match memory.storage {
        Storage::Buffer => String::new(),
        Storage::Shared { address } => format!(", .address = {address:#x}u"),
        Storage::Image(image) => format!(
            ",\n     .format = {{{:#x}, {:#x}}}, .image = {{{:#x}, {}}}, .region = {}",
            image.order.0,
            image.channel_type.0,
            image.image_type.0,
            numbers(&image.sides()),
            numbers(&image.region)
        ),
    };
    format!("{before}, {after}, {size}u, '{kind}', {width}, {lanes}, {is_guessed}{storage}")
}

fn argument_row(argument: &Argument) -> String {
    let value = match &argument.value {
        Value::Bytes { bytes } => {
            format!("BYTES, .size = {}, .bytes = {}", bytes.len(), literal(bytes))
        }
        Value::Local { size } => format!("NOTHING, .size = {size}u"),
        Value::Null => "NOTHING, .size = sizeof(void *)".into(),
        Value::Memory { memory, offset, size } => {
            format!("MEMORY, .size = {size}u, .memory = {memory}, .offset = {offset}u")
        }
        Value::Sampler { normalized, addressing, filter } => {
            format!(
                "SAMPLER, .sampler = {{{}, {:#x}, {:#x}}}",
                u8::from(*normalized),
                addressing.0,
                filter.0
            )
        }
    };
    format!("{}, {value}", literal(argument.name.as_deref().unwrap_or_default()))
}

/// `elements` says how to read each memory.
pub fn source(launch: &Launch, elements: &[Element]) -> String {
    let text = |text: &Option<String>| text.as_ref().map_or("NULL".into(), literal);
    let sizes = |sizes: Option<&Vec<u64>>| match sizes.filter(|sizes| !sizes.is_empty()) {
        Some(sizes) => format!("(size_t[]){}", numbers(sizes)),
        None => "NULL".into(),
    };
    let units = &launch.program.units;
    let flag = |is_set: bool| u8::from(is_set).to_string();
    let definitions = [
        ("KERNEL", text(&launch.kernel)),
        ("DEVICE", literal(&launch.device.name)),
        ("LINK_OPTIONS", text(&launch.program.link_options)),
        ("DIMENSIONS", launch.global_size.len().to_string()),
        ("GLOBAL_SIZE", sizes(Some(&launch.global_size))),
        ("LOCAL_SIZE", sizes(launch.local_size.as_ref())),
        ("GLOBAL_OFFSET", sizes(launch.global_offset.as_ref())),
        ("HAS_RESULTS", flag(launch.has_results)),
        ("TOLERANCE", format!("{DEFAULT_TOLERANCE:e}")),
        ("HALF_TOLERANCE", format!("{:e}", DEFAULT_TOLERANCE.sqrt())),
        ("USES_IL", flag(units.iter().any(|unit| unit.language == Language::Il))),
        ("USES_SVM", flag(launch.memory.iter().any(|memory| memory.address().is_some()))),
    ];
    let constants = units.iter().enumerate().flat_map(|(index, unit)| {
        unit.constants.iter().map(move |SpecializationConstant { id, bytes }| {
            format!("{}, {}, {index}, {id}u", literal(bytes), bytes.len())
        })
    });
    let memory =
        launch.memory.iter().zip(elements).map(|(memory, element)| memory_row(memory, *element));
    let facts = [
        String::from_iter(definitions.map(|(name, value)| format!("#define {name} {value}\n"))),
        table("unit", "units", units.iter().map(unit_row)),
        table("constant", "constants", constants),
        table("memory", "memories", memory),
        table("argument", "arguments", launch.arguments.iter().map(argument_row)),
    ];
    TEMPLATE.replacen("@LAUNCH@\n", &facts.join("\n"), 1)
}

pub fn write(folder: &Folder) -> Result<()> {
    let element = |memory: &Memory| {
        if !folder.launch.has_results {
            return Ok(Element::BYTE);
        }
        let (before, after) = (folder.before(memory)?, folder.after(memory)?);
        Ok(memory.element_to_compare(&before, &after[..after.len().min(SAMPLE)]))
    };
    let elements = folder.launch.memory.iter().map(element).collect::<Result<Vec<_>>>()?;
    Ok(replace_file(&folder.path.join(FILE), source(&folder.launch, &elements).as_bytes())?)
}
