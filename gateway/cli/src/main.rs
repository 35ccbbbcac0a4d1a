//! The `postern` command.

mod journal;
mod serve;

use std::io::BufRead;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use postern_node::{Config, hash_password};
use postern_protocol::{Code, Result};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs the broker until it is sent SIGTERM or Ctrl-C
    Serve(serve::Arguments),
    /// Checks a configuration file
    Check { file: PathBuf },
    /// Reads a password from standard input, and prints its hash for a <user>
    HashPassword,
    /// Checks or repairs the data folder of a stopped broker
    #[command(subcommand)]
    Journal(journal::Command),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    let outcome = match arguments.command {
        Command::Serve(arguments) => serve::run(arguments),
        Command::Check { file } => Config::load(&file).map(|_| println!("{} is valid", file.display())),
        Command::HashPassword => {
            read_line().and_then(|password| hash_password(&password)).map(|hash| println!("{hash}"))
        }
        Command::Journal(command) => journal::run(command),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("postern: {error}");
            ExitCode::FAILURE
        }
    }
}

fn read_line() -> Result<String> {
    let line = std::io::stdin().lock().lines().next().transpose();
    line.map(Option::unwrap_or_default)
        .map_err(|cause| Code::Configuration.because(format!("cannot read the password: {cause}")))
}
