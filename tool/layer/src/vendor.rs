//! A driver's own extension functions are handed to the program as they are, and so are not seen.

#![forbid(unsafe_code)]

use crate::call::Call;
use crate::{memory, process};
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::Kind;
use ocl_loader_model::record::Note;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

/// A bit for each kind. A forked child keeps these, as it keeps the functions.
static MADE_UNSEEN: AtomicU32 = AtomicU32::new(0);
static SETS_ARGUMENTS: AtomicBool = AtomicBool::new(false);

/// Whether an object of this kind may appear behind our back, at a released one's address.
#[inline]
pub fn may_make(kind: Kind) -> bool {
    MADE_UNSEEN.load(Relaxed) & 1 << kind as u32 != 0
}

#[inline]
pub fn may_set_arguments() -> bool {
    SETS_ARGUMENTS.load(Relaxed)
}

fn kinds_made_by(function: &str) -> Vec<Kind> {
    const WORDS: [(&str, Option<Kind>); 10] = [
        ("CommandBuffer", None),
        ("Semaphore", None),
        ("Queue", Some(Kind::Queue)),
        ("Program", Some(Kind::Program)),
        ("Kernel", Some(Kind::Kernel)),
        ("Sampler", Some(Kind::Sampler)),
        ("Event", Some(Kind::Event)),
        ("Context", Some(Kind::Context)),
        ("Device", Some(Kind::Device)),
        ("", Some(Kind::Mem)),
    ];
    if function.starts_with("clEnqueue") {
        vec![Kind::Event]
    } else if function.starts_with("clSVMAlloc") {
        vec![Kind::Svm]
    } else if function.starts_with("clCreate") || function.starts_with("clImport") {
        Vec::from_iter(
            WORDS.iter().find(|(word, _)| function.contains(word)).and_then(|word| word.1),
        )
    } else {
        Vec::new()
    }
}

#[inline]
pub fn notice_look_up(call: &Call) {
    use Slot::{clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform};
    let is_look_up = matches!(
        call.slot(),
        clGetExtensionFunctionAddress | clGetExtensionFunctionAddressForPlatform
    );
    if is_look_up && call.result != 0 {
        call.get("func_name").and_then(memory::text).into_iter().for_each(notice);
    }
}

fn notice(function: String) {
    // The loader answers these with functions of its own.
    if function == "clGetICDLoaderInfoOCLICD"
        || Slot::all().any(|slot| slot.is_extension() && slot.name() == function)
    {
        return;
    }
    let makes = kinds_made_by(&function);
    makes.iter().for_each(|kind| _ = MADE_UNSEEN.fetch_or(1 << *kind as u32, Relaxed));
    SETS_ARGUMENTS.fetch_or(function.starts_with("clSetKernelArg"), Relaxed);
    process::note(&Note::Unseen { function, makes });
}
