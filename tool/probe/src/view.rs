//! The devices as users name them: which of them a choice picks, and the selector of each.

use crate::prober::{Device, Platform, Trial};
use crate::setup::Setup;
use ocl_loader_api::cl_device_id;
use ocl_loader_discovery::choice::{Choice, Picked};
use ocl_loader_discovery::devices;
use ocl_loader_discovery::selector::{DeviceIndex, ListedPlatform, Selector, Target};
use ocl_loader_os::{DRIVER_ENDING, fold_case};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fmt;

/// The devices of one probe, under the names of the set-up's drivers.
pub struct View<'a> {
    setup: &'a Setup,
    trial: &'a Trial,
    listed: Vec<ListedPlatform>,
}

/// A device as the tool shows it.
#[derive(Clone, Serialize)]
pub struct Shown {
    /// `P:D`.
    pub index: Option<String>,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub name: String,
    /// The product's name, where the driver gives that apart from `name`.
    pub board: Option<String>,
    /// The selector that names only this device, and is least likely to change its meaning.
    pub selector: Option<String>,
    pub uuid: Option<String>,
    pub pci: Option<String>,
    pub vendor: Option<String>,
    pub memory: Option<u64>,
}

impl fmt::Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(index) = &self.index {
            write!(out, "{index}  ")?;
        }
        write!(out, "{}  {}", self.kind, self.name)?;
        if let Some(board) = &self.board {
            write!(out, " ({board})")?;
        }
        Ok(())
    }
}

impl<'a> View<'a> {
    pub fn new(setup: &'a Setup, trial: &'a Trial) -> Self {
        let list = |platform: &Platform| ListedPlatform {
            driver: platform
                .entry
                .map(|id| fold_case(&setup.registration(id).name))
                .unwrap_or_default(),
            name: fold_case(platform.name.as_bytes()),
            devices: Vec::from_iter(platform.devices.iter().cloned().map(
                |Device { kind, name, board, uuid, pci, .. }| devices::Device {
                    id: cl_device_id::NULL,
                    kind,
                    name,
                    board,
                    uuid,
                    pci,
                },
            )),
        };
        Self { setup, trial, listed: trial.platforms.iter().map(list).collect() }
    }

    pub fn pick(&self, choice: &Choice) -> Picked {
        choice.pick(&self.listed)
    }

    pub fn matches(&self, selector: &Selector) -> Vec<DeviceIndex> {
        selector.matches(&self.listed)
    }

    pub fn platform(&self, (platform, _): DeviceIndex) -> &'a Platform {
        &self.trial.platforms[platform]
    }

    pub fn device(&self, position: DeviceIndex) -> &'a Device {
        &self.platform(position).devices[position.1]
    }

    /// What our loader tells a program, after the choice in effect and the layers.
    pub fn seen(&self) -> Vec<Platform> {
        if let Some(layered) = &self.trial.layered {
            return layered.clone();
        }
        let Some(positions) = self.setup.choice().and_then(|choice| self.pick(&choice).devices)
        else {
            return self.trial.platforms.clone();
        };
        let mut seen: Vec<Platform> = Vec::new();
        for position in positions {
            let device = self.device(position).clone();
            match seen.iter_mut().find(|platform| platform.index == Some(position.0)) {
                Some(platform) => platform.devices.push(device),
                None => {
                    seen.push(Platform { devices: vec![device], ..self.platform(position).clone() })
                }
            }
        }
        seen
    }

    /// A selector that matches only this device: its UUID if it has one, or else its PCI address, or
    /// else its index within its driver.
    pub fn stable_selector(&self, position: DeviceIndex) -> String {
        let names_it_alone = |item: &String| {
            let choice = Choice::new(item.as_bytes(), None, &[]);
            choice.is_some_and(|choice| self.matches(&choice.selectors[0]) == [position])
        };
        let mut identities = self.device(position).identities().into_iter().flatten();
        if let Some(identity) = identities.find(names_it_alone) {
            return identity;
        }
        let by_driver = self.platform(position).entry.and_then(|id| {
            let nth =
                self.trial.devices_of(id).position(|other| other.position == Some(position))?;
            // The ending tells a driver that is called `gpu` or `0` from those words.
            let mut forms = ["", DRIVER_ENDING]
                .map(|ending| format!("{}{ending}:{nth}", self.setup.pattern(id)))
                .into_iter();
            forms.find(|form| {
                let choice = Choice::new(form.as_bytes(), None, &self.setup.entries[id..=id]);
                choice.is_some_and(|choice| {
                    choice.selectors[0].driver().is_some()
                        && self.matches(&choice.selectors[0]) == [position]
                })
            })
        });
        by_driver.unwrap_or_else(|| format!("{}:{}", position.0, position.1))
    }

    /// Whether the selector may mean another device, or none, once a driver is added or updated.
    fn is_unstable(&self, selector: &Selector) -> bool {
        let is_placeholder = |position: &DeviceIndex| {
            let [uuid, pci] = self.device(*position).identities();
            match selector.target {
                Target::Uuid(_) => uuid.is_none(),
                Target::Pci(_) => pci.is_none(),
                _ => false,
            }
        };
        selector.depends_on_other_drivers() || self.matches(selector).iter().any(is_placeholder)
    }

    /// The list, with each unstable selector replaced by what `stable` gives for its devices. A
    /// selector stays as it is if that gives `None`.
    pub fn stabilise(
        &self,
        choice: &Choice,
        stable: impl Fn(DeviceIndex) -> Option<String>,
    ) -> String {
        let spell = |selector: &Selector| {
            let items =
                Option::<Vec<_>>::from_iter(self.matches(selector).into_iter().map(&stable))
                    .filter(|items| !items.is_empty() && self.is_unstable(selector))
                    .unwrap_or(vec![selector.text.clone()]);
            let sign = if selector.excludes { "!" } else { "" };
            items.into_iter().map(move |item| format!("{sign}{item}"))
        };
        Vec::from_iter(choice.selectors.iter().flat_map(spell)).join(",")
    }

    pub fn show(&self, device: &Device) -> Shown {
        Shown {
            selector: device.position.map(|position| self.stable_selector(position)),
            ..Shown::from(device)
        }
    }

    /// Every device on one line, for a message.
    pub fn everything(&self) -> String {
        let devices = Vec::from_iter(
            self.trial.devices().map(|device| Shown::from(device).to_string().replace("  ", " ")),
        );
        if devices.is_empty() { "none".into() } else { devices.join("; ") }
    }

    pub fn nothing_matches(&self, items: &str) -> String {
        format!("nothing matches {items}; the devices are: {}", self.everything())
    }

    pub fn to_json(&self, platforms: &[Platform]) -> Value {
        let describe = |platform: &Platform| {
            let registration = platform.entry.map(|id| self.setup.registration(id));
            json!({
                "index": platform.index,
                "name": platform.name,
                "version": platform.version,
                "driver": registration.map(|registration| String::from_utf8_lossy(&registration.name)),
                "file": registration.map(|registration| registration.place.to_string_lossy()),
                "library": registration.and_then(|registration| registration.library.as_ref()).map(|path| path.to_string_lossy()),
                "devices": Vec::from_iter(platform.devices.iter().map(|device| self.show(device))),
            })
        };
        platforms.iter().map(describe).collect()
    }
}

impl From<&Device> for Shown {
    fn from(device: &Device) -> Self {
        Self {
            index: device.position.map(|(platform, device)| format!("{platform}:{device}")),
            kind: device.kind_name(),
            name: device.name.clone(),
            board: Some(device.board.clone())
                .filter(|board| !board.is_empty() && *board != device.name),
            selector: None,
            uuid: device.uuid_text(),
            pci: device.pci_address(),
            vendor: device.vendor.clone(),
            memory: device.memory,
        }
    }
}

pub fn count_devices(platforms: &[Platform]) -> usize {
    platforms.iter().map(|platform| platform.devices.len()).sum()
}

/// The devices of `ours` that are missing from `theirs`. Those come from another process, so
/// they are compared by name.
pub fn lacking<'a>(ours: &'a [Platform], theirs: &[Platform]) -> Vec<(&'a Platform, &'a Device)> {
    fn keyed(platforms: &[Platform]) -> impl Iterator<Item = ([&str; 3], (&Platform, &Device))> {
        platforms.iter().flat_map(|platform| {
            platform.devices.iter().map(move |device| {
                ([&*platform.name, &*platform.version, &*device.name], (platform, device))
            })
        })
    }
    // Two cards of one model have the same key, so each of theirs stands for only one of ours.
    let mut unmatched = BTreeMap::<_, usize>::new();
    keyed(theirs).for_each(|(key, _)| *unmatched.entry(key).or_default() += 1);
    let mut missing = Vec::new();
    for (key, pair) in keyed(ours) {
        match unmatched.get_mut(&key) {
            Some(count @ 1..) => *count -= 1,
            _ => missing.push(pair),
        }
    }
    missing
}
