//! Puts the arguments and outputs of calls into words, as text or as the members of a JSON object.

use ocl_loader_model::api::*;
use ocl_loader_session::numbered;
use ocl_loader_session::sink::{Append, quoted};
use ocl_loader_wire::{ObjectName, Value, Values};

/// Describes the calls of one process.
#[derive(Default)]
pub struct Describer {
    pub is_json: bool,
    /// By `NameId`, and escaped already.
    kernel_names: Vec<String>,
}

impl Describer {
    /// The value of a kernel's argument, as a trace shows it.
    pub fn argument(&self, bytes: &[u8]) -> String {
        let mut text = Vec::new();
        self.bytes(&mut text, bytes, false, true);
        String::from_utf8_lossy(&text).into()
    }

    /// For each name that the process has sent, in their order.
    pub fn add_kernel_name(&mut self, name: &str) {
        let quoted = quoted(name);
        self.kernel_names.push(quoted[1..quoted.len() - 1].into());
    }

    /// Writes the arguments that follow a `CallBegan` record.
    #[inline]
    pub fn inputs(
        &self,
        out: &mut Vec<u8>,
        function: Function,
        query: u32,
        mut values: Values,
    ) -> Option<()> {
        let mut is_first = true;
        for (index, parameter) in function.signature().parameters.iter().enumerate() {
            match parameter.passing {
                Passing::Output(_) => {}
                Passing::ByValue => {
                    self.key(out, parameter.name, &mut is_first);
                    self.number(out, parameter.value_type.meaning, values.word()?);
                }
                Passing::Input(length) => {
                    self.key(out, parameter.name, &mut is_first);
                    let meaning = function.signature().value_type(index, query.into()).meaning;
                    let is_argument = function == Function::clSetKernelArg;
                    self.pointee(out, meaning, values.value()?, length == Length::One, is_argument);
                }
            }
        }
        Some(())
    }

    /// Writes the outputs that follow a `CallEnded` record. False if the call has no outputs.
    #[inline]
    pub fn outputs(
        &self,
        out: &mut Vec<u8>,
        function: Function,
        query: u32,
        mut values: Values,
    ) -> bool {
        let (signature, mut is_first) = (function.signature(), true);
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let Passing::Output(length) = parameter.passing else { continue };
            let value = if signature.errcode_ret == Some(index) { None } else { values.value() };
            if let Some(value) = value.filter(|value| !matches!(value, Value::Unread(_))) {
                self.key(out, parameter.name, &mut is_first);
                let meaning = signature.value_type(index, query.into()).meaning;
                // An answer is a list only where it has several items.
                self.pointee(
                    out,
                    meaning,
                    value,
                    length == Length::One || signature.query.is_some(),
                    false,
                );
            }
        }
        !is_first
    }

    #[inline(always)]
    fn key(&self, out: &mut Vec<u8>, name: &str, is_first: &mut bool) {
        if !std::mem::take(is_first) {
            out.text(", ");
        }
        if self.is_json {
            out.text("\"").text(name).text("\": ")
        } else {
            out.text(name).text("=")
        };
    }

    /// Writes something that JSON has only strings for.
    #[inline]
    fn symbol(&self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        if self.is_json {
            write(out.text("\""));
            out.text("\"");
        } else {
            write(out);
        }
    }

    /// Such as `mem3` or `kernel1<scale>`.
    #[inline]
    fn object(&self, out: &mut Vec<u8>, kind: Kind, name: ObjectName) {
        out.text(kind.short_name()).number(name.number);
        if let Some(kernel) = numbered(&self.kernel_names, name.kernel) {
            out.text("<").text(kernel).text(">");
        }
    }

    #[inline]
    pub fn number(&self, out: &mut Vec<u8>, meaning: Meaning, value: u64) {
        match meaning {
            Meaning::Unsigned => _ = out.number(value),
            Meaning::Signed => _ = out.number(value as i32),
            Meaning::Address | Meaning::Object(_) if value == 0 => {
                _ = out.text(if self.is_json { "null" } else { "NULL" })
            }
            meaning => self.symbol(out, |out| match meaning {
                Meaning::Object(kind) => self.object(out, kind, ObjectName::from_word(value)),
                Meaning::Enumerator => enumerator(out, value),
                Meaning::Flags(names) => flags(out, names, value),
                Meaning::OneOf(names) => match names.iter().find(|(known, _)| *known == value) {
                    Some((_, name)) => _ = out.text(name),
                    None => status(out, value as cl_int),
                },
                Meaning::ImageFormat => {
                    enumerator(out, value >> 32);
                    enumerator(out.text("/"), value & 0xFFFF_FFFF);
                }
                _ => _ = out.hex(value),
            }),
        }
    }

    /// `may_be_single` lets a list of one item go without brackets.
    #[inline]
    fn pointee(
        &self,
        out: &mut Vec<u8>,
        meaning: Meaning,
        value: Value,
        may_be_single: bool,
        is_argument: bool,
    ) {
        match (value, meaning) {
            (Value::Unread(pointer), _) => self.number(out, Meaning::Address, pointer),
            (Value::Object(kind, name), _) => {
                self.number(out, Meaning::Object(kind), name.to_word())
            }
            (Value::Bytes { bytes, is_cut }, Meaning::Text) => {
                let text =
                    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or(bytes));
                out.text(&quoted(&if is_cut { text + "..." } else { text }));
            }
            (Value::Bytes { bytes, is_cut }, _) => self.bytes(out, bytes, is_cut, is_argument),
            (
                Value::Numbers { numbers: &[image_type, width, height, depth, source], .. },
                Meaning::ImageDescription,
            ) => self.symbol(out, |out| {
                enumerator(out, image_type);
                out.text(" ").number(width).text("x").number(height).text("x").number(depth);
                if source != 0 {
                    self.object(out.text(" of "), Kind::Mem, ObjectName::from_word(source));
                }
            }),
            (Value::Numbers { numbers: &[number], .. }, _)
                if may_be_single && meaning != Meaning::Properties =>
            {
                self.number(out, meaning, number)
            }
            (Value::Numbers { numbers, is_cut }, _) => {
                out.text("[");
                for (index, number) in numbers.iter().enumerate() {
                    let meaning = if meaning == Meaning::Properties {
                        property_meaning(numbers, index)
                    } else {
                        meaning
                    };
                    self.number(out.text(if index > 0 { ", " } else { "" }), meaning, *number);
                }
                if is_cut {
                    self.symbol(out.text(", "), |out| _ = out.text("..."));
                }
                out.text("]");
            }
        }
    }

    /// Writes bytes of an unknown type. A kernel's argument is written in hexadecimal unless it is a
    /// small integer, since it may be a float.
    #[inline]
    fn bytes(&self, out: &mut Vec<u8>, bytes: &[u8], is_cut: bool, is_argument: bool) {
        const MOST_SHOWN: usize = 32;
        let (unsigned, signed, smallest_float) = match *bytes {
            [a, b, c, d] => {
                let value = u32::from_ne_bytes([a, b, c, d]);
                (value.into(), i64::from(value as i32), 1 << 23)
            }
            [a, b, c, d, e, f, g, h] => {
                let value = u64::from_ne_bytes([a, b, c, d, e, f, g, h]);
                (value, value as i64, 1 << 40)
            }
            _ => {
                return self.symbol(out, |out| {
                    out.text("bytes:");
                    for byte in bytes.iter().take(MOST_SHOWN) {
                        out.text(&format!("{byte:02x}"));
                    }
                    out.text(if is_cut || bytes.len() > MOST_SHOWN { "..." } else { "" });
                });
            }
        };
        if !is_argument {
            out.number(unsigned);
        } else if signed.unsigned_abs() < smallest_float {
            out.number(signed);
        } else {
            self.symbol(out, |out| _ = out.hex(unsigned));
        }
    }
}

/// In a list of properties, each key says what the value after it means.
fn property_meaning(list: &[u64], index: usize) -> Meaning {
    if index % 2 == 0 {
        return if list[index] == 0 { Meaning::Unsigned } else { Meaning::Enumerator };
    }
    let known = ENUMERATORS.get(&list[index - 1]).map(|key| key.answer.meaning);
    known.filter(|meaning| *meaning != Meaning::Bytes).unwrap_or(Meaning::Unsigned)
}

fn enumerator(out: &mut Vec<u8>, value: u64) {
    match ENUMERATORS.get(&value) {
        Some(known) => out.text(known.name),
        None => out.hex(value),
    };
}

fn flags(out: &mut Vec<u8>, names: Names, mut value: u64) {
    let start = out.len();
    for (flag, name) in names {
        if value & flag == *flag {
            if out.len() > start {
                out.text("|");
            }
            out.text(name);
            value &= !flag;
        }
    }
    match (out.len() > start, value) {
        (true, 0) => out,
        (true, rest) => out.text("|").hex(rest),
        (false, 0) => out.text("0"),
        (false, rest) => out.hex(rest),
    };
}

/// By its name, or its number if it has none.
#[inline]
pub fn status(out: &mut Vec<u8>, status: cl_int) {
    match if status == CL_SUCCESS { Some("CL_SUCCESS") } else { status_name(status) } {
        Some(name) => out.text(name),
        None => out.number(status),
    };
}
