//! Gives the build a fingerprint of its source. Hosts compare it, since many builds have the same version.

use std::io;
use std::path::{Path, PathBuf};

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for folder in ["grammar", "specs", "src"] {
        collect(Path::new(folder), &mut files)?;
    }
    files.sort();

    let mut hash = hmac_sha256::Hash::new();
    for path in files {
        println!("cargo::rerun-if-changed={}", path.display());
        std::fs::read_to_string(path)?.lines().for_each(|line| hash.update(line));
    }
    let digits: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    println!("cargo::rustc-env=PUZ_SOURCE={digits}");
    Ok(())
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("node_modules") {
            collect(&path, files)?;
        } else if path.extension().is_some_and(|own| own == "rs" || own == "pest" || own == "puz") {
            files.push(path);
        }
    }
    Ok(())
}
