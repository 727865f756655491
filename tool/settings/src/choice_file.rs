//! The file that `choose` writes. People edit it too, so all but one program's lines is kept.

use crate::editor::Editor;
use anyhow::{Context, Result, anyhow, ensure};
use ocl_loader_discovery::stored::parse_line;
use ocl_loader_os::{SIZE_LIMIT, choice_folder, is_same_program, read_text};
use ocl_loader_os::{line_content, raw_lines, without_byte_order_mark};
use ocl_loader_probe::setup::{CHOOSE_FILE, Setup};
use ocl_loader_process::MANUAL;
use ocl_loader_process::paths::{exists, loader_path, std_path};
use std::path::{Path, PathBuf};

const HEADING: &str = "# PROGRAM = DEVICES, where the program * is the default. See";

pub struct Change {
    pub file: PathBuf,
    /// The lines that the program had.
    pub removed: Vec<String>,
}

/// Replaces the program's lines with `new`, or only removes them.
pub fn set(program: &[u8], new: Option<&[u8]>, system: bool) -> Result<Change> {
    let settings = Setup::on_our_loader().settings;
    let lack = if system {
        "this build has no system folder"
    } else {
        "no variable gives the absolute path of your folder for settings"
    };
    let look = || choice_folder(&settings, system).context(lack);
    let folder = std_path(&look()?.path).to_owned();
    let file = folder.join(CHOOSE_FILE);
    if new.is_none() && matches!(file.try_exists(), Ok(false)) {
        return Ok(Change { file, removed: Vec::new() });
    }
    let editor = Editor::open(&folder, !system)?;
    ensure!(!look()?.is_at_fault(), "{}", look()?);

    let is_new = !exists(&file);
    let old = if is_new { format!("{HEADING} {MANUAL}.\n").into() } else { read(&file)? };
    let (text, removed) = replace_lines(&old, program, new);
    ensure!(
        text.len() <= SIZE_LIMIT,
        "{} would be larger than {} KiB",
        file.display(),
        SIZE_LIMIT / 1024
    );
    if text != old {
        let write = if is_new { Editor::create } else { Editor::update };
        write(&editor, &file, &text)?;
    }
    Ok(Change { file, removed })
}

fn read(file: &Path) -> Result<Vec<u8>> {
    // The target may be on a disk that is not mounted now, so it is not for us to make.
    if let Ok(target) = file.read_link() {
        let (link, target) = (file.display(), target.display());
        ensure!(file.exists(), "{link} is a link to {target}, which leads to no file");
    }
    read_text(&loader_path(file)).map_err(|defect| anyhow!("{}: {defect}", file.display()))
}

/// Gives the new text and the removed lines. `new` takes the place of the first of those, or else
/// goes to the end.
fn replace_lines(old: &[u8], program: &[u8], mut new: Option<&[u8]>) -> (Vec<u8>, Vec<String>) {
    let body = without_byte_order_mark(old);
    let first_line = raw_lines(body).next().unwrap_or_default();
    let ending = [&b"\r\n"[..], b"\r"].into_iter().find(|ending| first_line.ends_with(ending));
    let ending = ending.unwrap_or(b"\n");
    let is_programs =
        |content: &&[u8]| parse_line(content).is_ok_and(|(name, _)| is_same_program(name, program));

    let (mut text, mut removed) = (old[..old.len() - body.len()].to_vec(), Vec::new());
    for line in raw_lines(body) {
        match line_content(line).filter(is_programs) {
            Some(content) => {
                removed.push(String::from_utf8_lossy(content).into());
                text.extend(new.take().map(|new| [new, ending].concat()).unwrap_or_default());
            }
            None => text.extend(line),
        }
    }
    if let Some(new) = new {
        if !matches!(body.last(), None | Some(b'\n' | b'\r' | 0)) {
            text.extend(ending);
        }
        text.extend([new, ending].concat());
    }
    (text, removed)
}
