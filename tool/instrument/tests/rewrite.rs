//! What the rewriter makes of a source. These tests need clang, and no driver.

use ocl_loader_instrument::{
    Adaptations, BuildOptions, Checked, Clang, DeviceMacros, ImageAccess, Program, Use, Variant,
};
use std::io::Write;
use std::process::{Command, Stdio};

const SAMPLES: [&str; 3] = [
    include_str!("../../tests/clients/kernels/correct.cl"),
    include_str!("../../tests/clients/kernels/faulty.cl"),
    include_str!("../../tests/clients/kernels/pictures.cl"),
];

fn parse_with(source: &str, options: &str, device: &DeviceMacros) -> anyhow::Result<Program> {
    let options = BuildOptions::new(options.split_whitespace().map(String::from));
    Program::parse(&Clang::find()?, source.as_bytes(), &options, device)
}

fn parse(source: &str) -> Program {
    parse_with(source, "", &DeviceMacros::default()).unwrap()
}

fn instrument(source: &str) -> Checked {
    parse(source).instrument("k", Variant::default()).unwrap()
}

fn accesses(checked: &Checked) -> Vec<(&str, Use)> {
    checked.sites.iter().filter_map(|it| Some((&*it.place.expression, it.access?))).collect()
}

#[track_caller]
fn assert_compiles(source: &str, standard: &str) {
    let mut clang = Command::new("clang");
    clang.args(["-x", "cl", "-target", "spir64", "-fsyntax-only", "-w", standard, "-"]);
    let mut child = clang.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn each_sample_compiles_once_it_is_checked() {
    let adaptations = Adaptations {
        logs_accesses: true,
        has_byte_cells: true,
        has_global_table: true,
        group_size: Some([64, 1, 1]),
    };
    let with_all = Variant {
        finds_nan: true,
        explains: true,
        takes_votes: true,
        adaptations,
        ..Variant::default()
    };
    let cases = [("120", "-cl-std=CL1.2", Variant::default()), ("200", "-cl-std=CL2.0", with_all)];
    for (version, standard, variant) in cases {
        let mut device = DeviceMacros::default();
        device.define("__OPENCL_C_VERSION__", Some(version));
        device.has_generic_pointers = version == "200";
        for sample in SAMPLES {
            let program = parse_with(sample, "", &device).unwrap();
            let names = sample.lines().filter_map(|line| line.strip_prefix("kernel void "));
            for name in names.map(|rest| rest.split_once('(').unwrap().0) {
                let checked = program.instrument(name, variant).unwrap();
                assert_eq!(checked.traits.gaps, [""; 0], "{name}");
                assert_compiles(&checked.source, standard);
            }
        }
    }
}

#[test]
fn only_what_touches_memory_is_a_site() {
    let checked = instrument(
        "void unused(global int *a) { a[1] = 1; }
         kernel void k(global int *a, global float4 *v) {
             int own[2] = {0}, i = own[1];
             global int *end = &a[9];
             a[i] += own[i] + sizeof a[8];
             v->y = atomic_inc(end);
         }",
    );
    let expected = [
        ("a[i]", Use::Update),
        ("own[i]", Use::Read),
        ("v->y", Use::Write),
        ("atomic_inc(end)", Use::Atomic),
    ];
    assert_eq!(accesses(&checked), expected);
}

#[test]
fn a_site_has_the_file_and_line_that_the_user_wrote() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("get.h"), "\n\nint get(global int *p) { return *p; }")
        .unwrap();
    let source = "\u{feff}#include \"get.h\"\r\n/* é\r\n */ #define AT(i) \\\r\n a[i]\r\n\
                  kernel void k(global int *a) {\r\n AT(N) = get(a); }";
    let options = format!("-I {} -D N=7", folder.path().display());
    let program = parse_with(source, &options, &DeviceMacros::default()).unwrap();
    let sites = program.instrument("k", Variant::default()).unwrap().sites;
    let places = sites.iter().map(|site| format!("{}: {}", site.place, site.place.expression));
    assert_eq!(
        Vec::from_iter(places),
        ["line 6 of the kernel's source: a[7]", "line 3 of get.h: *p"]
    );
}

#[test]
fn conditions_follow_the_drivers_macros_and_not_clangs() {
    let source = "kernel void k(global int *a) {
        #if defined(cl_khr_fp64) || VENDOR_LEVEL < 3
            a[0] = 0;
        #else
            a[1] = 0;
        #endif
        }";
    let mut device = DeviceMacros::default();
    let question = device.question([source.as_bytes()], &BuildOptions::default()).unwrap();
    assert_compiles(&question.source, "-cl-std=CL1.2");
    // No generic pointers, and the values of VENDOR_LEVEL, __OPENCL_C_VERSION__ and cl_khr_fp64.
    device.learn(question, b"\0=(3)\n=(120)\n\n\0");
    assert!(device.question([source.as_bytes()], &BuildOptions::default()).is_none());
    let checked = parse_with(source, "", &device).unwrap().instrument("k", Variant::default());
    assert_eq!(accesses(&checked.unwrap()), [("a[1]", Use::Write)]);
}

#[test]
fn the_driver_is_asked_for_what_a_condition_expands_to() {
    let source = "#define LARGEST LIMIT\n#define FLAGS UNUSED\n#if LARGEST > 1 && defined FLAGS\n";
    let options = BuildOptions::new(["-DLIMIT=UINT_MAX".into()]);
    let question = DeviceMacros::default().question([source.as_bytes()], &options).unwrap();
    assert!(question.source.contains("UINT_MAX") && !question.source.contains("UNUSED"));
}

#[test]
fn lanes_that_are_not_tracked_are_a_gap() {
    let gaps = |lanes: &str| {
        let source = format!("kernel void k(local int8 *a, int i) {{ a[0]{lanes} = 0; }}");
        instrument(&source).traits.gaps.len()
    };
    assert_eq!([".lo", ".hi.lo", ".s3210", ".odd.x", "[2]"].map(gaps), [0; 5]);
    assert_eq!([".even", ".s02", "[i]"].map(gaps), [1; 3]);
}

#[test]
fn what_cannot_be_checked_is_said() {
    for (body, gap) in [
        ("if (*a) goto end; barrier(CLK_LOCAL_MEM_FENCE); end:;", "divergent barriers are not"),
        ("local int lock; while (atomic_xchg(&lock, 1));", "races are not looked for"),
        (
            "local int n; mem_fence(CLK_LOCAL_MEM_FENCE); atomic_inc(&n);",
            "races are not looked for",
        ),
        ("elsewhere(a);", "a function in another source"),
    ] {
        let source =
            format!("void elsewhere(global int *);\nkernel void k(global int *a) {{ {body} }}");
        let traits = instrument(&source).traits;
        assert!(traits.gaps[0].contains(gap) && traits.gaps[0].contains("line 2"), "{traits:?}");
        assert!(!traits.tracks_local_races);
    }
    let broken = parse_with("kernel void k() { x = 1; }", "", &DeviceMacros::default());
    assert!(broken.err().unwrap().to_string().contains("undeclared identifier 'x'"));
}

#[test]
fn clang_gets_no_option_that_could_do_more_than_define_a_macro() {
    let source = "kernel void k(global int *a) { a[N] = 0; }";
    let options = "-Xclang -load -Xclang missing.so -DN=1 -Werror -cl-mad-enable";
    assert!(parse_with(source, options, &DeviceMacros::default()).is_ok());
    let options = BuildOptions::new(["-D", "N", "-Werror", "-cl-mad-enable"].map(String::from));
    assert_eq!(options.for_driver.trim(), "-cl-mad-enable");
}

#[test]
fn parameters_have_their_true_types() {
    let program = parse(
        "typedef uint2 pair; typedef pair couple; typedef global float *floats;
         struct Plain { char tag; int counts[2]; };
         typedef struct __attribute__((packed)) { char tag; int value; } Packed;
         typedef union { int i; float f; } Either;
         kernel void k(global const couple *a, floats b, global struct Plain *c, global Packed *d,
                       global Either *e, read_only image2d_t used, write_only image2d_t unused) {
             *b = get_image_width(used);
         }",
    );
    let all = program.parameters("k").unwrap();
    assert_eq!(
        [all[0].number.as_deref(), all[1].number.as_deref()],
        [Some("uint2"), Some("float")]
    );
    let layout = |index: usize| {
        let layout = all[index].layout.as_ref()?;
        let fields =
            layout.fields.iter().map(|it| format!("{} {}@{}, ", it.scalar, it.path, it.offset));
        Some(format!("{}{}", String::from_iter(fields), layout.size))
    };
    assert_eq!(layout(2).unwrap(), "char .tag@0, int .counts[0]@4, int .counts[1]@8, 12");
    assert_eq!(layout(3).unwrap(), "char .tag@0, int .value@1, 5");
    assert_eq!(layout(4), None);
    assert_eq!([all[5].image_access, all[6].image_access], [Some(ImageAccess::Reads), None]);
}
