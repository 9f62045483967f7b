//! The options that take a search beyond one machine's memory.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use clap::Args;
use itertools::Itertools;

use super::console::Console;
use super::load::Loaded;
use super::options::{self, Inputs};
use crate::engine::solve::level_fingerprint;
use crate::host::cluster::{Cluster, Meeting, Roster};
use crate::host::{Disk, Files, Fingerprint, Peers, Resources, Site, Stop, WorkFolder, fingerprint};
use crate::language::spec::Spec;
use crate::render;
use crate::text::diagnostic::{Code, Diagnostic, listing, plural};
use crate::text::sorting::Arranged;
use crate::text::source::Source;

const SECRET_VARIABLE: &str = "PUZ_SECRET";

#[derive(Args)]
#[command(next_help_heading = "Beyond memory")]
pub struct SiteOptions {
    /// Keep on disk what does not fit in --max-memory; the same command goes on from where it was stopped
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,

    /// Share the search among the hosts of a file of address:port lines; host 1 prints the results
    #[arg(long, value_name = "FILE", requires = "host")]
    hosts: Option<PathBuf>,

    /// Which line of that file this process is, from 1
    #[arg(long, value_name = "N", requires = "hosts")]
    host: Option<usize>,

    /// The secret that all hosts share, needed off loopback [default: the variable PUZ_SECRET]
    #[arg(long, value_name = "FILE", requires = "hosts")]
    secret_file: Option<PathBuf>,

    /// How long to wait for the other hosts to start [default: 10s]
    #[arg(long, value_name = "TIME", requires = "hosts", value_parser = options::duration)]
    host_wait: Option<Duration>,
}

impl SiteOptions {
    /// Gives the searches their folder, and meets the other hosts. `command` is what all of those must be doing.
    pub fn attach(
        &self,
        resources: &Resources,
        inputs: &Inputs,
        loaded: &Loaded,
        command: &str,
        console: &mut Console,
    ) -> Result<(), Diagnostic> {
        if self.work_dir.is_none() && self.hosts.is_none() {
            return Ok(());
        }
        let rules = rules_fingerprint(&loaded.spec, inputs.choice.goal.as_deref());
        let mut parts = vec![command.as_bytes(), &rules];
        parts.extend(inputs.choice.without.iter().arranged().dedup().map(String::as_bytes));
        let task = fingerprint(&parts);
        let setups = loaded.levels.iter().filter_map(|level| level.setup.as_ref());
        let levels: Vec<Fingerprint> = setups.map(level_fingerprint).collect();
        let mut peers = None::<Box<dyn Peers>>;
        if let Some((path, number)) = self.hosts.as_ref().zip(self.host) {
            peers = Some(Box::new(Cluster::join(Meeting {
                roster: Roster::read(&Disk.open(path)?, number)?,
                secret: self.secret()?,
                search: fingerprint(&[
                    env!("PUZ_SOURCE").as_bytes(),
                    &task,
                    levels.as_flattened(),
                    &[self.work_dir.is_some().into()],
                ]),
                wait: self.host_wait.unwrap_or(Duration::from_secs(10)),
                timeout: resources.limits.timeout,
                interrupt: Arc::clone(&resources.interrupt),
            })?));
        }
        let site = resources.site.get_or_init(|| Site::new(task, self.work_dir.clone(), peers));
        mention(&WorkFolder::others(site, &levels), console);
        Ok(())
    }

    /// For standard error, after a search that a limit has ended.
    pub fn advice(&self, stop: Option<Stop>, resources: &Resources) -> String {
        let has_layers = resources.site.get().is_some_and(|site| site.disk_bytes.load(Relaxed) > 0);
        match (stop, &self.work_dir) {
            (Some(Stop::Memory), None) => {
                "With `--work-dir DIR`, what does not fit in memory goes to disk.\n".to_owned()
            }
            (Some(Stop::Time | Stop::States | Stop::Interrupted), Some(folder)) if has_layers => {
                format!("The same command goes on from the layers in `{}`.\n", folder.display())
            }
            _ => String::new(),
        }
    }

    fn secret(&self) -> Result<Option<Vec<u8>>, Diagnostic> {
        let Some(path) = &self.secret_file else {
            let variable = std::env::var_os(SECRET_VARIABLE).unwrap_or_default();
            return Ok(Some(variable.as_encoded_bytes().trim_ascii().to_vec()).filter(|secret| !secret.is_empty()));
        };
        let bytes =
            std::fs::read(path).map_err(|error| crate::text::reading::unreadable(&path.to_string_lossy(), &error))?;
        if bytes.trim_ascii().is_empty() {
            return Err(Diagnostic::new(Code::Usage, format!("`{}` holds no secret", path.display()))
                .help("put a long random text in it, the same on every host"));
        }
        Ok(Some(bytes.trim_ascii().to_vec()))
    }
}

/// Tells of the folders that other searches have left, which only their owner can know to be of no more use.
fn mention(others: &[(PathBuf, u64)], console: &mut Console) {
    const NAMED: usize = 3;
    if others.is_empty() {
        return;
    }

    let mut names: Vec<String> = others.iter().take(NAMED).map(|(path, _)| format!("`{}`", path.display())).collect();
    if others.len() > NAMED {
        names.push(format!("{} more", others.len() - NAMED));
    }
    console.say(&format!(
        "The work of another search, or of this one before an edit, takes {} in {}: {}.\n\
         Delete what no command will go on from.\n",
        render::bytes(others.iter().map(|(_, bytes)| bytes).sum()),
        plural(others.len(), "folder"),
        listing(&names, "and"),
    ));
}

/// The end of the progress line.
pub fn progress(site: &Site) -> String {
    let mut words = String::new();
    if let layer @ 1.. = site.layer.load(Relaxed) {
        words += &format!(" · layer {layer}");
    }
    if site.folder.is_some() {
        words += &format!(" · {} on disk", render::bytes(site.disk_bytes.load(Relaxed)));
    }
    if site.hosts() > 1 {
        words += &format!(" · host {} of {}", site.own() + 1, site.hosts());
    }
    words
}

/// Of the spec's text, and that of every file that it uses.
fn rules_fingerprint(spec: &Spec, goal: Option<&str>) -> Fingerprint {
    struct Recorder(RefCell<Vec<Arc<Source>>>);

    impl Files for Recorder {
        fn open(&self, path: &Path) -> Result<Arc<Source>, Diagnostic> {
            Disk.open(path).inspect(|source| self.0.borrow_mut().push(Arc::clone(source)))
        }
    }

    let recorder = Recorder(RefCell::new(vec![Arc::clone(&spec.source)]));
    Spec::load_with(&spec.source, None, &recorder);
    let sources = recorder.0.into_inner();
    let texts = sources.iter().map(|source| &source.text[..]).chain([goal.unwrap_or_default()]);
    fingerprint(&texts.map(str::as_bytes).collect::<Vec<_>>())
}
