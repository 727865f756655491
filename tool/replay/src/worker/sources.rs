//! Has clang read the sources of a launch as the device's own compiler would.

use super::opencl::Context;
use super::{Recipe, begin, build};
use crate::Inspection;
use anyhow::{Context as _, Result, bail};
use ocl_loader_capture::encode::Code;
use ocl_loader_capture::format::{Language, Launch};
use ocl_loader_capture::includes::option_words;
use ocl_loader_instrument::{BuildOptions, Clang, DeviceMacros, Program, Question, Variant};
use std::collections::{HashMap, VecDeque};

/// A syntax tree can be large. As a rule a program launches several kernels of one source in a row.
const MOST_PARSED: usize = 4;

/// For one device.
#[derive(Default)]
pub struct Sources {
    clang: Option<Clang>,
    /// By the options that the driver gets.
    macros: HashMap<String, DeviceMacros>,
    /// The latest is last.
    parsed: VecDeque<(Code, Program)>,
}

/// A unit like this one, with a source that has been preprocessed.
pub fn with_source(code: &Code, source: String) -> Code {
    Code {
        content: source.into(),
        options: BuildOptions::new(option_words(&code.options)).for_driver,
        includes: Vec::new(),
        language: Language::Source,
        constants: Vec::new(),
        original_digest: String::new(),
    }
}

fn ask_driver(context: &Context, code: &Code, question: &Question) -> Result<Vec<u8>> {
    let program = build(context, &(vec![with_source(code, question.source.clone())], None))?;
    let (kernel, mut answer) = (program.kernel(Question::KERNEL)?, vec![0; question.answer_size]);
    let buffer = context.buffer_of(&answer)?;
    kernel.set_object(0, &buffer)?;
    context.run(&kernel, &Launch { global_size: vec![1], ..Launch::default() })?;
    context.read_buffer(&buffer, 0, &mut answer)?;
    Ok(answer)
}

impl Sources {
    /// Gives its index among those that are parsed.
    fn parse(&mut self, context: &Context, code: &Code) -> Result<usize> {
        if let Some(index) = self.parsed.iter().position(|(known, _)| known == code) {
            return Ok(index);
        }
        begin("reading the source");
        let clang = match &self.clang {
            Some(clang) => clang,
            None => self.clang.insert(Clang::find()?),
        };
        let options = BuildOptions::new(option_words(&code.options));
        let macros = self.macros.entry(options.for_driver.clone()).or_default();
        if let Some(question) = macros.question(code.texts(), &options) {
            let answer = ask_driver(context, code, &question);
            macros.learn(question, &answer.context("the driver does not tell its macros")?);
        }
        let program = Program::parse(clang, &code.content, &options, macros)?;
        if self.parsed.len() == MOST_PARSED {
            self.parsed.pop_front();
        }
        self.parsed.push_back((code.clone(), program));
        Ok(self.parsed.len() - 1)
    }

    /// The unit that defines this kernel, with its index in the recipe.
    pub fn find(
        &mut self,
        context: &Context,
        (units, _): &Recipe,
        kernel: &str,
    ) -> Result<(usize, &Program)> {
        for (unit, code) in units.iter().enumerate() {
            if code.language == Language::Source {
                let index = self.parse(context, code)?;
                if self.parsed[index].1.has_kernel(kernel) {
                    return Ok((unit, &self.parsed[index].1));
                }
            }
        }
        match units.iter().map(|code| code.language).find(|it| *it != Language::Source) {
            Some(Language::Il) => bail!("the program gave it as SPIR-V"),
            Some(_) => bail!("the program loaded it as a binary; turn off its cache of builds"),
            None => bail!("clang finds no such kernel in the source"),
        }
    }

    pub fn inspect(
        &mut self,
        context: &Context,
        recipe: &Recipe,
        kernel: &str,
    ) -> Result<Inspection> {
        let (_, program) = self.find(context, recipe, kernel)?;
        let checks = match program.instrument(kernel, Variant::default()) {
            Ok(checked) => Ok((checked.traits, checked.objects)),
            Err(error) => Err(format!("{error:#}")),
        };
        Ok(Inspection { parameters: program.parameters(kernel)?, checks })
    }
}
