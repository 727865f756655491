//! The doctor on GPUs that are missing for a cause in the firmware, the slot or the kernel.

use crate::machine::*;
use crate::prelude::*;

const KFD_NODE: &str = "machine/sys/class/kfd/kfd/topology/nodes/1/properties";
/// Registers, and 256 MiB of prefetchable memory.
const WINDOWS: &str = "0xa0000000 0xa0ffffff 0x40200\n0xb0000000 0xbfffffff 0x14220c\n";

/// A card at 0000:01:00.0 with all its device files, and that card's folder.
fn plug_in(bed: &Bed, vendor: &str, module: Option<&str>) -> String {
    let card = plug_in_at(bed, 1, vendor, "0x030000");
    bed.write(format!("{card}/uevent"), "");
    bed.write(format!("{card}/resource"), WINDOWS);
    module
        .iter()
        .for_each(|module| _ = bed.link(&format!("{card}/driver"), format!("../{module}")));
    make_nodes(bed, &["nvidiactl", "nvidia0", "nvidia-uvm", "kfd", "dri/renderD128"]);
    card
}

fn nvidia(module: Option<&str>) -> (Bed, String) {
    let bed = with_idle("libnvidia-opencl.so.1");
    let card = plug_in(&bed, "0x10de", module);
    (bed, card)
}

#[test]
fn nvidia_after_a_suspend_and_only_then() {
    let (bed, _) = nvidia(Some("nvidia"));
    bed.write("machine/sys/power/suspend_stats/success", "2\n");
    assert_problem(&bed, "no-device", &["after a suspend", "modprobe -r nvidia_uvm"]);
    bed.write("machine/sys/power/suspend_stats/success", "0\n");
    assert!(assert_problem(&bed, "no-device", &["has not been suspended"])["fix"].is_null());
}

#[test]
fn the_deepest_cause_is_the_one_named() {
    let (bed, card) = nvidia(None);
    assert_problem(&bed, "kernel-module", &["no kernel module drives it", "modprobe nvidia"]);
    bed.write("machine/sys/firmware/efi/efivars/SecureBoot-8be4", "\x06\0\0\0\x01");
    bed.write("machine/etc/modprobe.d/a.conf", "# blacklist nvidia\nblacklist nvidiafb\n");
    assert_problem(&bed, "kernel-module", &["Secure Boot"]);
    bed.write("machine/etc/modprobe.d/b.conf", "blacklist nvidia\n");
    assert_problem(&bed, "kernel-module", &["on a blacklist"]);
    for module in ["nova-core", "NovaCore", "nouveau"] {
        bed.link(&format!("{card}/driver"), format!("../{module}"));
        assert_problem(&bed, "kernel-module", &["nouveau or nova"]);
    }
    bed.write(format!("{card}/resource"), "0xa0000000 0xa0ffffff 0x40200\n0x0 0x0 0x0\n");
    assert_problem(&bed, "device-problem", &["Above 4G Decoding"]);
    bed.write(format!("{card}/config"), [0xFF; 64]);
    assert_problem(&bed, "device-problem", &["does not answer"]);
}

#[test]
fn a_cause_replaces_the_fix_for_a_missing_device_file() {
    let (bed, _) = nvidia(Some("nouveau"));
    fs::remove_file(bed.path("machine/dev/nvidiactl")).unwrap();
    assert!(assert_problem(&bed, "no-device-file", &["nouveau"])["fix"].is_null());
}

#[test]
fn fabric_manager_and_the_open_module() {
    let (bed, card) = nvidia(Some("nvidia"));
    bed.write("machine/proc/driver/nvidia-nvswitch/devices/0000:05:00.0", "");
    assert_problem(&bed, "no-device", &["systemctl start nvidia-fabricmanager"]);
    bed.write("machine/proc/7/comm", "nv-fabricmanage\n");
    bed.write(format!("{card}/device"), "0x2b85\n");
    bed.write("machine/proc/driver/nvidia/version", "NVIDIA UNIX Open Kernel Module for x86_64");
    assert_problem(&bed, "no-device", &["suspend"]);
    bed.write("machine/proc/driver/nvidia/version", "NVIDIA UNIX x86_64 Kernel Module");
    assert_problem(&bed, "kernel-module", &["Blackwell"]);
    bed.write(format!("{card}/device"), "0x3182\n");
    assert_problem(&bed, "kernel-module", &["Blackwell"]);
    bed.write(format!("{card}/device"), "0x28f8\n");
    assert_problem(&bed, "no-device", &["suspend"]);
}

#[test]
fn amds_cards_from_before_vega() {
    let bed = with_idle("libamdocl64.so");
    let card = plug_in(&bed, "0x1002", Some("amdgpu"));
    // Polaris 10 under both of its ids, Tonga, Vega 10 and Vega 12.
    for (model, is_older) in
        [("0x67df", true), ("0x6fdf", true), ("0x6939", true), ("0x687f", false), ("0x69a0", false)]
    {
        bed.write(format!("{card}/device"), model);
        let finding = assert_problem(&bed, "no-device", &[]).to_string();
        assert_eq!(finding.contains("older than Vega"), is_older, "{model}");
    }
}

#[test]
fn the_one_card_in_a_slot_without_atomics() {
    let bed = with_library("libamdocl64.so", "gpus=1; cpus=0; amd_bus=2");
    plug_in(&bed, "0x1002", Some("amdgpu"));
    plug_in_at(&bed, 2, "0x1002", "0x030000");
    bed.write(KFD_NODE, "location_id 512\n");
    assert_problem(&bed, "device-problem", &["at 0000:01:00.0", "atomics"]);
    bed.write(KFD_NODE, "location_id 256\n");
    assert_problem(&bed, "unused-gpu", &["at 0000:01:00.0", "same model works", "atomics"]);
}

#[test]
fn one_of_two_cards_is_sent_to_its_slot_only_if_they_are_alike() {
    let bed = with_library("libnvidia-opencl.so.1", "gpus=1; cpus=0; bus=2");
    let missing = plug_in(&bed, "0x10de", Some("nvidia"));
    let working = plug_in_at(&bed, 2, "0x10de", "0x030000");
    bed.write(format!("{working}/device"), "0x2204\n");
    for (model, is_alike) in [("0x2204", true), ("0x1b80", false)] {
        bed.write(format!("{missing}/device"), model);
        let finding = assert_problem(&bed, "unused-gpu", &["at 0000:01:00.0"]).to_string();
        assert_eq!(finding.contains("riser"), is_alike, "{finding}");
    }
}

#[test]
fn a_variable_is_offered_only_if_it_helps_and_fits_the_chip() {
    for (library, vendor, variable) in [
        ("libamdocl64.so", "0x1002", "ROC_ENABLE_PRE_VEGA"),
        ("libigdrcl.so", "0x8086", "OverrideGpuAddressSpace"),
    ] {
        let bed = with_library(library, &format!("gpus=1; needs={variable}"));
        plug_in(&bed, vendor, Some("any"));
        assert_cured(&bed, "not-enabled", &[variable]);
    }
    let bed = with_library("libamdocl64.so", "gpus=1; needs=HSA_OVERRIDE_GFX_VERSION");
    plug_in(&bed, "0x1002", Some("amdgpu"));
    bed.write(KFD_NODE, "location_id 256\ngfx_target_version 100100\n");
    assert!(assert_problem(&bed, "no-device", &[])["fix"].is_null());
    bed.write(KFD_NODE, "location_id 256\ngfx_target_version 110003\n");
    assert_cured(&bed, "not-enabled", &["HSA_OVERRIDE_GFX_VERSION=11.0.0"]);
}

#[test]
fn intels_small_bar_and_nomodeset() {
    let bed = with_idle("libigdrcl.so");
    let card = plug_in(&bed, "0x8086", None);
    bed.write("machine/proc/cmdline", "quiet nomodeset\n");
    assert_problem(&bed, "kernel-module", &["nomodeset"]);
    bed.link(&format!("{card}/driver"), "../xe");
    assert_problem(&bed, "device-problem", &["Resizable BAR"]);
    bed.write(format!("{card}/resource"), WINDOWS.replace("0xbfffffff", "0x4afffffff"));
    assert_problem(&bed, "no-device", &[]);
}

#[test]
fn intels_gpus_from_before_broadwell_are_not_sent_to_the_legacy_package() {
    let bed = with_idle("libigdrcl.so");
    let card = plug_in(&bed, "0x8086", Some("i915"));
    // Haswell and GM45.
    for model in ["0x0a16", "0x2a42"] {
        bed.write(format!("{card}/device"), model);
        let report = bed.doctor();
        let text = report.0.to_string();
        assert!(
            report.is_healthy() && text.contains("Beignet") && !text.contains("legacy1"),
            "{text}"
        );
    }
}

#[test]
fn a_gpu_that_is_turned_off_or_passed_through() {
    let bed = with_idle("libigdrcl.so");
    bed.write("machine/proc/cpuinfo", "vendor_id : GenuineIntel\nflags : fpu\n");
    assert_noted(&bed, "no-hardware", &["the firmware has turned it off"]);
    bed.write("machine/proc/cpuinfo", "vendor_id : GenuineIntel\nflags : fpu hypervisor\n");
    assert_eq!(assert_noted(&bed, "no-hardware", &[])["details"], json!([]));
    plug_in(&bed, "0x8086", Some("vfio-pci"));
    assert_noted(&bed, "no-hardware", &["virtual machine"]);
}

#[test]
fn a_container_on_wsl_without_its_device_file() {
    let bed = with_idle("libamdocl64.so");
    plug_in_at(&bed, 1, "0x1414", "0x030200");
    assert_problem(&bed, "no-device-file", &["--device /dev/dxg"]);
}
