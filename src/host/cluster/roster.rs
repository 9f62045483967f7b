//! The file that lists the hosts.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use crate::text::diagnostic::{Code, Diagnostic, plural, quote, reason};
use crate::text::source::{Source, Span};

#[derive(Clone)]
pub struct Roster {
    pub addresses: Vec<SocketAddr>,
    /// Where each is written.
    pub spans: Vec<Span>,
    /// This host's number, from 0.
    pub own: usize,
}

impl Roster {
    /// One `address:port` a line; blank lines and what follows a `#` do not count. `number` is from 1.
    pub fn read(source: &Arc<Source>, number: usize) -> Result<Roster, Diagnostic> {
        let (mut addresses, mut spans) = (Vec::new(), Vec::<Span>::new());
        let lines = source.lines().filter_map(|line| line.split('#').next()).map(|line| line.trim());
        for line in lines.filter(|line| !line.is_blank()) {
            let span = source.span(line.range());
            let mistake = |why: &str| {
                Diagnostic::new(Code::Usage, format!("{} is not the address of a host", quote(line.text)))
                    .at(&span, why)
            };
            let found = line.text.to_socket_addrs().map_err(|error| {
                mistake(&reason(&error)).help("write one `address:port` a line, such as `10.0.0.7:2101`")
            })?;
            // A name may have several addresses, and all hosts must take the same.
            let address = found.min_by_key(|address| (address.ip().is_loopback(), *address));
            let address = address.filter(|address| !address.ip().is_unspecified() && address.port() != 0);
            let address = address.ok_or_else(|| mistake("the others could not reach this"))?;
            if let Some(first) = addresses.iter().position(|&known| known == address) {
                return Err(Diagnostic::new(Code::Usage, "two hosts have the same address")
                    .at(&span, "this one")
                    .at(&spans[first], "and this one")
                    .help("give each a port of its own"));
            }
            addresses.push(address);
            spans.push(span);
        }
        if !(1..=addresses.len()).contains(&number) {
            let help = format!("`{}` lists {}, numbered from 1", source.name, plural(addresses.len(), "host"));
            return Err(Diagnostic::new(Code::Usage, format!("there is no host {number}")).help(help));
        }
        Ok(Roster { addresses, spans, own: number - 1 })
    }

    /// That of this host's line. But many systems give their own name a loopback address, such as 127.0.1.1, where other
    /// machines know it by another. Which is not known here, so then it is every address.
    pub(super) fn listening_address(&self) -> SocketAddr {
        let (own, written) = (self.addresses[self.own], self.spans[self.own].text());
        let is_meant = written.parse::<SocketAddr>().is_ok() || written.starts_with("localhost:");
        match self.addresses.iter().find(|other| !other.ip().is_loopback()) {
            Some(SocketAddr::V4(_)) if own.ip().is_loopback() && !is_meant => {
                (Ipv4Addr::UNSPECIFIED, own.port()).into()
            }
            Some(SocketAddr::V6(_)) if own.ip().is_loopback() && !is_meant => {
                (Ipv6Addr::UNSPECIFIED, own.port()).into()
            }
            _ => own,
        }
    }

    /// For hosts that have no secret.
    pub(super) fn require_loopback(&self) -> Result<(), Diagnostic> {
        let Some(far) = self.addresses.iter().position(|address| !address.ip().is_loopback()) else { return Ok(()) };
        Err(Diagnostic::new(Code::Usage, "hosts that are not all on loopback need a shared secret")
            .at(&self.spans[far], "others can reach this address")
            .help("give every host the same `PUZ_SECRET` in its environment, or `--secret-file FILE`"))
    }

    /// Such as `host 2 (10.0.0.7:2101)`.
    pub fn name(&self, host: usize) -> String {
        format!("host {} ({})", host + 1, self.spans[host].text())
    }
}

/// These only read text, and open no socket.
#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, number: usize) -> Result<Roster, String> {
        Roster::read(&Source::new("hosts.txt", text), number).map_err(|mistake| mistake.message.clone())
    }

    #[test]
    fn a_file_is_read_as_people_write_it() {
        let roster = read("# the lab\r\n 127.0.0.1:2101 # first\r\n\r\n[::1]:2101\r\n", 2).unwrap();
        assert_eq!(roster.name(roster.own), "host 2 ([::1]:2101)");
        assert!(roster.require_loopback().is_ok());
        assert!(read("127.0.0.1:2101\n192.0.2.1:2101", 1).unwrap().require_loopback().is_err());
    }

    #[test]
    fn a_name_that_is_loopback_only_here_is_listened_for_everywhere() {
        let listening = |written: &str, other: &str| {
            let mut roster = read(&format!("127.0.1.1:2101\n{other}"), 1).unwrap();
            roster.spans[0] = Source::new("", written).span(0..written.len());
            roster.listening_address().to_string()
        };
        assert_eq!(listening("mine:2101", "192.0.2.1:2101"), "0.0.0.0:2101");
        assert_eq!(listening("mine:2101", "127.0.0.1:2102"), "127.0.1.1:2101");
        assert_eq!(listening("localhost:2101", "192.0.2.1:2101"), "127.0.1.1:2101");
        assert_eq!(listening("127.0.1.1:2101", "192.0.2.1:2101"), "127.0.1.1:2101");
    }

    #[test]
    fn mistakes_are_named() {
        for (text, number, wanted) in [
            ("127.0.0.1", 1, "is not the address"),
            ("0.0.0.0:2101", 1, "is not the address"),
            ("127.0.0.1:2101\n127.0.0.1:2101", 1, "the same address"),
            ("127.0.0.1:2101", 2, "there is no host 2"),
        ] {
            assert!(read(text, number).err().unwrap().contains(wanted), "{text}");
        }
    }
}
