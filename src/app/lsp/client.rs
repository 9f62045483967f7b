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
}

impl Abilities {
    /// Each is read alone, so that an odd value among the hundreds of others spoils nothing.
    pub fn declared(capabilities: &Value) -> Abilities {
        let document = &capabilities["textDocument"];
        let formats = document["hover"]["contentFormat"].as_array();
        Abilities {
            markdown: formats.and_then(|formats| formats.first()).is_some_and(|preferred| preferred == "markdown"),
            related_information: document["publishDiagnostics"]["relatedInformation"] == true,
            code_actions: document["codeAction"]["codeActionLiteralSupport"].is_object(),
            preferred_actions: document["codeAction"]["isPreferredSupport"] == true,
            refresh: capabilities["workspace"]["inlayHint"]["refreshSupport"] == true,
        }
    }
}

/// False where the system does not tell.
pub fn has_ended(process: u32) -> bool {
    let (Ok(mut system), id) = (System::new(), Pid::from_u32(process)) else { return false };
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, ProcessRefreshKind::nothing());
    system.process(id).is_none_or(|process| process.status() == ProcessStatus::Zombie)
}
