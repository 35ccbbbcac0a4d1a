//! Running a test on a small file system of its own.
//!
//! The test runs again in a child process with its own mount namespace, so the mount ends with that process however it
//! ends, and nothing else ever sees it.

use std::io::Write;
use std::path::Path;
use std::process::Command;

const MOUNT_POINT: &str = "POSTERN_TEST_DISK";

/// With a size in MiB.
#[derive(Clone, Copy, Debug)]
pub enum Disk {
    Tmpfs(u32),
    Ext4(u32),
}

impl Disk {
    /// Mounts it on `$POSTERN_TEST_DISK`.
    fn script(self) -> String {
        let point = format!("\"${MOUNT_POINT}\"");
        match self {
            Self::Tmpfs(mib) => format!("mount -t tmpfs -o size={mib}m postern {point}"),
            Self::Ext4(mib) => format!(
                "truncate -s {mib}M {point}.image && mkfs.ext4 -q -F -b 4096 {point}.image && \
                 mount -o loop {point}.image {point}"
            ),
        }
    }

    pub fn run(self, test: impl FnOnce(&Path)) {
        if let Some(point) = std::env::var_os(MOUNT_POINT) {
            return test(point.as_ref());
        }
        let name = std::thread::current().name().unwrap().to_owned();
        let unshared = |flags: &str, program: &[&str]| {
            let scratch = tempfile::tempdir().unwrap();
            let point = scratch.path().join("disk");
            std::fs::create_dir(&point).unwrap();
            let script = format!("{} && exec \"$@\"", self.script());
            Command::new("unshare")
                .args([flags, "sh", "-c", &script, "sh"])
                .args(program)
                .env(MOUNT_POINT, point)
                .output()
        };
        let works = |flags: &&str| unshared(flags, &["true"]).is_ok_and(|output| output.status.success());
        let Some(flags) = ["-m", "-Urm"].into_iter().find(works) else {
            // A loop device needs privileges that no user namespace gives.
            let is_required = matches!(self, Self::Tmpfs(_)) && std::env::var("CI").is_ok_and(|ci| ci == "true");
            assert!(!is_required, "{self:?} cannot be mounted, even with unshare");
            // Not `eprintln`, whose output is hidden when a test passes.
            let note = format!("SKIPPED: {name}, because {self:?} cannot be mounted here\n");
            return std::io::stderr().write_all(note.as_bytes()).unwrap();
        };
        let program = std::env::current_exe().unwrap();
        let output = unshared(flags, &[program.to_str().unwrap(), "--exact", &name]).unwrap();
        let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
    }
}
