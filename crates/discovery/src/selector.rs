//! Parses and matches selectors: the comma-separated parts of `OCL_ICD_VISIBLE_DEVICES` and of a
//! stored choice, such as `gpu`, `pocl:0` or `!uuid:1a2b`.

#![forbid(unsafe_code)]

use crate::devices::{Device, UNKNOWN_DOMAIN};
use crate::selection::names_driver;
use crate::text::contains;
use ocl_loader_api::*;
use ocl_loader_os::fold_case;
use ocl_loader_os::prelude::*;

/// The words for kinds of device.
pub const KINDS: [(&str, cl_device_type); 4] = [
    ("gpu", CL_DEVICE_TYPE_GPU),
    ("cpu", CL_DEVICE_TYPE_CPU),
    ("accelerator", CL_DEVICE_TYPE_ACCELERATOR),
    ("custom", CL_DEVICE_TYPE_CUSTOM),
];

/// A platform as a selector sees it. Both names are in lower case.
pub struct ListedPlatform {
    pub driver: String,
    pub name: String,
    pub devices: Vec<Device>,
}

/// The indices of a platform and of a device in it.
pub type DeviceIndex = (usize, usize);

#[derive(Debug, PartialEq, Eq)]
pub enum Target {
    /// The devices that fit, or only the `nth` of them. `None` sets no condition.
    Among {
        driver: Option<String>,
        kind: Option<cl_device_type>,
        nth: Option<usize>,
    },
    At(DeviceIndex),
    /// The first digits of a UUID.
    Uuid(Vec<u8>),
    /// Domain, bus, slot and function.
    Pci([u32; 4]),
    /// A driver's name, or part of a device's, its board's or its platform's.
    Name,
    /// It starts with `uuid:` or `pci:` and does not parse, or it is empty.
    Malformed,
}

#[derive(Debug)]
pub struct Selector {
    /// In lower case, and without the `!`.
    pub text: String,
    pub excludes: bool,
    pub target: Target,
}

/// Splits at the commas that are not in brackets, since the names of devices have those.
pub fn parse_list(list: &[u8], drivers: &[String]) -> Vec<Selector> {
    let mut depth = 0_usize;
    let is_separator = |byte: &u8| {
        match byte {
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        *byte == b',' && depth == 0
    };
    let mut selectors = Vec::new();
    for item in list.split(is_separator).map(<[u8]>::trim_ascii).filter(|item| !item.is_empty()) {
        let excluded = item.strip_prefix(b"!");
        let text = fold_case(excluded.unwrap_or(item).trim_ascii());
        let target = parse_target(text.as_bytes(), drivers).unwrap_or(Target::Name);
        selectors.push(Selector { text, excludes: excluded.is_some(), target });
    }
    selectors
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    let add = |sum: u32, digit: &u8| {
        sum.checked_mul(radix)?.checked_add(char::from(*digit).to_digit(radix)?)
    };
    if digits.is_empty() { None } else { digits.iter().try_fold(0, add) }
}

/// The part before the last colon, if there is one, and the part after it.
fn split_last(text: &[u8]) -> (Option<&[u8]>, &[u8]) {
    match text.iter().rposition(|byte| *byte == b':') {
        Some(colon) => (Some(text[..colon].trim_ascii()), text[colon + 1..].trim_ascii()),
        None => (None, text),
    }
}

/// Parses a word for a kind of device. `all` gives `Some(None)`.
fn kind(word: &[u8]) -> Option<Option<cl_device_type>> {
    let named = KINDS.iter().find(|(name, _)| name.as_bytes() == word).map(|(_, kind)| *kind);
    (named.is_some() || word == b"all").then_some(named)
}

/// `None` for text that has none of the fixed forms, and so is part of a name.
fn parse_target(text: &[u8], drivers: &[String]) -> Option<Target> {
    if let Some(uuid) = text.strip_prefix(b"uuid:") {
        return Some(parse_uuid(uuid).unwrap_or(Target::Malformed));
    }
    if let Some(address) = text.strip_prefix(b"pci:") {
        return Some(parse_pci(address).unwrap_or(Target::Malformed));
    }
    let (mut rest, last) = split_last(text);
    let nth = number(last, 10).map(|nth| nth as usize);
    let mut wanted_kind = None;
    match (rest, nth) {
        _ if text.is_empty() => return Some(Target::Malformed),
        // A longer number is part of a name, such as 4090.
        (None, Some(_)) if last.len() > 2 => return None,
        (None, Some(_)) => {}
        (Some(first), Some(device)) => {
            if let Some(platform) = number(first, 10) {
                return Some(Target::At((platform as usize, device)));
            }
            let (before, word) = split_last(first);
            if let Some(kind) = kind(word) {
                (rest, wanted_kind) = (before, kind);
            }
        }
        (_, None) => wanted_kind = kind(last)?,
    }
    let driver = rest.map(fold_case);
    let is_known = |pattern: &String| drivers.iter().any(|name| names_driver(pattern, name));
    driver.iter().all(is_known).then_some(Target::Among { driver, kind: wanted_kind, nth })
}

fn parse_uuid(text: &[u8]) -> Option<Target> {
    // nvidia-smi puts this in front.
    let text = text.strip_prefix(b"gpu-").unwrap_or(text);
    let mut digits = Vec::new();
    for digit in text.iter().filter(|byte| **byte != b'-') {
        digits.push(number(&[*digit], 16)? as u8);
    }
    (1..=32).contains(&digits.len()).then_some(Target::Uuid(digits))
}

fn parse_pci(text: &[u8]) -> Option<Target> {
    let (mut address, mut parts) = ([0; 4], text.rsplit(|byte| b":.".contains(byte)));
    for (index, field) in address.iter_mut().enumerate().rev() {
        let domain = (index == 0).then_some(&b"0"[..]);
        *field = number(parts.next().or(domain)?, 16)?;
    }
    parts.next().is_none().then_some(Target::Pci(address))
}

impl Selector {
    /// The pattern of the driver's name, if the selector has one.
    pub fn driver(&self) -> Option<&str> {
        if let Target::Among { driver, .. } = &self.target { driver.as_deref() } else { None }
    }

    /// Whether it counts across drivers, as `1:0` and `gpu:1` do, so that a new driver can change
    /// it.
    pub fn depends_on_other_drivers(&self) -> bool {
        matches!(self.target, Target::At(_) | Target::Among { driver: None, nth: Some(_), .. })
    }

    pub fn matches(&self, platforms: &[ListedPlatform]) -> Vec<DeviceIndex> {
        let mut found = Vec::new();
        for (platform, listed) in platforms.iter().enumerate() {
            for (index, device) in listed.devices.iter().enumerate() {
                if self.fits((platform, index), listed, device) {
                    found.push((platform, index));
                }
            }
        }
        match self.target {
            Target::Among { nth: Some(nth), .. } => found.get(nth..=nth).unwrap_or_default().into(),
            _ => found,
        }
    }

    fn fits(&self, position: DeviceIndex, platform: &ListedPlatform, device: &Device) -> bool {
        match &self.target {
            Target::Among { driver, kind, .. } => {
                driver.as_ref().is_none_or(|driver| names_driver(driver, &platform.driver))
                    && kind.is_none_or(|kind| device.kind & kind != 0)
            }
            Target::At(wanted) => position == *wanted,
            Target::Uuid(digits) => device.uuid.is_some_and(|uuid| {
                let digit_at = |index: usize| uuid[index / 2 % 16] >> (4 - index % 2 * 4) & 0xF;
                digits.iter().enumerate().all(|(index, digit)| *digit == digit_at(index))
            }),
            Target::Pci(wanted) => device.pci.is_some_and(|address| {
                address[1..] == wanted[1..]
                    && (address[0] == wanted[0] || address[0] == UNKNOWN_DOMAIN)
            }),
            Target::Name => {
                names_driver(&self.text, &platform.driver)
                    || contains(&platform.name, &self.text)
                    || contains(&fold_case(device.name.as_bytes()), &self.text)
                    || contains(&fold_case(device.board.as_bytes()), &self.text)
            }
            Target::Malformed => false,
        }
    }
}
