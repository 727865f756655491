//! The doctor on hardware, unregistered drivers and rival loaders.

use crate::prelude::*;

/// A fake under a well-known library's name.
fn with_idle(library: &str) -> Bed {
    let bed = new_bed();
    bed.register("idle", bed.link(library, bed.fake("idle", "cpus=0")));
    bed
}

fn plug_in(bed: &Bed, vendor: &str) {
    bed.write("machine/sys/bus/pci/devices/0/class", "0x030200\n");
    bed.write("machine/sys/bus/pci/devices/0/vendor", format!("{vendor}\n"));
}

#[test]
fn no_such_hardware() {
    let bed = with_idle("libigdrcl.so");
    plug_in(&bed, "0x1234");
    bed.fake("idle", "error=-6");
    assert_noted(&bed, "no-hardware", &["no Intel GPU", "CL_OUT_OF_HOST_MEMORY"]);
}

#[test]
fn hardware_without_its_device_file() {
    let bed = with_idle("libamdocl64.so");
    plug_in(&bed, "0x1002");
    assert_noted(&bed, "no-device-file", &["/dev/kfd"]);
}

#[test]
fn no_access_to_the_device_file() {
    let bed = with_idle("libigdrcl.so");
    plug_in(&bed, "0x8086");
    set_mode(bed.write("machine/dev/dri/renderD128", ""), 0);
    assert_eq!(
        bed.doctor_without_root().finding("no-access", &["renderD128", "sudo "])["status"],
        "problem"
    );
}

#[test]
fn hardware_that_the_driver_does_not_show() {
    let mut bed = with_idle("libnvidia-opencl.so.1");
    bed.write("machine/dev/nvidiactl", "");
    bed.write("machine/dev/nvidia-uvm", "");
    assert_noted(&bed, "no-device", &["although the NVIDIA GPU is there"]);
    assert_noted(
        bed.set("CUDA_VISIBLE_DEVICES", ""),
        "devices-hidden",
        &["unset CUDA_VISIBLE_DEVICES"],
    );
}

#[test]
fn rusticl_is_not_enabled() {
    let bed = with_idle("libRusticlOpenCL.so.1");
    plug_in(&bed, "0x1002");
    assert_noted(&bed, "not-enabled", &["export RUSTICL_ENABLE=radeonsi"]);
}

#[test]
fn a_gpu_without_a_driver() {
    let bed = new_bed();
    plug_in(&bed, "0x10de");
    assert_noted(&bed, "no-driver", &["NVIDIA GPU", "libnvidia-opencl.so.1"]);
}

#[test]
fn an_installed_driver_that_is_not_registered() {
    let bed = new_bed();
    bed.link(
        "machine/usr/local/nvidia/lib64/libnvidia-opencl.so.1",
        bed.fake("H100", "gpus=1; cpus=0"),
    );
    let finding = assert_noted(&bed, "unregistered", &["H100/dev0", "ocl-loader add "]);
    assert_eq!(bed.after_fix(&finding).0["summary"]["unregistered"], 0);
    assert_eq!(bed.platforms(), "H100 good");
    bed.tool(&["disable", "nvidia"]).ok();
    assert_eq!(bed.doctor().0["summary"]["unregistered"], 0);
}

#[test]
fn the_loader_that_programs_get_and_those_that_it_shadows() {
    let bed = new_bed();
    bed.link("machine/usr/local/cuda/lib64/libOpenCL.so.1", built::our_loader());
    bed.doctor().finding("ours", &["lib/libOpenCL.so.1", "shadows machine/usr/local/cuda"]);

    let other = bed.copy("lib/libOpenCL.so.1", built::our_loader());
    bed.patch(&other, "ocl-loader\0", "any");
    assert_noted(&bed, "other-loader", &["any-loader", "ocl-loader run"]);
    bed.write("lib/libOpenCL.so.1", "broken");
    assert_noted(&bed, "no-loader", &[]);
}
