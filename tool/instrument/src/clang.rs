//! Runs clang, once to preprocess a source and once to parse the result.

use crate::ast::Node;
use crate::macros::DeviceMacros;
use crate::options::BuildOptions;
use crate::types::SCALARS;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::io::{BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{ChildStdout, Command, Stdio};

const OLDEST_VERSION: u32 = 14;
/// Distributions install further versions under names such as `clang-19`. We look up to this one.
const NEWEST_NAMED_VERSION: u32 = 40;
/// For what clang prints. A syntax tree takes about a tenth of that in memory.
const LARGEST_OUTPUT: u64 = 4 << 30;

pub struct Clang(PathBuf);

impl Clang {
    /// The first of `clang`, and then `clang-N` from the newest down, that is on `PATH` and will do.
    pub fn find() -> Result<Self> {
        let named = (OLDEST_VERSION..=NEWEST_NAMED_VERSION).rev().map(|n| format!("clang-{n}"));
        let mut all = ["clang".into()].into_iter().chain(named).map(|name| Self(name.into()));
        all.find(|clang| clang.version() >= Some(OLDEST_VERSION))
            .with_context(|| format!("there is no clang {OLDEST_VERSION} or later on PATH"))
    }

    fn version(&self) -> Option<u32> {
        let output = Command::new(&self.0).arg("-dumpversion").output().ok()?;
        String::from_utf8_lossy(&output.stdout).split('.').next()?.trim().parse().ok()
    }

    /// The target is no real device. It has every extension, and only has to accept the source.
    fn command(&self, device: &DeviceMacros) -> Command {
        let mut command = Command::new(&self.0);
        command.args([
            "-x",
            "cl",
            "-target",
            "spir64",
            "-Wno-everything",
            "-fno-color-diagnostics",
        ]);
        command.args(["-fno-crash-diagnostics", "-fbracket-depth=2048"]);
        command.args(device.language_options());
        command
    }

    /// Leaves the macros of OpenCL itself, such as `FLT_MAX`, for the driver to expand.
    pub(crate) fn preprocess(
        &self,
        source: &[u8],
        options: &BuildOptions,
        device: &DeviceMacros,
    ) -> Result<String> {
        let mut command = self.command(device);
        command.args(["-E", "-cl-no-stdinc"]);
        // These are macros when clang parses, and it tells no offset for a macro's closing
        // parenthesis. So each gets a pair of parentheses around it, which have offsets.
        for scalar in SCALARS.map(|(name, _)| name).into_iter().chain(["size_t"]) {
            let names = ["", "2", "3", "4", "8", "16"].map(|lanes| format!("as_{scalar}{lanes}"));
            command.args(names.map(|name| format!("-D{name}(x)=({name}(x))")));
        }
        command.args(device.definitions()).args(&options.for_preprocessor);
        run(command, source, |output| {
            let mut text = Vec::new();
            output.read_to_end(&mut text)?;
            Ok(String::from_utf8_lossy(&text).into())
        })
    }

    pub(crate) fn parse(&self, text: &str, device: &DeviceMacros) -> Result<Node> {
        let mut command = self.command(device);
        command.args(["-fsyntax-only", "-Xclang", "-ast-dump=json"]);
        run(command, text.as_bytes(), |output| {
            let mut json = serde_json::Deserializer::from_reader(BufReader::new(output));
            json.disable_recursion_limit();
            Ok(Node::deserialize(&mut json)?)
        })
    }
}

/// Its input and its messages are files, so that only one pipe has to be served.
fn run<T>(
    mut command: Command,
    input: &[u8],
    read: impl FnOnce(&mut std::io::Take<ChildStdout>) -> Result<T>,
) -> Result<T> {
    let (mut source, mut messages) = (tempfile::tempfile()?, tempfile::tempfile()?);
    source.write_all(input)?;
    source.rewind()?;
    command.arg("-").stdin(source).stdout(Stdio::piped()).stderr(messages.try_clone()?);
    let mut child = command.spawn().context("cannot start clang")?;
    let mut output = child.stdout.take().context("clang has no output")?.take(LARGEST_OUTPUT);
    let result = read(&mut output);
    let is_cut_short = output.limit() == 0;
    drop(output);
    let status = child.wait()?;
    ensure!(!is_cut_short, "the source is too large to be parsed");
    if !status.success() {
        let mut text = Vec::new();
        messages.rewind()?;
        messages.read_to_end(&mut text)?;
        match String::from_utf8_lossy(&text).lines().find_map(|line| line.split_once("error: ")) {
            Some((_, error)) => bail!("clang does not accept the source: {error:.200}"),
            None => bail!("clang fails on the source, with {status}"),
        }
    }
    result.context("cannot read what clang prints")
}
