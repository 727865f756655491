//! Whether a launch has turned finite numbers into a NaN or an infinity.
//!
//! Bytes of an unknown type are never a finding. They are still read as floats, because where none
//! of them is then a NaN or an infinity, no double among them is either, and the type does not matter.

use crate::decode::Folder;
use crate::element::Element;
use crate::format::Value;
use crate::location::Location;
use anyhow::{Result, bail};

pub struct NonFinite {
    pub first: Location,
    pub value: String,
    pub count: usize,
}

/// The offset and the bytes of each NaN and infinity. `element` is `None` for an unknown type.
fn non_finite(element: Option<Element>, bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let element = element.unwrap_or(Element::FLOAT);
    let floats = if element.scalar.is_float() { bytes } else { &[] };
    element.numbers(floats).filter(move |(_, number)| !element.scalar.value(number).is_finite())
}

/// `None` if the results are finite, or if an input is not. Fails, with the reason, where the answer
/// depends on a type that is not known.
pub fn find(folder: &Folder) -> Result<Option<NonFinite>> {
    let (launch, mut found, mut result_doubt) = (&folder.launch, None, None);
    for (index, memory) in launch.memory.iter().enumerate() {
        let (before, after) = (folder.before(memory)?, folder.after(memory)?);
        if *before == *after {
            continue;
        }
        let mut new = non_finite(memory.known_element(), &after)
            .filter(|(byte, number)| before[*byte..][..number.len()] != **number);
        let Some((byte, number)) = new.next() else { continue };
        let Some(element) = memory.known_element() else {
            result_doubt = Some(launch.describe_unknown_type(index));
            continue;
        };
        let first = launch.locate(index, byte as u64, element);
        found =
            Some(NonFinite { first, value: element.scalar.text(number), count: 1 + new.count() });
        break;
    }
    if found.is_none() && result_doubt.is_none() {
        return Ok(None);
    }

    match (found, result_doubt, has_finite_inputs(folder)) {
        (.., Ok(false)) => Ok(None),
        (None, Some(doubt), _) => {
            bail!("as floats, its results have a NaN or an infinity, but {doubt}")
        }
        (Some(NonFinite { first, .. }), _, Err(doubt)) => {
            bail!("it left a NaN or an infinity in {}, and {doubt:#}", first.name)
        }
        (found, ..) => Ok(found),
    }
}

/// Fails, with the reason, where the answer depends on a type that is not known.
pub fn has_finite_inputs(folder: &Folder) -> Result<bool> {
    let (launch, mut doubt) = (&folder.launch, None);
    for (index, argument) in launch.arguments.iter().enumerate() {
        let Value::Bytes { bytes } = &argument.value else { continue };
        let element = argument.type_name.as_deref().and_then(Element::named);
        if non_finite(element, bytes).next().is_some() {
            if element.is_some() {
                return Ok(false);
            }
            doubt = Some(format!("the type of argument {index} is not known"));
        }
    }
    for (index, memory) in launch.memory.iter().enumerate() {
        let (element, before) = (memory.known_element(), folder.before(memory)?);
        // What nothing has written is no input.
        if non_finite(element, &before).any(|(byte, _)| !memory.is_unwritten(byte)) {
            if element.is_some() {
                return Ok(false);
            }
            doubt = Some(launch.describe_unknown_type(index));
        }
    }
    match doubt {
        Some(doubt) => bail!("a NaN or an infinity may come from an input, since {doubt}"),
        None => Ok(true),
    }
}
