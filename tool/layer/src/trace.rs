//! Records each call as it begins, so that one which never returns is known, and as it ends.

#![forbid(unsafe_code)]

use crate::ask::{Ask, Live};
use crate::call::Call;
use crate::{memory, process};
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::{Kind, Meaning};
use ocl_loader_model::record::{Blob, Note, Tag, push_blob};
use ocl_loader_model::signature::Shape;
use ocl_loader_process::sharing::now;

/// What is kept of a list or an answer, and of a text that the program passes.
const MOST_BYTES: usize = 256;
const MOST_TEXT: usize = 2048;

#[inline]
fn capture(record: &mut Vec<u64>, call: &Call, index: usize, filled: u64) {
    let is_text = call.signature.parameters[index].item.meaning == Meaning::Text;
    let most = if is_text { MOST_TEXT } else { MOST_BYTES };
    let captured = call.extent(index, filled, most).and_then(|length| {
        memory::with_bytes(call.arguments()[index], length.min(most), |bytes| {
            push_blob(record, Some(Blob { bytes, is_cut: length > most }))
        })
    });
    captured.unwrap_or_else(|| push_blob(record, None));
}

#[inline]
pub fn record_begin(call: &Call) {
    process::send(Tag::Begin, call.slot(), |record| {
        record.push(0);
        record.extend(call.arguments());
        for (index, parameter) in call.signature.parameters.iter().enumerate() {
            if let Shape::Input(_) = parameter.shape {
                capture(record, call, index, 0);
            }
        }
        record[1] = now();
    });
}

pub fn record_name(kernel: Live) {
    let name = kernel.text(CL_KERNEL_FUNCTION_NAME).unwrap_or_default();
    process::note(&Note::Kernel { handle: kernel.handle(), name });
}

pub fn around(call: &mut Call) {
    record_begin(call);
    let mut filled = 0;
    call.forward_and_count(&mut filled);
    let end = now();
    Live::each_made_by(call, filled, Kind::Kernel, record_name);
    process::send(Tag::End, call.slot(), |record| {
        record.extend([end, call.result, call.status as u64]);
        for (index, parameter) in call.signature.parameters.iter().enumerate() {
            if matches!(parameter.shape, Shape::Output(_)) && call.has_succeeded() {
                capture(record, call, index, filled);
            }
        }
    });
}
