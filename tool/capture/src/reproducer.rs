//! Writes `reproduce.c`: a fixed program, with the facts of one launch filled in as tables.

use crate::compare::Tolerance;
use crate::decode::Folder;
use crate::element::{Element, Scalar};
use crate::encode::replace_file;
use crate::format::*;
use crate::npy;
use anyhow::Result;

pub const FILE: &str = "reproduce.c";
const TEMPLATE: &str = include_str!("reproduce.c.in");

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
    let options = match unit.language {
        Language::Source => format!("-I {} -I . {}", unit.include_folder, unit.options),
        _ => unit.options.clone(),
    };
    format!("{}, {language}, {}", literal(&unit.file), literal(options))
}

fn memory_row(memory: &Memory) -> String {
    let element = memory.known_element().unwrap_or(Element::BYTE);
    let (before, after, size) = (literal(&memory.before), literal(&memory.after), memory.size);
    let kind = memory.known_element().map_or('x', |element| element.scalar.kind());
    let (width, lanes) = (element.scalar.size(), element.lanes);
    let (dtype, rounding) = (literal(npy::dtype(memory)), u8::from(memory.has_rounded_pixels()));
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
    format!("{before}, {after}, {dtype}, {size}u, '{kind}', {width}, {lanes}, {rounding}{storage}")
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

pub fn source(launch: &Launch) -> String {
    let text = |text: &Option<String>| text.as_ref().map_or("NULL".into(), literal);
    let sizes = |sizes: Option<&Vec<u64>>| match sizes.filter(|sizes| !sizes.is_empty()) {
        Some(sizes) => format!("(size_t[]){}", numbers(sizes)),
        None => "NULL".into(),
    };
    let units = &launch.program.units;
    let flag = |is_set: bool| u8::from(is_set).to_string();
    let tolerance = |scalar| format!("{:e}", Tolerance::default().relative_for(scalar));
    let definitions = [
        ("KERNEL", text(&launch.kernel)),
        ("DEVICE", literal(&launch.device.name)),
        ("LINK_OPTIONS", text(&launch.program.link_options)),
        ("DIMENSIONS", launch.global_size.len().to_string()),
        ("GLOBAL_SIZE", sizes(Some(&launch.global_size))),
        ("LOCAL_SIZE", sizes(launch.local_size.as_ref())),
        ("GLOBAL_OFFSET", sizes(launch.global_offset.as_ref())),
        ("HAS_RESULTS", flag(launch.has_results)),
        ("TOLERANCE", tolerance(Scalar::Float)),
        ("HALF_TOLERANCE", tolerance(Scalar::Half)),
        ("USES_IL", flag(units.iter().any(|unit| unit.language == Language::Il))),
        ("USES_SVM", flag(launch.memory.iter().any(|memory| memory.address().is_some()))),
    ];
    let constants = units.iter().enumerate().flat_map(|(index, unit)| {
        unit.constants.iter().map(move |SpecializationConstant { id, bytes }| {
            format!("{}, {}, {index}, {id}u", literal(bytes), bytes.len())
        })
    });
    let facts = [
        String::from_iter(definitions.map(|(name, value)| format!("#define {name} {value}\n"))),
        table("unit", "units", units.iter().map(unit_row)),
        table("constant", "constants", constants),
        table("memory", "memories", launch.memory.iter().map(memory_row)),
        table("argument", "arguments", launch.arguments.iter().map(argument_row)),
    ];
    TEMPLATE.replacen("@LAUNCH@\n", &facts.join("\n"), 1)
}

pub fn write(folder: &Folder) -> Result<()> {
    Ok(replace_file(&folder.path.join(FILE), source(&folder.launch).as_bytes())?)
}
