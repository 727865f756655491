//! What the tool and a probing child tell each other, as lines of JSON.

use crate::verdict::Verdict;
use ocl_loader_api::cl_device_type;
use ocl_loader_discovery::LoadStatus;
use ocl_loader_discovery::devices::UNKNOWN_DOMAIN;
use ocl_loader_discovery::selector::KINDS;
use ocl_loader_os::LoadError;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::Path;

/// The index of an entry among all drivers and layers.
pub type Id = usize;

pub(super) const OUR_NAME: &str = "ocl-loader";

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Start these entries one by one, with a verdict on each.
    Start { drivers: Vec<Candidate>, layers: Vec<Candidate>, run_kernel: bool },
    /// Open this loader and ask for its name, with every driver hidden from it.
    Identify(OsString),
    /// Use this loader as any program does.
    Use { loader: OsString, run_kernel: bool },
}

/// A driver or layer for a probe to open.
#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub id: Id,
    pub name: String,
    pub place: OsString,
    pub library: OsString,
    pub is_pinned: bool,
    pub rank: usize,
}

impl Candidate {
    pub fn of_library(id: Id, library: &Path) -> Self {
        let name = library.file_name().unwrap_or_default().to_string_lossy().into();
        Self { id, name, place: library.into(), library: library.into(), is_pinned: false, rank: 0 }
    }

    pub fn library(&self) -> &Path {
        self.library.as_ref()
    }
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// A step begins: the entry whose code it runs, if that is known, and the step's name.
    Begins(Option<Id>, String),
    Concluded(Id, Outcome),
    Platforms(Vec<Platform>),
    /// The platforms as they appear through the layers.
    Layered(Vec<Platform>),
    Started(Start),
    Kernel(Option<Id>, KernelRun),
    Loader(Loader),
    /// Nothing is left but the exit handlers.
    Done,
}

/// What became of an entry: its `LoadStatus`, in a form that can be sent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub text: String,
    pub is_fault: bool,
    /// The dynamic linker's message, or the layer's name.
    pub quoted: Option<String>,
}

impl From<&LoadStatus> for Outcome {
    fn from(status: &LoadStatus) -> Self {
        let quoted = match status {
            LoadStatus::LayerLoaded { name } => name.clone(),
            LoadStatus::LoadFailed(LoadError::Refused(message)) => Some(message.clone()),
            _ => None,
        };
        Self {
            verdict: status.into(),
            text: status.to_string(),
            is_fault: status.is_fault(),
            quoted,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Platform {
    /// Its index when no choice of devices applies. `None` for a platform that a layer has made up.
    pub index: Option<usize>,
    pub entry: Option<Id>,
    pub name: String,
    pub version: String,
    pub devices: Vec<Device>,
    /// The driver's error, if it failed to list its devices.
    pub error: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    /// The indices of its platform and of itself, when no choice of devices applies.
    pub position: Option<(usize, usize)>,
    pub kind: cl_device_type,
    pub name: String,
    /// The product's name, or empty if the driver gives none apart from `name`.
    pub board: String,
    pub vendor: Option<String>,
    pub vendor_id: Option<u32>,
    /// As the driver gave it, like `pci`. Either may be a placeholder.
    pub uuid: Option<[u8; 16]>,
    pub pci: Option<[u32; 4]>,
    /// In bytes.
    pub memory: Option<u64>,
}

impl Device {
    pub fn kind_name(&self) -> &'static str {
        KINDS.iter().find(|(_, bit)| self.kind & bit != 0).map_or("other", |(word, _)| word)
    }

    pub fn is_gpu(&self) -> bool {
        self.kind & ocl_loader_api::CL_DEVICE_TYPE_GPU != 0
    }

    /// The address as the kernel writes it, but without the domain if the driver tells none.
    ///
    /// Zeros are a placeholder, as PoCL gives for a CPU: that address is the host bridge's.
    pub fn pci_address(&self) -> Option<String> {
        let [domain, bus, slot, function] = self.pci?;
        match (domain, bus | slot | function) {
            (0 | UNKNOWN_DOMAIN, 0) => None,
            (UNKNOWN_DOMAIN, _) => Some(format!("{bus:02x}:{slot:02x}.{function:x}")),
            _ => Some(format!("{domain:04x}:{bus:02x}:{slot:02x}.{function:x}")),
        }
    }

    /// The UUID in its usual form.
    ///
    /// Text or one repeated byte is a placeholder. llvmpipe gives "mesa" and Mesa's version.
    pub fn uuid_text(&self) -> Option<String> {
        let uuid = self.uuid?;
        let mut after_text = uuid.iter().skip_while(|byte| matches!(byte, b' '..=b'~'));
        if after_text.all(|byte| *byte == 0) || uuid == [uuid[0]; 16] {
            return None;
        }
        let digits = format!("{:032x}", u128::from_be_bytes(uuid));
        Some([0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-"))
    }

    /// The selectors by UUID and by PCI address, where those will outlast an update of the driver.
    ///
    /// A CPU device has neither: it is software, and whatever it gives was made up by its driver.
    pub fn identities(&self) -> [Option<String>; 2] {
        if self.kind & ocl_loader_api::CL_DEVICE_TYPE_CPU != 0 {
            return [None, None];
        }
        [
            self.uuid_text().map(|uuid| format!("uuid:{uuid}")),
            self.pci_address().map(|address| format!("pci:{address}")),
        ]
    }
}

/// What starting the drivers and listing their devices did to the process.
#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub cost: Cost,
    /// The signals that got a handler.
    pub signals: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    pub milliseconds: f64,
    /// Growth of the resident set, where the system reports it.
    pub megabytes: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KernelRun {
    pub device: String,
    pub error: Option<String>,
    /// The build log, if the build failed.
    pub log: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Loader {
    pub file: OsString,
    /// Name and version, from `cl_loader_info`.
    pub identity: Option<[String; 2]>,
}

impl Loader {
    pub fn file(&self) -> &Path {
        self.file.as_ref()
    }

    pub fn is_ours(&self) -> bool {
        self.identity.as_ref().is_some_and(|[name, _]| name == OUR_NAME)
    }

    pub fn name(&self) -> String {
        self.identity
            .as_ref()
            .map_or("one that gives no name".into(), |identity| identity.join(" "))
    }
}
