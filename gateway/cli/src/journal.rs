//! `postern journal`.

use std::path::{Path, PathBuf};

use postern_journal::{Error, Files, Report, salvage, verify};
use postern_protocol::{Code, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Reads everything, and lists any damage. Changes nothing
    Verify {
        /// A data folder, or one space's folder within it
        dir: PathBuf,
    },
    /// Sets damaged files aside, and keeps every record that can still be read
    Salvage {
        /// A data folder, or one space's folder within it
        dir: PathBuf,
    },
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Verify { dir } => each_journal(&dir, |files| verify(files), Report::is_sound),
        Command::Salvage { dir } => each_journal(&dir, |files| salvage(files), |report| report.failure.is_none()),
    }
}

fn each_journal(dir: &Path, work: impl Fn(&Files) -> Report, is_good: impl Fn(&Report) -> bool) -> Result<()> {
    let listed =
        dir.read_dir().map_err(|cause| Code::Storage.because(format!("cannot read {}: {cause}", dir.display())))?;
    let mut folders: Vec<_> = listed.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.push(dir.to_owned());
    folders.sort();
    let (mut found, mut bad) = (0, 0);
    for folder in folders {
        let report = match Files::open_existing(&folder) {
            Err(Error::NoJournal { .. }) => continue,
            opened => work(&opened.map_err(|error| Code::Storage.because(error.to_string()))?),
        };
        println!("{}: {report}", folder.display());
        (found, bad) = (found + 1, bad + usize::from(!is_good(&report)));
    }
    match (found, bad) {
        (0, _) => Err(Code::Storage.because(format!("there is no journal in {}", dir.display()))),
        (_, 0) => Ok(()),
        _ => Err(Code::Storage.because(format!("{bad} of {found} journals are damaged"))),
    }
}
