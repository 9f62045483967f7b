//! One page, which needs nothing else, with a level's findings, a player and the state graph.

use std::hash::Hash;

use foldhash::HashMap;
use itertools::Itertools;
use serde_json::json;

use super::answers::{amount, counts_moves};
use super::findings::Account;
use super::markup::{script_json, xml};
use super::picture::{self, Lettering, Spot, Sprites};
use crate::puzzle::rules::Game;
use crate::study::graph::{Findings, Node, Prospects, Setback, Visit};
use crate::text::diagnostic::{grouped, plural};
use crate::text::sorting::Arranged;

/// What a browser still draws smoothly. A larger graph is shown only in part.
const MOST_STATES: usize = 30_000;
const MOST_EDGES: usize = 250_000;
const MOST_CELLS: usize = 3_000_000;

/// The states that the page shows, with their boards and moves. `page.js` describes the data.
pub struct Atlas {
    shown: usize,
    definitions: String,
    /// As JSON.
    data: String,
}

/// Gives each different value the next number.
struct Numbering<T>(HashMap<T, usize>);

impl<T: Eq + Hash> Numbering<T> {
    fn number(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    fn into_values(self) -> impl Iterator<Item = T> {
        self.0.into_iter().arranged_by_key(|entry| entry.1).map(|entry| entry.0)
    }
}

#[derive(serde::Serialize)]
struct ShownState(Vec<usize>, usize, Option<(u64, usize)>, Vec<(Option<usize>, usize, u8)>);

/// The states stay out of the tree of values, where each number would take ten times the room.
#[derive(serde::Serialize)]
struct Data {
    #[serde(flatten)]
    rest: serde_json::Value,
    states: Vec<ShownState>,
}

impl ShownState {
    /// About what it takes here, as JSON and in the page, with its texts.
    fn bytes(&self) -> usize {
        512 + self.0.len() * 32 + self.3.len() * 96
    }
}

/// What a move does for the player; `page.js` names them in this order.
enum Merit {
    Best,
    Other,
    Losing,
}

impl Atlas {
    pub fn new(prospects: &Prospects, findings: &Findings) -> Result<Atlas, Setback> {
        let (graph, game) = (prospects.graph, prospects.graph.game);
        let by_edges = (MOST_EDGES as u64 * graph.states() as u64 / graph.edges().max(1) as u64) as usize;
        let most = MOST_STATES.min(by_edges).min(MOST_CELLS / game.layout().cells().max(1)).max(1);
        let solvable = findings.solvable.as_ref();
        let loss = solvable.and_then(|solvable| solvable.earliest_loss.as_ref()).map(|loss| &loss.path[..]);
        let hardest = solvable.map(|solvable| &solvable.hardest.path[..]);
        let paths = [solvable.map(|solvable| &solvable.path[..]), loss, hardest].into_iter().flatten().collect_vec();

        let mut sprites = Sprites::new(game, Lettering::LabelsOnly);
        let (mut spots, mut texts) = (Numbering::<Spot>(HashMap::default()), Numbering::<String>(HashMap::default()));
        let (mut states, mut turns) = (Vec::new(), HashMap::<Node, usize>::default());
        let (mut memory, mut bytes) = (graph.budget.resources.reservation(), 0);
        // Whatever state is shown, so is an optimal way from it to a goal.
        let onward = |node| prospects.best_successors(node).collect();
        graph.tour(&paths, most, onward, |Visit { node, board, exits }| {
            let best = prospects.best_successors(node).collect_vec();
            let exits = exits.iter().map(|exit| {
                let merit = match exit.node {
                    next if best.contains(&next) => Merit::Best,
                    next if prospects.is_dead(next) && !prospects.is_dead(node) => Merit::Losing,
                    _ => Merit::Other,
                };
                let cost = if counts_moves(game) { String::new() } else { format!(" (cost {})", exit.cost) };
                (exit.turn, texts.number(game.text(&exit.play) + &cost), merit as u8)
            });
            let exits = exits.collect();
            let price = prospects.price(node).map(|price| (price.moves, texts.number(amount(game, price.cost))));
            let own = sprites.spots(board).iter().map(|&spot| spots.number(spot)).collect();
            turns.insert(node, states.len());
            let shown = ShownState(own, graph.depth(node), price, exits);
            bytes += shown.bytes();
            states.push(shown);
            Ok(memory.cover(bytes)?)
        })?;

        let counts = states.iter().flat_map(|state| state.0.iter().copied()).counts();
        let is_fixed = |spot: &usize| counts[spot] == turns.len();
        states.iter_mut().for_each(|state| state.0.retain(|spot| !is_fixed(spot)));
        let end = |path: Option<&[Node]>| turns.get(path?.last()?);
        let bottlenecks =
            solvable.iter().flat_map(|own| own.bottlenecks.iter().filter_map(|&nth| turns.get(&own.path[nth])));
        let rest = json!({
            "size": sprites.size(),
            "spots": spots.into_values().map(|spot| [spot.sprite, spot.x, spot.y, spot.layer as usize]).collect_vec(),
            "fixed": (0..counts.len()).filter(is_fixed).collect_vec(),
            "texts": texts.into_values().collect_vec(),
            "hasGoal": game.puzzle.has_goal(),
            "hardest": end(hardest),
            "loss": end(loss),
            "bottlenecks": bottlenecks.collect_vec(),
        });
        Ok(Atlas { shown: turns.len(), definitions: sprites.definitions(), data: script_json(&Data { rest, states }) })
    }

    pub fn page(&self, level: &crate::language::spec::Level, account: &Account) -> String {
        let remarks = account
            .remarks()
            .into_iter()
            .map(|remark| format!("<dt>{:?}</dt><dd>{}</dd>\n", remark.topic, xml(&remark.text)));
        let hardest_level = account.hardest_level.as_ref().map_or(String::new(), |level| {
            format!("<details><summary>The hardest state as a level</summary><pre>{}</pre></details>", xml(level))
        });
        format!(
            include_str!("page.html"),
            title = xml(&picture::title(account.game, level)),
            style = include_str!("page.css"),
            goal = goal(account.game),
            target = picture::target(account.game).map_or(String::new(), |target| format!(
                "<figure class=\"target\">{target}<figcaption>Target</figcaption></figure>"
            )),
            key = key(account.game),
            figures = figures(account),
            notice = self.notice(account),
            remarks = remarks.collect::<String>(),
            hardest_level = hardest_level,
            histogram = histogram(account),
            deepest = grouped(account.census.layers.len().saturating_sub(1)),
            definitions = self.definitions,
            data = self.data,
            scripts =
                [include_str!("layout.js"), include_str!("board.js"), include_str!("map.js"), include_str!("page.js")]
                    .concat(),
        )
    }

    fn notice(&self, account: &Account) -> String {
        if self.shown as u64 == account.census.states {
            return String::new();
        }
        let centre = match account.findings.solvable {
            Some(_) => "the solution and the other marked states",
            None => "the start",
        };
        format!(
            "<p class=\"notice\">Condensed: of {}, this shows the {} nearest to {centre}. The findings cover them all.</p>",
            plural(account.census.states, "state"),
            grouped(self.shown)
        )
    }
}

fn goal(game: Game) -> String {
    if !game.puzzle.has_goal() {
        return String::new();
    }
    let mark = if game.destinations().is_empty() { "" } else { ", marked by the dashed line" };
    format!("<p class=\"goal-text\">Goal: <code>{}</code>{mark}</p>", xml(&picture::goal(game.puzzle)))
}

/// What the things on the board are called.
fn key(game: Game) -> String {
    let entries = picture::legend(game).into_iter();
    entries.map(|entry| format!("<li>{}{}</li>", entry.pictures.concat(), xml(&entry.name))).collect()
}

/// The numbers beside the title.
fn figures(account: &Account) -> String {
    const MOST_DIGITS: usize = 12;
    let (findings, game) = (account.findings, account.game);
    let mut figures = vec![("states", grouped(account.census.states)), ("edges", grouped(findings.edges))];
    if let Some(solvable) = &findings.solvable {
        let digits = solvable.solutions.to_string();
        let solutions = match digits.len() {
            ..=MOST_DIGITS => grouped(digits),
            length => format!("{}.{} × 10<sup>{}</sup>", &digits[..1], &digits[1..3], length - 1),
        };
        figures.extend([
            (if counts_moves(game) { "fewest moves" } else { "least cost" }, grouped(solvable.price.cost)),
            (if solutions == "1" { "optimal solution" } else { "optimal solutions" }, solutions),
        ]);
    }
    if !game.puzzle.has_goal() {
        figures.push(("components", grouped(findings.components)));
    } else {
        figures.push(("dead states", grouped(findings.dead())));
    }
    figures.into_iter().map(|(name, value)| format!("<li><b>{value}</b> {name}</li>")).collect()
}

fn histogram(account: &Account) -> String {
    let bars = account.bars(120);
    let most = bars.iter().map(|bar| bar.states).max().unwrap_or(1) as f64;
    let bars = bars.iter().map(|bar| {
        format!(
            "<div title=\"{} at {}\" style=\"height:{:.1}%\"><div style=\"height:{:.1}%\"></div></div>",
            plural(bar.states, "state"),
            bar.moves,
            bar.states as f64 * 100.0 / most,
            bar.dead as f64 * 100.0 / bar.states as f64
        )
    });
    bars.collect()
}
