//! The doctor on hardware, unregistered drivers and rival loaders.

use crate::machine::*;
use crate::prelude::*;

fn plug_in(bed: &Bed, vendor: &str) {
    plug_in_at(bed, 1, vendor, "0x030200");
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
    assert_problem(&bed, "no-device-file", &["/dev/kfd"]);

    let bed = with_idle("libnvidia-opencl.so.1");
    make_nodes(&bed, &["nvidiactl", "nvidia0"]);
    assert_problem(&bed, "no-device-file", &["/dev/nvidia-uvm", "nvidia-modprobe -u"]);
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
    let mut bed = with_library("libnvidia-opencl.so.1", "gpus=1; hidden_by=CUDA_VISIBLE_DEVICES");
    make_nodes(&bed, &["nvidiactl", "nvidia0", "nvidia-uvm"]);
    assert_cured(
        bed.set("CUDA_VISIBLE_DEVICES", ""),
        "devices-hidden",
        &["unset CUDA_VISIBLE_DEVICES"],
    );
    bed.fake("idle", "cpus=0");
    let finding = assert_problem(&bed, "no-device", &["although the NVIDIA GPU is there"]);
    assert!(!finding.to_string().contains("CUDA_VISIBLE_DEVICES"));
}

#[test]
fn a_library_and_a_kernel_module_of_different_versions() {
    let bed = new_bed();
    bed.register(
        "nvidia",
        bed.link("libnvidia-opencl.so.1", bed.fake("x.so.555.2", "error=-1001")),
    );
    bed.write("machine/sys/module/nvidia/version", "550.1\n");
    assert_problem(&bed, "version-mismatch", &["555.2", "550.1"]);
}

#[test]
fn rusticl_is_told_the_value_for_this_gpu() {
    let mut bed = with_idle("libRusticlOpenCL.so.1");
    assert!(assert_noted(&bed, "not-enabled", &["llvmpipe would add the CPU"])["fix"].is_null());
    plug_in(&bed, "0x1002");
    assert_problem(
        bed.set("RUSTICL_ENABLE", "1"),
        "not-enabled",
        &["export RUSTICL_ENABLE=radeonsi"],
    );

    let bed = with_idle("libRusticlOpenCL.so.1");
    bed.link("machine/sys/class/drm/renderD128/device/driver", "../panthor");
    assert_problem(&bed, "not-enabled", &["export RUSTICL_ENABLE=panfrost"]);
}

#[test]
fn a_gpu_without_a_driver_also_beside_one_that_works() {
    let bed = with_library("libigdrcl.so", "gpus=1");
    plug_in_at(&bed, 0, "0x8086", "0x030000");
    assert!(bed.doctor().is_healthy());
    let card = plug_in_at(&bed, 1, "0x10de", "0x030200");
    assert_problem(&bed, "no-driver", &["NVIDIA GPU at 0000:01:00.0", "libnvidia-opencl.so.1"]);
    bed.link(&format!("{card}/driver"), "../vfio-pci");
    assert!(bed.doctor().is_healthy());
}

#[test]
fn a_second_gpu_that_the_driver_does_not_show() {
    let mut bed = with_library("libigdrcl.so", "gpus=1; cpus=0; bus=3");
    plug_in_at(&bed, 3, "0x8086", "0x030000");
    make_nodes(&bed, &["dri/renderD128"]);
    let old = plug_in_at(&bed, 0, "0x8086", "0x030000");
    bed.write(format!("{old}/device"), "0x5917\n");
    assert_problem(&bed, "unused-gpu", &["0000:00:00.0", "legacy1"]);
    assert_noted(bed.set("SLURM_JOB_ID", "7"), "unused-gpu", &[]);
}

#[test]
fn an_idle_driver_is_no_problem_while_another_shows_its_gpu() {
    let bed = with_library("libamdocl64.so", "gpus=1");
    bed.register("clover", bed.link("libMesaOpenCL.so.1", bed.fake("clover", "cpus=0")));
    plug_in(&bed, "0x1002");
    assert!(bed.doctor().is_healthy());
}

#[test]
fn accelerators_are_no_gpus() {
    let bed = new_bed();
    plug_in_at(&bed, 1, "0x8086", "0x120000");
    plug_in_at(&bed, 2, "0x10ee", "0x120000");
    assert_noted(&bed, "no-driver", &["Xilinx FPGA"]);
}

#[test]
fn under_wsl_the_bus_proves_nothing() {
    let bed = with_idle("libnvidia-opencl.so.1");
    plug_in(&bed, "0x1414");
    make_nodes(&bed, &["dxg"]);
    assert_noted(&bed, "no-device", &[]);
    assert_noted(&bed, "surroundings", &["WSL"]);
}

#[test]
fn an_installed_driver_that_is_not_registered() {
    let bed = new_bed();
    bed.link(
        "machine/usr/local/nvidia/lib64/libnvidia-opencl.so.1",
        bed.fake("H100", "gpus=1; cpus=0"),
    );
    let finding = assert_problem(&bed, "unregistered", &["H100/dev0", "ocl-loader add "]);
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

    let other = bed.copy("lib/libOpenCL.so.1", built::relocated_loader());
    bed.patch(&other, "ocl-loader\0", "any");
    assert_noted(&bed, "other-loader", &["any-loader"]);
    bed.write("lib/libOpenCL.so.1", "broken");
    assert_problem(&bed, "no-loader", &[]);
}

/// Lays ROCm out as from release 7.13 on, and gives the path of its library.
fn install_rocm(bed: &Bed, prefix: &str) -> String {
    let library = format!("{prefix}/lib/opencl/libamdocl64.so");
    bed.link(&library, bed.fake("radeon", "gpus=1; cpus=0"));
    bed.entry(&format!("{prefix}/etc/OpenCL/vendors/amdocl64.icd"), "libamdocl64.so");
    library
}

#[test]
fn rocm_in_its_core_folder_or_where_its_variable_says() {
    let bed = new_bed();
    let library = install_rocm(&bed, "machine/opt/rocm/core-7.14");
    assert_cured(&bed, "unregistered", &[&library]);

    let mut bed = new_bed();
    let library = install_rocm(&bed, "home/rocm");
    assert_cured(bed.set("ROCM_PATH", "@/home/rocm"), "unregistered", &[&library]);
}

#[test]
fn an_entry_in_a_vendors_prefix_is_pointed_to_the_library_of_that_prefix() {
    let mut bed = new_bed();
    install_rocm(&bed, "machine/opt/rocm/core-7.13");
    let library = install_rocm(&bed, "home/rocm");
    bed.set("OCL_ICD_VENDORS", "@/home/rocm/etc/OpenCL/vendors/");
    let after = assert_cured(&bed, "not-on-search-path", &[&library]);
    assert_eq!(after.0["summary"]["devices"], 1);
}

#[test]
fn intels_cpu_driver_from_its_runtime_package_its_archive_or_its_wheel() {
    for folder in [
        "machine/opt/intel/oneapi/lib/intel64",
        "machine/opt/intel/oclcpuexp_2024.18/x64",
        "home/venv/lib",
    ] {
        let mut bed = new_bed();
        let library = format!("{folder}/libintelocl.so");
        bed.link(&library, bed.fake("xeon", "gpus=0; cpus=1"));
        bed.set("VIRTUAL_ENV", "@/home/venv").doctor().finding("unregistered", &[&library]);
    }
}
