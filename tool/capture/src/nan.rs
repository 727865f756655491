//! Whether a launch has turned finite numbers into a NaN or an infinity.

use crate::decode::Folder;
use crate::element::Element;
use crate::format::{Argument, Memory, Value};
use crate::location::Location;
use anyhow::Result;

pub struct NonFinite {
    pub first: Location,
    pub value: String,
    pub count: usize,
}

/// The offset and the bytes of each NaN and infinity, with the bytes read as `element`.
fn non_finite(
    declared: Option<Element>,
    element: Element,
    bytes: &[u8],
) -> impl Iterator<Item = (usize, &[u8])> {
    let floats = if element.scalar.is_float() { bytes } else { &[] };
    element.numbers(floats).filter(move |(_, number)| {
        let may_be_integer =
            || declared != Some(element) && element.scalar.is_small_integer(number);
        !element.scalar.value(number).is_finite() && !may_be_integer()
    })
}

fn is_finite_argument(argument: &Argument) -> bool {
    match (&argument.value, argument.type_name.as_deref().and_then(Element::named)) {
        (Value::Bytes { bytes }, Some(element)) => {
            non_finite(Some(element), element, bytes).next().is_none()
        }
        _ => true,
    }
}

/// What nothing has written is no input.
fn is_finite_input(memory: &Memory, before: &[u8]) -> bool {
    non_finite(memory.element, memory.element_in_effect(&[], before), before)
        .all(|(byte, _)| memory.is_unwritten(byte))
}

/// `None` if the results are finite, or if an input is not.
pub fn find(folder: &Folder) -> Result<Option<NonFinite>> {
    let (launch, mut found) = (&folder.launch, None);
    for (index, memory) in launch.memory.iter().enumerate() {
        let (before, after) = (folder.before(memory)?, folder.after(memory)?);
        if found.is_some() || *before == *after {
            continue;
        }
        let element = memory.element_in_effect(&before, &after);
        let mut new = non_finite(memory.element, element, &after)
            .filter(|(byte, number)| before[*byte..][..number.len()] != **number);
        found = new.next().map(|(byte, number)| NonFinite {
            first: launch.locate(index, byte as u64, element),
            value: element.scalar.text(number),
            count: 1 + new.count(),
        });
    }
    if found.is_none() || !launch.arguments.iter().all(is_finite_argument) {
        return Ok(None);
    }
    for memory in &launch.memory {
        if !is_finite_input(memory, &folder.before(memory)?) {
            return Ok(None);
        }
    }
    Ok(found)
}
