//! The state graph for other tools, with boards as labels.

use std::fmt::Write;

use super::markup::{dot, xml};
use crate::study::graph::{Prospects, START, Setback, Visit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Dot,
    GraphMl,
}

const GRAPHML_KEYS: [(&str, &str, &str); 9] = [
    ("title", "graph", "string"),
    ("label", "node", "string"),
    ("start", "node", "boolean"),
    ("goal", "node", "boolean"),
    ("dead", "node", "boolean"),
    ("depth", "node", "long"),
    ("cost_to_goal", "node", "long"),
    ("move", "edge", "string"),
    ("cost", "edge", "long"),
];

impl Notation {
    /// Hands over the document piece by piece, since it can be far larger than the graph.
    pub fn export(
        self,
        prospects: &Prospects,
        title: &str,
        mut emit: impl FnMut(&str) -> Result<(), Setback>,
    ) -> Result<(), Setback> {
        emit(&self.opening(title))?;
        prospects.graph.tour(
            &[],
            usize::MAX,
            |_| Vec::new(),
            |visit| match self {
                Notation::Dot => emit(&dot_state(prospects, &visit)),
                Notation::GraphMl => emit(&graphml_state(prospects, &visit)),
            },
        )?;
        emit(if self == Notation::Dot { "}\n" } else { "</graph>\n</graphml>\n" })
    }

    fn opening(self, title: &str) -> String {
        if self == Notation::Dot {
            return format!(
                "digraph states {{\n  label=\"{}\"; labelloc=t; rankdir=LR;\n  \
                 node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=monospace];\n  \
                 edge [fontsize=10, color=gray40];\n",
                dot(title)
            );
        }
        let keys = GRAPHML_KEYS.map(|(name, owner, kind)| {
            format!("<key id=\"{name}\" for=\"{owner}\" attr.name=\"{name}\" attr.type=\"{kind}\"/>\n")
        });
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n\
             {}<graph edgedefault=\"directed\">\n{}\n",
            keys.concat(),
            datum("title", xml(title))
        )
    }
}

fn label(prospects: &Prospects, visit: &Visit) -> String {
    let game = prospects.graph.game;
    game.puzzle.draw_state(game.layout(), visit.board).join("\n")
}

fn dot_state(prospects: &Prospects, visit: &Visit) -> String {
    let (game, node) = (prospects.graph.game, visit.node);
    let fill = match node {
        _ if prospects.graph.is_goal(node) => ", fillcolor=\"#9fe0c9\", peripheries=2",
        _ if prospects.is_dead(node) => ", fillcolor=\"#f6d3b8\"",
        _ => "",
    };
    let pen = if node == START { ", penwidth=3" } else { "" };
    let mut text = format!("  s{node} [label=\"{}\\l\"{fill}{pen}];\n", dot(&label(prospects, visit)));
    for exit in &visit.exits {
        let _ = writeln!(
            text,
            "  s{node} -> s{} [label=\"{}\", cost={}];",
            exit.node,
            dot(&game.text(&exit.play)),
            exit.cost
        );
    }
    text
}

fn datum(key: &str, value: impl std::fmt::Display) -> String {
    format!("<data key=\"{key}\">{value}</data>")
}

fn graphml_state(prospects: &Prospects, visit: &Visit) -> String {
    let (graph, node) = (prospects.graph, visit.node);
    let data = [
        datum("label", xml(&label(prospects, visit))),
        datum("start", node == START),
        datum("goal", graph.is_goal(node)),
        datum("dead", prospects.is_dead(node)),
        datum("depth", graph.depth(node)),
        prospects.price(node).map_or(String::new(), |price| datum("cost_to_goal", price.cost)),
    ];
    let mut text = format!("<node id=\"s{node}\">{}</node>\n", data.concat());
    for exit in &visit.exits {
        let data = datum("move", xml(&graph.game.text(&exit.play))) + &datum("cost", exit.cost);
        let _ = writeln!(text, "<edge source=\"s{node}\" target=\"s{}\">{data}</edge>", exit.node);
    }
    text
}
