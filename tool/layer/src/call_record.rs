//! Writes a call's arguments and outputs as records, for a trace and for the call that a finding shows.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, ImageFormat, ImageShape};
use ocl_loader_model::{Effect, Objects, ProgramMemory};
use ocl_loader_wire::record::{CallBegan, CallEnded, Encoder};
use ocl_loader_wire::{ObjectName, Outbox, Value};
use zerocopy::FromBytes;

/// How many bytes are kept of a list or an answer, and of a text that the program passes.
const MOST_BYTES: usize = 256;
const MOST_TEXT: usize = 2048;

#[inline]
fn name_of(objects: &mut Objects, kind: Kind, address: u64) -> ObjectName {
    if address == 0 {
        return ObjectName::default();
    }
    let id = objects.find_or_adopt(AnyHandle { kind, address });
    objects.get(id).map_or_else(ObjectName::default, |object| ObjectName {
        number: object.number,
        kernel: object.details.kernel().map_or(0, |kernel| kernel.name.0),
    })
}

/// A number as the tool gets it: a handle becomes the object's name.
#[inline]
fn to_record(objects: &mut Objects, value_type: ValueType, number: u64) -> u64 {
    value_type.kind().map_or(number, |kind| name_of(objects, kind, number).to_word())
}

/// Writes what the pointer with this index leads to. `None` if that cannot be read.
#[inline]
fn write_pointee(
    out: &mut Encoder,
    objects: &mut Objects,
    call: &Intercepted,
    index: usize,
) -> Option<()> {
    let (pointer, value_type, memory) =
        (Pointer(call.words[index]), call.value_type(index), &call.memory);
    let extent = call.extent(index);
    let length = extent.unwrap_or(0).min(MOST_BYTES as u64) as usize;
    let is_cut = extent.unwrap_or(0) > MOST_BYTES as u64;
    if pointer.is_null() {
        return None;
    }
    match (value_type.meaning, extent) {
        (Meaning::Text, None) => {
            let text = memory.read_text(pointer, MOST_TEXT + 1)?;
            out.value(Value::Bytes {
                bytes: &text[..text.len().min(MOST_TEXT)],
                is_cut: text.len() > MOST_TEXT,
            });
        }
        (Meaning::Text | Meaning::Bytes, _) => memory.with_bytes(pointer, length, |bytes| {
            let is_argument = matches!(call.effect, Effect::SetArgument { .. });
            let handle = if is_argument { usize::read_from_bytes(bytes).ok() } else { None };
            let object =
                handle.and_then(|handle| objects.get(objects.find_argument(handle as u64)?));
            out.value(match object {
                Some(object) => Value::Object(
                    object.handle.kind,
                    ObjectName { number: object.number, kernel: 0 },
                ),
                None => Value::Bytes { bytes, is_cut },
            });
        })?,
        (Meaning::ImageDescription, _) => {
            let ImageShape { image_type, size: [width, height, depth], source, .. } =
                ImageShape::read(memory, pointer)?;
            let numbers = &[
                image_type.into(),
                width,
                height,
                depth,
                name_of(objects, Kind::Mem, source).to_word(),
            ];
            out.value(Value::Numbers { numbers, is_cut: false });
        }
        (Meaning::Properties, _) => {
            let most = if extent.is_some() { length } else { MOST_BYTES } / value_type.size;
            let mut numbers = memory.read_properties(pointer, value_type.size, most)?;
            for pair in numbers.chunks_exact_mut(2) {
                pair[1] = ENUMERATORS
                    .get(&pair[0])
                    .map_or(pair[1], |key| to_record(objects, key.answer, pair[1]));
            }
            out.value(Value::Numbers {
                is_cut: numbers.len() == MOST_BYTES / value_type.size,
                numbers: &numbers,
            });
        }
        (meaning, _) => {
            let numbers = &mut [0; MOST_BYTES / 4][..length / value_type.size];
            for (number, offset) in numbers.iter_mut().zip((0..).step_by(value_type.size)) {
                *number = match meaning {
                    Meaning::ImageFormat => {
                        let format = ImageFormat::read(memory, pointer.offset(offset))?;
                        u64::from(format.order) << 32 | u64::from(format.channel_type)
                    }
                    _ => to_record(
                        objects,
                        value_type,
                        memory.read_number(pointer.offset(offset), value_type.size)?,
                    ),
                };
            }
            out.value(Value::Numbers { numbers, is_cut });
        }
    }
    Some(())
}

#[inline]
fn write_value(out: &mut Encoder, objects: &mut Objects, call: &Intercepted, index: usize) {
    if write_pointee(out, objects, call, index).is_none() {
        out.value(Value::Unread(call.words[index]));
    }
}

#[inline]
pub fn send_begin(outbox: &mut Outbox, objects: &mut Objects, call: &Intercepted, time: u64) {
    let signature = call.signature();
    let query = signature.query.map_or(0, |index| call.words[index] as u32);
    outbox.send_with_tail(
        call.function,
        &CallBegan { time, thread: call.caller.thread, query },
        |out| {
            for (index, parameter) in signature.parameters.iter().enumerate() {
                match parameter.passing {
                    Passing::ByValue => {
                        out.word(to_record(objects, parameter.value_type, call.words[index]))
                    }
                    Passing::Input(_) => write_value(out, objects, call, index),
                    Passing::Output(_) => {}
                }
            }
        },
    );
}

#[inline]
pub fn send_end(outbox: &mut Outbox, objects: &mut Objects, call: &Intercepted, time: u64) {
    let signature = call.signature();
    let result = match (call.effect, signature.result) {
        _ if !call.has_succeeded() => 0,
        (Effect::Create(Creation::Block { sharing, .. }), _) => {
            name_of(objects, sharing.kind(), call.result).to_word()
        }
        (_, result) => result.map_or(0, |result| to_record(objects, result, call.result)),
    };
    let ended = CallEnded { time, result, thread: call.caller.thread, status: call.status };
    outbox.send_with_tail(call.function, &ended, |out| {
        if !call.has_succeeded() {
            return;
        }
        for (index, parameter) in signature.parameters.iter().enumerate() {
            if matches!(parameter.passing, Passing::Output(_))
                && signature.errcode_ret != Some(index)
            {
                write_value(out, objects, call, index);
            }
        }
    });
}
