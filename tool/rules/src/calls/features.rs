//! Functions and features that the platform or the device does not report.

use crate::words::flag_names;
use crate::{Case, Violation, broken_if};
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::limits::{DeviceLimits, language_version, parse_version};
use ocl_loader_model::program::Content;

pub fn broken(case: &Case) -> Option<Violation> {
    // Every device has all that launches and their arguments need.
    if matches!(case.call.function, Function::clSetKernelArg | Function::clEnqueueNDRangeKernel) {
        return None;
    }
    let devices = case.devices()?;
    newer_function(case)
        .or_else(|| unlisted_extension(case, devices))
        .or_else(|| optional_feature(case, devices))
        .or_else(|| queue_flags(case, devices))
        .or_else(|| language(case, devices))
}

fn newer_function(case: &Case) -> Option<Violation> {
    let (major, minor) = case.context()?.platform_version?;
    let function = case.call.function;
    if function <= Slot::last_promised_by((major, minor)).into() {
        return None;
    }
    let slot = function.slot().filter(|slot| !slot.is_extension())?;
    let since = slot.symbol_version()?;
    broken_if!(
        parse_version(since)? > (major, minor),
        UnsupportedFunction,
        "the function is from OpenCL {since}, and the platform reports {major}.{minor}"
    );
    None
}

fn unlisted_extension(case: &Case, devices: &[DeviceLimits]) -> Option<Violation> {
    let extension = case.call.signature().extension?;
    broken_if!(
        !devices.iter().any(|device| device.extensions.contains(extension)),
        UnsupportedFunction,
        "the function is from {extension}, which the device does not report"
    );
    None
}

fn optional_feature(case: &Case, devices: &[DeviceLimits]) -> Option<Violation> {
    use Args::*;
    const CL_DEVICE_SVM_FINE_GRAIN_BUFFER: u64 = 1 << 1;
    const CL_DEVICE_SVM_ATOMICS: u64 = 1 << 3;
    let lacks = |feature: &str, query: &str, has: fn(&DeviceLimits) -> bool| {
        broken_if!(
            !devices.iter().any(has),
            UnsupportedFeature,
            "the device does not report {feature}, in {query}"
        );
        None
    };
    let lacks_svm =
        |feature, has: fn(&DeviceLimits) -> bool| lacks(feature, "CL_DEVICE_SVM_CAPABILITIES", has);
    let lacks_any_svm = || lacks_svm("SVM", |device| device.svm_capabilities != 0);
    match case.call.args() {
        clSVMAlloc { flags, .. } if flags & CL_MEM_SVM_ATOMICS != 0 => {
            lacks_svm("SVM atomics", |device| device.svm_capabilities & CL_DEVICE_SVM_ATOMICS != 0)
        }
        clSVMAlloc { flags, .. } if flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 => {
            lacks_svm("fine-grained SVM", |device| {
                device.svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0
            })
        }
        clSVMAlloc { .. }
        | clSetKernelArgSVMPointer { .. }
        | clEnqueueSVMFree { .. }
        | clEnqueueSVMMap { .. }
        | clEnqueueSVMUnmap { .. }
        | clEnqueueSVMMemcpy { .. }
        | clEnqueueSVMMemFill { .. }
        | clEnqueueSVMMigrateMem { .. } => lacks_any_svm(),
        clCreateImage { .. }
        | clCreateImageWithProperties { .. }
        | clCreateImage2D { .. }
        | clCreateImage3D { .. }
        | clCreateSampler { .. }
        | clCreateSamplerWithProperties { .. } => {
            lacks("images", "CL_DEVICE_IMAGE_SUPPORT", |device| device.images.is_some())
        }
        clCreatePipe { .. } => lacks("pipes", "CL_DEVICE_PIPE_SUPPORT", |device| device.has_pipes),
        clCreateProgramWithIL { .. } | clSetProgramSpecializationConstant { .. } => {
            lacks("any intermediate language", "CL_DEVICE_IL_VERSION", |device| device.has_il)
        }
        clEnqueueNativeKernel { .. } => {
            lacks("native kernels", "CL_DEVICE_EXECUTION_CAPABILITIES", |device| {
                device.has_native_kernels
            })
        }
        _ => None,
    }
}

fn queue_flags(case: &Case, devices: &[DeviceLimits]) -> Option<Violation> {
    let (Effect::Create(Creation::Queue { flags, .. }), [device]) = (*case.effect, devices) else {
        return None;
    };
    let missing = match flags & CL_QUEUE_ON_DEVICE {
        0 => flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE & !device.queue_flags,
        _ if device.has_device_queues => 0,
        on_device => on_device,
    };
    broken_if!(
        missing != 0,
        UnsupportedFeature,
        "the device does not report {} among the properties of its queues",
        flag_names(QUEUE_FLAGS, missing)
    );
    None
}

fn language(case: &Case, devices: &[DeviceLimits]) -> Option<Violation> {
    let build = case.intent.provisional.build.as_ref()?;
    if !matches!(build.content, Content::Source(_)) {
        return None;
    }
    let (major, minor) = language_version(&build.options())?;
    broken_if!(
        !devices.iter().any(|device| device.language_versions.contains(&(major, minor))),
        LanguageVersion,
        "the options have -cl-std=CL{major}.{minor}, and the device does not report that version of OpenCL C"
    );
    None
}
