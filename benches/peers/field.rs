//! The loaders under comparison, and how their figures are taken and printed.

use harness::{Bed, built, text};
use ocl_loader_api::*;
use std::path::{Path, PathBuf};

pub struct Contender {
    pub name: String,
    pub library: PathBuf,
}

/// Ours first.
pub struct Field(pub Vec<Contender>);

/// A name, and the function that prints its table.
pub type Section = (&'static str, fn(&Field));

fn name_of(library: &Path) -> String {
    let outcome = Bed::with_loader(library).run(|cl| unsafe {
        let info =
            Function::new(cl.clGetExtensionFunctionAddress(c"clGetICDLoaderInfoOCLICD".as_ptr()));
        let ask = |query| {
            text(|room, out| {
                info.unwrap().cast::<GetGlobalInfo>()(query, room, out, std::ptr::null_mut())
            })
        };
        print!("{} {}", ask(CL_ICDL_NAME), ask(CL_ICDL_VERSION));
    });
    outcome
        .stdout
        .replace("Khronos OpenCL ICD Loader", "Khronos")
        .replace("OpenCL ICD Loader", "ocl-icd")
}

impl Field {
    pub fn gather() -> Self {
        let libraries = [built::our_loader()].into_iter().chain(built::peers());
        Self(libraries.map(|library| Contender { name: name_of(&library), library }).collect())
    }

    /// Runs the sections that the command line names, or else all.
    pub fn measure(&self, sections: &[Section]) {
        let wanted = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
        for (name, measure) in sections {
            if wanted.is_empty() || wanted.iter().any(|word| word == name) {
                measure(self);
            }
        }
    }

    pub fn beds(&self, prepare: impl Fn(&mut Bed)) -> Vec<Bed> {
        let bed = |contender: &Contender| {
            let mut bed = Bed::with_loader(&contender.library);
            bed.timeout_seconds = 300;
            // How a file was written decides how fast the kernel maps it, so all are written alike.
            bed.write("lib/libOpenCL.so.1", std::fs::read(&contender.library).unwrap());
            // As on most machines, there is no folder of layers.
            bed.set("OPENCL_LAYER_PATH", "@/absent");
            prepare(&mut bed);
            bed
        };
        self.0.iter().map(bed).collect()
    }

    pub fn heading(&self, title: &str) {
        let names = Vec::from_iter(self.0.iter().map(|contender| contender.name.as_str()));
        println!("\n| {title} | floor | {} | ours / best peer |", names.join(" | "));
        println!("| --- |{}", " ---: |".repeat(names.len() + 2));
    }

    /// `scripts/test-windows` has built it.
    #[cfg(windows)]
    pub fn compile(&self, source: &str, _: &[&str]) -> PathBuf {
        built::release(source).with_extension("exe")
    }

    /// Builds a client of this workspace's `tests/clients`.
    /// Debian's loader has the fewest symbols, so it runs on all.
    #[cfg(unix)]
    pub fn compile(&self, source: &str, flags: &[&str]) -> PathBuf {
        let bed = Bed::with_loader(&built::ocl_icd());
        let program = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(source).with_extension("");
        let mut cc = bed.command("cc");
        cc.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients").join(source))
            .arg("-o")
            .arg(&program);
        bed.execute(cc.args(["-O2", "-Wall", "-Wextra", "-Llib"]).args(flags)).ok();
        program
    }
}

/// `figures` has ours first, and `None` for a loader that cannot do this.
pub fn row(label: &str, decimals: usize, floor: Option<f64>, figures: &[Option<f64>]) {
    let best_peer = figures[1..].iter().flatten().copied().reduce(f64::min);
    let ratio =
        figures[0].zip(best_peer.filter(|best| *best > 0.0)).map(|(ours, best)| ours / best);
    let cell = |figure: &Option<f64>, decimals| {
        figure.map_or("-".into(), |figure| format!("{figure:.decimals$}"))
    };
    let cells =
        Vec::from_iter([&floor].into_iter().chain(figures).map(|figure| cell(figure, decimals)));
    println!("| {label} | {} | {} |", cells.join(" | "), cell(&ratio, 2));
}

/// The median of each of the figures that `sample` gives for each subject. Subjects take turns,
/// in an order that changes, so that none always runs after the same other.
pub fn medians(
    subjects: usize,
    rounds: usize,
    sample: impl Fn(usize) -> Vec<f64>,
) -> Vec<Vec<f64>> {
    let mut samples = vec![Vec::new(); subjects];
    let mut order = Vec::from_iter(0..subjects);
    for round in 0..rounds {
        order.swap(round % subjects, round / subjects % subjects);
        order.iter().for_each(|subject| samples[*subject].push(sample(*subject)));
    }
    let median = |rounds: &[Vec<f64>], figure: usize| {
        let mut values = Vec::from_iter(rounds.iter().filter_map(|figures| figures.get(figure)));
        values.sort_by(|a, b| a.total_cmp(b));
        *values[values.len() / 2]
    };
    samples
        .iter()
        .map(|rounds| (0..rounds[0].len()).map(|figure| median(rounds, figure)).collect())
        .collect()
}

/// Each subject's figure at this place.
pub fn column(medians: &[Vec<f64>], figure: usize) -> Vec<Option<f64>> {
    medians.iter().map(|figures| figures.get(figure).copied()).collect()
}
