//! Whether a launch has turned finite numbers into a NaN or an infinity.
//!
//! Bytes of an unknown type are never a finding. They are still read as floats, because where none
//! of them is then a NaN or an infinity, no double among them is either, and the type does not matter.

use crate::decode::Folder;
use crate::element::Element;
use crate::format::Value;
use crate::location::Location;
use crate::structure::Column;
use anyhow::{Result, bail};

pub struct NonFinite {
    pub first: Location,
    pub value: String,
    pub count: usize,
}

/// The offset and the type of each NaN and infinity, in order. `columns` is `None` for an unknown type.
fn non_finite(columns: Option<Vec<Column>>, bytes: &[u8]) -> Vec<(usize, Element)> {
    let mut found = Vec::new();
    for column in columns.unwrap_or(vec![Column::whole(Element::FLOAT)]) {
        let element = column.element;
        if element.scalar.is_float() {
            let gathered = column.gather(bytes);
            let numbers = element.numbers(&gathered);
            let bad = numbers.filter(|(_, number)| !element.scalar.value(number).is_finite());
            found.extend(bad.map(|(byte, _)| (column.place(byte), element)));
        }
    }
    found.sort_by_key(|(byte, _)| *byte);
    found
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
        let number = |(byte, element): (usize, Element)| byte..byte + element.scalar.size();
        let mut new = non_finite(memory.columns(), &after);
        new.retain(|it| before[number(*it)] != after[number(*it)]);
        let Some(&(byte, element)) = new.first() else { continue };
        if memory.columns().is_none() {
            result_doubt = Some(launch.describe_unknown_type(index));
            continue;
        }
        let (first, value) = (launch.locate(index, byte as u64, element), &after[number(new[0])]);
        found = Some(NonFinite { first, value: element.scalar.text(value), count: new.len() });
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
        if !non_finite(element.map(|it| vec![Column::whole(it)]), bytes).is_empty() {
            if element.is_some() {
                return Ok(false);
            }
            doubt = Some(format!("the type of argument {index} is not known"));
        }
    }
    for (index, memory) in launch.memory.iter().enumerate() {
        let found = non_finite(memory.columns(), &folder.before(memory)?);
        // What nothing has written is no input.
        if found.iter().any(|(byte, _)| !memory.is_unwritten(*byte)) {
            if memory.columns().is_some() {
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
