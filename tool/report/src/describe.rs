//! Puts the arguments and outputs of calls into words, as text or as the members of a JSON object.

use super::sink::{Append, quoted};
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::{IMAGE_BUFFER_OFFSET, Item, Kind, Meaning, POINTER, number};
use ocl_loader_model::record::{Blob, Words};
use ocl_loader_model::signature::{Length, MOST_PARAMETERS, Shape, Signature};
use rustc_hash::FxHashMap;

/// So many released objects keep their names at least.
const REMEMBERED: usize = 1 << 16;

pub type Arguments = [u64; MOST_PARAMETERS];

struct Name {
    number: u64,
    references: u32,
}

/// Gives the objects of one process short names, such as `mem3`, in the order of their making.
#[derive(Default)]
pub struct Describer {
    pub is_json: bool,
    names: FxHashMap<(Kind, u64), Name>,
    counts: [u64; Kind::COUNT],
    /// How many names the last purge left.
    kept: usize,
    /// Escaped already.
    kernels: FxHashMap<u64, String>,
}

impl Describer {
    pub fn name_kernel(&mut self, handle: u64, name: &str) {
        let quoted = quoted(name);
        self.kernels.insert(handle, quoted[1..quoted.len() - 1].into());
    }

    /// Reads a `Begin` record after its time. It writes nothing if `out` is `None`.
    #[inline]
    pub fn inputs(
        &mut self,
        signature: &Signature,
        mut words: Words,
        arguments: &mut Arguments,
        mut out: Option<&mut Vec<u8>>,
    ) -> Option<()> {
        for argument in &mut arguments[..signature.parameters.len()] {
            *argument = words.word()?;
        }
        let mut is_first = true;
        for (parameter, &argument) in signature.parameters.iter().zip(&*arguments) {
            let Some(out) = out.as_deref_mut() else { break };
            match parameter.shape {
                Shape::Output(_) => {}
                Shape::Value => {
                    self.key(out, parameter.name, &mut is_first);
                    self.value(out, parameter.item, argument);
                }
                Shape::Input(length) => {
                    self.key(out, parameter.name, &mut is_first);
                    match words.blob() {
                        Some(blob) => self.blob(
                            out,
                            signature.item(parameter, arguments),
                            length,
                            blob,
                            parameter.name == "arg_value",
                        ),
                        None => self.value(
                            out,
                            Item { meaning: Meaning::Address, width: POINTER },
                            argument,
                        ),
                    }
                }
            }
        }
        if signature.retains || signature.releases == Some(0) {
            let kind = signature.parameters[0].item.kind()?;
            if let Some(name) = self.names.get_mut(&(kind, arguments[0])) {
                name.references =
                    name.references.saturating_add_signed(if signature.retains { 1 } else { -1 });
            }
        }
        Some(())
    }

    /// Names what a call that has succeeded has made. `words` has the blobs of its `End` record.
    #[inline]
    pub fn learn(&mut self, signature: &Signature, result: u64, mut words: Words) {
        if !signature.creates {
            return;
        }
        if let Some(kind) = signature.result.and_then(Item::kind) {
            self.create(kind, result)
        }
        for parameter in &signature.parameters {
            let Shape::Output(_) = parameter.shape else { continue };
            if let Some((blob, kind)) = words.blob().zip(parameter.item.kind()) {
                parameter.item.numbers(blob.bytes).for_each(|handle| self.create(kind, handle));
            }
        }
    }

    /// False if there are none.
    #[inline]
    pub fn outputs(
        &mut self,
        signature: &Signature,
        arguments: &Arguments,
        mut words: Words,
        out: &mut Vec<u8>,
    ) -> bool {
        let mut is_first = true;
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let Shape::Output(length) = parameter.shape else { continue };
            if let Some(blob) = words.blob().filter(|_| signature.errcode != Some(index)) {
                self.key(out, parameter.name, &mut is_first);
                let is_answer = parameter.name == "value";
                let item = signature.item(parameter, arguments);
                let is_single = is_answer && blob.bytes.len() == item.width;
                self.blob(out, item, if is_single { Length::One } else { length }, blob, false);
            }
        }
        !is_first
    }

    fn create(&mut self, kind: Kind, handle: u64) {
        if self.names.len() > 2 * self.kept + REMEMBERED {
            let counts = self.counts;
            self.names.retain(|(kind, _), name| {
                name.references > 0 || name.number + REMEMBERED as u64 / 2 > counts[*kind as usize]
            });
            self.kernels.retain(|kernel, _| {
                *kernel == handle || self.names.contains_key(&(Kind::Kernel, *kernel))
            });
            self.kept = self.names.len();
        }
        if handle != 0 {
            self.counts[kind as usize] += 1;
            self.names
                .insert((kind, handle), Name { number: self.counts[kind as usize], references: 1 });
        }
    }

    #[inline]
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

    /// Something that JSON has only strings for.
    #[inline]
    fn symbol(&mut self, out: &mut Vec<u8>, write: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        out.extend(self.is_json.then_some(b'"'));
        write(self, out);
        out.extend(self.is_json.then_some(b'"'));
    }

    #[inline]
    fn object(&mut self, out: &mut Vec<u8>, kind: Kind, handle: u64) {
        let number = self.names.get(&(kind, handle)).map(|name| name.number).unwrap_or_else(|| {
            self.create(kind, handle);
            self.counts[kind as usize]
        });
        out.text(kind.short_name()).number(number);
        if let Some(name) = (kind == Kind::Kernel).then(|| self.kernels.get(&handle)).flatten() {
            out.text("<").text(name).text(">");
        }
    }

    #[inline]
    pub fn value(&mut self, out: &mut Vec<u8>, item: Item, value: u64) {
        match item.meaning {
            Meaning::Unsigned => _ = out.number(value),
            Meaning::Signed => _ = out.number(value as i32),
            Meaning::Address | Meaning::Object(_) if value == 0 => {
                _ = out.text(if self.is_json { "null" } else { "NULL" })
            }
            Meaning::Object(kind) => self.symbol(out, |this, out| this.object(out, kind, value)),
            meaning => self.symbol(out, |_, out| match meaning {
                Meaning::Enumerator => enumerator(out, value),
                Meaning::Flags(names) => flags(out, names, value),
                Meaning::OneOf(names) => match names.iter().find(|(known, _)| *known == value) {
                    Some((_, name)) => _ = out.text(name),
                    None => status(out, value as cl_int),
                },
                _ => _ = out.hex(value),
            }),
        }
    }

    #[inline]
    fn blob(
        &mut self,
        out: &mut Vec<u8>,
        item: Item,
        length: Length,
        Blob { bytes, is_cut }: Blob,
        is_argument: bool,
    ) {
        match item.meaning {
            Meaning::Text => {
                let text =
                    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or(bytes));
                out.text(&quoted(&if is_cut { text + "..." } else { text }));
            }
            Meaning::Bytes => self.bytes(out, bytes, is_cut, is_argument),
            _ if length == Length::One && bytes.len() == item.width => {
                self.item(out, item, bytes, None)
            }
            _ => {
                out.text("[");
                let mut key = None;
                for (index, one) in bytes.chunks_exact(item.width).enumerate() {
                    out.text(if index > 0 { ", " } else { "" });
                    self.item(out, item, one, key);
                    key = number(one).filter(|_| index % 2 == 0);
                }
                if is_cut {
                    self.symbol(out.text(", "), |_, out| _ = out.text("..."));
                }
                out.text("]");
            }
        }
    }

    /// `key` is the item before, if this one has an odd index.
    fn item(&mut self, out: &mut Vec<u8>, item: Item, bytes: &[u8], key: Option<u64>) {
        let field =
            |start: usize, width| bytes.get(start..start + width).and_then(number).unwrap_or(0);
        match item.meaning {
            Meaning::ImageFormat => self.symbol(out, |_, out| {
                enumerator(out, field(0, 4));
                enumerator(out.text("/"), field(4, 4));
            }),
            Meaning::ImageDescription => self.symbol(out, |this, out| {
                enumerator(out, field(0, 4));
                for (axis, separator) in [" ", "x", "x"].into_iter().enumerate() {
                    out.text(separator).number(field((axis + 1) * POINTER, POINTER));
                }
                match field(IMAGE_BUFFER_OFFSET, POINTER) {
                    0 => {}
                    buffer => this.object(out.text(" of "), Kind::Mem, buffer),
                }
            }),
            Meaning::Properties => {
                let value = field(0, item.width);
                let meaning =
                    match key.map(|key| ENUMERATORS.get(&key).map(|known| known.answer.meaning)) {
                        None if value != 0 => Meaning::Enumerator,
                        Some(Some(Meaning::Bytes) | None) | None => Meaning::Unsigned,
                        Some(Some(meaning)) => meaning,
                    };
                self.value(out, Item { meaning, ..item }, value);
            }
            _ => self.value(out, item, field(0, item.width)),
        }
    }

    /// Their type is unknown. Of a kernel's argument, a large number is more likely a float.
    #[inline]
    fn bytes(&mut self, out: &mut Vec<u8>, bytes: &[u8], is_cut: bool, is_argument: bool) {
        const MOST_SHOWN: usize = 32;
        let Some(value) = number(bytes) else {
            return self.symbol(out, |_, out| {
                out.text("bytes:");
                bytes.iter().take(MOST_SHOWN).for_each(|byte| _ = out.text(&format!("{byte:02x}")));
                out.text(if is_cut || bytes.len() > MOST_SHOWN { "..." } else { "" });
            });
        };
        let is_known =
            |kind: &Kind| bytes.len() == POINTER && self.names.contains_key(&(*kind, value));
        let signed = if bytes.len() == 4 { i64::from(value as i32) } else { value as i64 };
        let smallest_float = if bytes.len() == 4 { 1 << 23 } else { 1 << 40 };
        match [Kind::Mem, Kind::Sampler].into_iter().find(is_known) {
            _ if !is_argument => _ = out.number(value),
            Some(kind) => self.symbol(out, |this, out| this.object(out, kind, value)),
            None if signed.unsigned_abs() < smallest_float => _ = out.number(signed),
            None => self.symbol(out, |_, out| _ = out.hex(value)),
        }
    }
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
            out.extend((out.len() > start).then_some(b'|'));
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
    match if status == CL_SUCCESS { Some("CL_SUCCESS") } else { ErrorCode(status).name() } {
        Some(name) => out.text(name),
        None => out.number(status),
    };
}
