//! One fault of a program.

use crate::Site;
use crate::api::Function;
use crate::rule::{Rule, Severity};
use serde::{Deserialize, Serialize};

/// How a finding has come to light. Its [`Rule`] says what is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    FailedCall,
    FailedCommand,
    /// The driver has accepted a call that the specification forbids.
    Portability,
    UseAfterRelease,
    DoubleRelease,
    /// The driver has accepted the call, and memory is misused.
    Memory,
    /// The driver has accepted the call, and the result depends on timing.
    Order,
    /// By examining the memory of a launch, or by running that again.
    Replay,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    pub kind: FindingKind,
    pub severity: Severity,
    /// Whether it is a refusal that breaks no rule of the specification, such as a failed build. The
    /// program may have been trying out what works, so this is a warning unless the program fails.
    pub is_probe: bool,
    /// The function of the earlier command that it is about. `None` if it is about the current call.
    #[serde(skip)]
    pub earlier_function: Option<Function>,
    pub thread: u32,
    pub status: i32,
    pub site: Site,
    pub kernel: Option<String>,
    pub argument: Option<String>,
    pub cause: Option<String>,
    pub log: Option<String>,
    /// Where the object that it is about was made, and released.
    pub created: Option<Site>,
    pub released: Option<Site>,
    /// Further places, each with the words that lead up to it, such as "mapped at".
    pub related: Vec<(String, Site)>,
}

impl Finding {
    /// An error with no detail yet.
    pub fn new(rule: Rule, kind: FindingKind, site: Site) -> Self {
        Self {
            rule,
            kind,
            severity: Severity::Error,
            is_probe: false,
            earlier_function: None,
            thread: 0,
            status: 0,
            site,
            kernel: None,
            argument: None,
            cause: None,
            log: None,
            created: None,
            released: None,
            related: Vec::new(),
        }
    }
}
