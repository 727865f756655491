//! The launches whose end a process has not learnt of, with their arguments.

use crate::describe::Describer;
use ocl_loader_model::api::Function;
use ocl_loader_wire::record::InFlight;
use ocl_loader_wire::{KernelValue, Values};
use rustc_hash::FxHashMap;

/// The launches of one kernel from one site.
pub struct Launches {
    pub function: Function,
    pub site: u32,
    pub kernel: u32,
    pub count: i64,
    /// Whether they run on a CPU, where a kernel's crash is the process's.
    pub is_in_process: bool,
    /// The tail of the latest one's record. Few are ever shown, so it is decoded only then.
    latest: Vec<u64>,
}

#[derive(Default)]
pub struct InFlightLaunches(FxHashMap<(u32, u32), Launches>);

impl InFlightLaunches {
    pub fn count(&mut self, function: Function, record: InFlight, tail: Values) {
        let InFlight { site, kernel, change, is_in_process } = record;
        let new = || Launches {
            function,
            site,
            kernel,
            count: 0,
            is_in_process: false,
            latest: Vec::new(),
        };
        let launches = self.0.entry((site, kernel)).or_insert_with(new);
        launches.count = launches.count.wrapping_add(change.into());
        if change > 0 {
            launches.is_in_process = is_in_process != 0;
            tail.words().clone_into(&mut launches.latest);
        }
    }

    /// In the order in which the program first reached their sites.
    pub fn all(&self) -> Vec<&Launches> {
        let mut all = Vec::from_iter(self.0.values().filter(|launches| launches.count > 0));
        all.sort_by_key(|launches| (launches.site, launches.kernel));
        all
    }
}

impl Launches {
    /// A line for the sizes of the latest launch, and one for each of its arguments.
    pub fn describe_latest(&self) -> Vec<String> {
        let mut tail = Values::new(&self.latest);
        let mut sizes = || Some(dimensions([tail.word()?, tail.word()?, tail.word()?]));
        let mut lines = match (sizes(), sizes()) {
            (Some(global), Some(local)) if local.is_empty() => vec![format!("size {global}")],
            (Some(global), Some(local)) => vec![format!("size {global} in groups of {local}")],
            _ => return Vec::new(),
        };
        let arguments = std::iter::from_fn(|| tail.kernel_value()).enumerate();
        lines.extend(
            arguments.map(|(index, value)| format!("argument {index}: {}", describe(value))),
        );
        lines
    }
}

/// Such as "64x4". A size of 0 is that of a dimension which is not there.
fn dimensions(sizes: [u64; 3]) -> String {
    Vec::from_iter(sizes.iter().take_while(|size| **size != 0).map(u64::to_string)).join("x")
}

fn describe(value: KernelValue) -> String {
    match value {
        KernelValue::Bytes(bytes) => Describer::default().argument(bytes),
        KernelValue::Memory { size } => format!("memory of {size} bytes"),
        KernelValue::Image { sides } => format!("an image of {}", dimensions(sides)),
        KernelValue::Null { size } if size == size_of::<usize>() as u64 => {
            format!("NULL, or {size} bytes of local memory")
        }
        KernelValue::Null { size } => format!("{size} bytes of local memory"),
        KernelValue::Other => "another object, or a pointer".into(),
    }
}
