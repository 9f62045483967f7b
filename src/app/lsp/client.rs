//! The editor at the other end: what it says that it understands, and whether it still runs.

use serde_json::Value;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub markdown: bool,
    pub related_information: bool,
    pub code_actions: bool,
    pub preferred_actions: bool,
    /// It can be told to ask for inlay hints again. Otherwise its request waits for the searches.
    pub refresh: bool,
    /// It can be asked to tell of changes to files; and of files in any folder, not only in its workspace.
    pub watching: bool,
    pub watching_anywhere: bool,
}

impl Abilities {
    /// Each is read alone, so that an odd value among the hundreds of others spoils nothing.
    pub fn declared(capabilities: &Value) -> Abilities {
        let document = &capabilities["textDocument"];
        let watched = &capabilities["workspace"]["didChangeWatchedFiles"];
        let formats = document["hover"]["contentFormat"].as_array();
        Abilities {
            markdown: formats.and_then(|formats| formats.first()).is_some_and(|preferred| preferred == "markdown"),
            related_information: document["publishDiagnostics"]["relatedInformation"] == true,
            code_actions: document["codeAction"]["codeActionLiteralSupport"].is_object(),
            preferred_actions: document["codeAction"]["isPreferredSupport"] == true,
            refresh: capabilities["workspace"]["inlayHint"]["refreshSupport"] == true,
            watching: watched["dynamicRegistration"] == true,
            watching_anywhere: watched["relativePatternSupport"] == true,
        }
    }
}

/// A process that the server can see. That of an editor outside its container is none, and so cannot be seen to end.
pub fn visible(process: Option<u32>) -> Option<u32> {
    process.filter(|&process| !has_ended(process))
}

/// False where the system does not tell.
pub fn has_ended(process: u32) -> bool {
    let (Ok(mut system), id) = (System::new(), Pid::from_u32(process)) else { return false };
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, ProcessRefreshKind::nothing());
    system.process(id).is_none_or(|process| process.status() == ProcessStatus::Zombie)
}
