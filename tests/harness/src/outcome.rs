//! How a process ended, and what it printed.

pub struct Outcome {
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub hangs: bool,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Self { code: output.status.code(), signal: None, hangs: false, stdout, stderr }
    }
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> Self {
        let how = match self.signal {
            _ if self.hangs => "hangs".into(),
            Some(signal) => format!("ends with signal {signal}"),
            None => format!("exits with {:?}", self.code),
        };
        assert!(self.code == Some(0), "the process {how}\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// The words of standard output, for where their order is not the point.
    pub fn sorted(&self) -> String {
        let mut words = Vec::from_iter(self.stdout.split_whitespace());
        words.sort();
        words.join(" ")
    }

    /// Standard output, with `; ` between its lines.
    pub fn lines(&self) -> String {
        Vec::from_iter(self.stdout.lines()).join("; ")
    }
}
