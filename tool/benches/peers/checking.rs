//! What `check` adds to whole programs on PoCL, and whether its cost for a command stays flat.

use crate::field::{Field, medians};
use crate::inspection::{bed_with_tool, run};
use harness::built;

const FFMPEG: &str = "ffmpeg -v error -init_hw_device opencl=cl -filter_hw_device cl -f lavfi \
    -i testsrc=s=1280x720:d=1 -vf format=rgba,hwupload,avgblur_opencl=3,hwdownload,format=rgba -f null -";

const PROGRAMS: [(&str, &str); 7] = [
    ("a stencil, side 1,024", "app heat 1024 2000"),
    ("a stencil, side 4,096", "app heat 4096 100"),
    ("CLBlast's GEMM", "gemm"),
    ("an ffmpeg filter", FFMPEG),
    ("an OpenCV pipeline", "python3 time_opencv.py"),
    ("a pyopencl loop", "python3 time_kernels.py"),
    ("clpeak's launch latency", "clpeak --kernel-latency"),
];

pub fn measure(field: &Field) {
    let mut bed = bed_with_tool(field.compile("time_checks.c", &["-lOpenCL", "-Wno-unused"]));
    for script in ["tool/tests/clients/time_opencv.py", "tests/clients/time_kernels.py"] {
        bed.link(script.rsplit('/').next().unwrap(), built::source_root().join(script));
    }
    bed.link("gemm", field.compile("time_gemm.c", &["-lclblast", "-lOpenCL", "-Wno-unused"]));
    bed.set("OPENCV_OPENCL_DEVICE", ":CPU:0");
    let time = |program: &str, rounds| {
        let lines = [program.into(), format!("tool check -o out -- {program}")];
        medians(2, rounds, |subject| run(&bed, &lines[subject]))
    };

    println!(
        "\n| milliseconds a run | without | under `check` | ratio |\n| --- | ---: | ---: | ---: |"
    );
    for (label, program) in PROGRAMS {
        let times =
            Vec::from_iter(time(program, 15).iter().filter_map(|figures| figures.last().copied()));
        println!("| {label} | {:.0} | {:.0} | {:.2} |", times[0], times[1], times[1] / times[0]);
    }

    println!(
        "\n| commands | queues | µs each without | under `check` | MiB without | under `check` |\n|{}",
        " ---: |".repeat(6)
    );
    for (commands, queues) in [(100_000, 1), (1_000_000, 1), (100_000, 10), (100_000, 100)] {
        let figures = time(&format!("app commands {commands} {queues}"), 1);
        let [plain, checked] = [&figures[0], &figures[1]];
        println!(
            "| {commands} | {queues} | {:.1} | {:.1} | {:.0} | {:.0} |",
            plain[0], checked[0], plain[1], checked[1]
        );
    }
}
