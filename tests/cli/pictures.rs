//! The SVG pictures, the exported graphs and the page.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::Sandbox;

const TITLE: &str = r#"</script><img src=x> "q" & \ {data} <!--"#;

/// Nine states; pushing the box to the end loses. Its title and glyphs are all markup.
const CORRIDOR: &str = r##"puzzle "</script><img src=x> \"q\" & \\ {data} <!--"
piece Player "<"
piece Box "&"
piece Flag "\""
floor Store "'" color "#123456"
glyph "*" = Box on Store
glyph ">" = Player on Store
move walk: slide Player
move push: [Player Box .] -> [. Player Box]
move wave: [Flag Flag] -> [. .]
goal all(Box on Store)
level "a": "<.&'.\""
"##;

fn corridor() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.puz", CORRIDOR);
    sandbox
}

fn written(sandbox: &Sandbox, command: &str, option: &str, more: &[&str]) -> String {
    let name = format!("out.{}", &option[2..]);
    let run = sandbox.puz(&[&[command, "a.puz", option, &name], more].concat());
    assert_eq!(run.status, 0, "{run:#?}");
    sandbox.read(&name)
}

/// The texts of an XML document, whose tags must nest and whose `&`s must all begin an entity.
fn texts(xml: &str) -> Vec<String> {
    let (mut open, mut texts) = (Vec::new(), Vec::new());
    for part in xml.split('<').skip(1) {
        let (tag, text) = part.split_once('>').unwrap();
        match tag.strip_prefix('/') {
            Some(name) => assert_eq!(open.pop(), Some(name)),
            None if tag.ends_with(['/', '?']) => {}
            None => open.extend(tag.split(' ').next()),
        }
        let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
        let known: usize = entities.iter().map(|entity| text.matches(entity.0).count()).sum();
        assert_eq!(text.matches('&').count(), known, "{text}");
        texts.push(entities.iter().fold(text.to_owned(), |text, (entity, plain)| text.replace(entity, plain)));
    }
    assert!(open.is_empty(), "{open:?}");
    texts
}

#[test]
fn titles_and_glyphs_stay_text_in_xml() {
    let sandbox = corridor();
    let (title, board) = (format!("{TITLE}: a"), "<.&'.\"".to_owned());
    assert!([&title, &board].iter().all(|text| texts(&written(&sandbox, "explore", "--graphml", &[])).contains(text)));
    for more in [&[][..], &["--animate"]] {
        let found = texts(&written(&sandbox, "solve", "--svg", more));
        assert!([&title, "<", "&", "\""].iter().all(|text| found.iter().any(|own| own == text)), "{found:?}");
    }
    let page = written(&sandbox, "explore", "--html", &[]);
    assert!(!page.contains("<img") && !page.contains("<!--") && page.matches("</script").count() == 2);
}

#[test]
fn exports_hold_every_state_and_edge() {
    let sandbox = corridor();
    let (dot, graphml) =
        (sandbox.puz(&["explore", "a.puz", "--dot"]).stdout, written(&sandbox, "explore", "--graphml", &[]));
    assert_eq!((dot.matches("\\l\"").count(), dot.matches(" -> ").count()), (9, 14));
    assert_eq!((graphml.matches("<node ").count(), graphml.matches("<edge ").count()), (9, 14));
    assert_eq!(graphml.matches("\"dead\">true").count(), 4);
    assert!(dot.starts_with("digraph") && dot.ends_with("}\n"), "{dot}");
    assert!(dot.contains(r#"label="</script><img src=x> \"q\" &amp; \\ {data} <!--: a""#), "{dot}");
    assert!(dot.contains(r#"s0 [label="<.&amp;'.\"\l""#), "{dot}");
}

#[test]
fn pictures_show_each_move_with_rigid_pieces_whole() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.puz",
        "piece K \"X\" rigid color \"#c03030\"\nmove go: slide K\ngoal K at (1, 3)\nlevel: \"XX..\\nXX..\"\n",
    );
    let strip = written(&sandbox, "solve", "--svg", &[]);
    assert_eq!((strip.matches("href=\"#board\"").count(), strip.matches("href=\"#s0\"").count()), (3, 3));
    assert!(strip.contains("#c03030") && !strip.contains("#s1") && strip.contains("2. go right at 1,2"));
    let animation = written(&sandbox, "solve", "--svg", &["--animate"]);
    assert_eq!(animation.matches("<animateTransform").count(), 1);
    assert!(animation.contains("values=\"6 6;6 6;46 6;46 6;86 6;86 6\""), "{animation}");
}

#[test]
fn a_goal_by_position_is_marked_and_stated() {
    let sandbox = Sandbox::new();
    let mark = |goal: &str| {
        let rules = "piece K \"X\" rigid\nmove go: slide K lengthwise\nlevel: \"XX..\\n....\"";
        sandbox.write("a.puz", format!("{rules}\ngoal {goal}\n"));
        let (picture, page) = (written(&sandbox, "solve", "--svg", &[]), written(&sandbox, "explore", "--html", &[]));
        assert!(picture.contains("href=\"#goal\"") && page.contains(&format!("Goal: <code>{goal}</code>")));
        let marks = picture.split("<g id=\"goal\">").nth(1).unwrap().lines().next().unwrap();
        marks.split(" d=\"").nth(1).map(|path| path.split('"').next().unwrap().to_owned())
    };
    assert_eq!(mark("K at (1, columns - 1)").unwrap(), "M86 6h40M86 46h40M86 6v40M126 6h40M126 46h40M166 6v40");
    assert_eq!(mark("some(right [K edge])").unwrap(), "M126 6h40M126 46h40M126 6v40M166 6v40");
    assert_eq!(mark("not K at (1, 1)"), None);

    let row = format!("X{}", ".".repeat(59));
    sandbox.write(
        "a.puz",
        format!("piece K \"X\"\nmove go: slide K until blocked\ngoal K at (1, 60)\nlevel: \"{row}\"\n"),
    );
    assert!(written(&sandbox, "explore", "--html", &[]).contains("M2286 26a100 100"), "a ring on a large board");
}

#[test]
fn bodies_covered_labels_and_the_colours_of_glyphs_are_drawn() {
    let sandbox = Sandbox::new();
    let picture = |rules: &str, board: &str| {
        sandbox.write("a.puz", format!("{rules}\nmove go: slide P\ngoal some(P)\nlevel: \"{board}\"\n"));
        written(&sandbox, "solve", "--svg", &[])
    };
    let bodies = picture("piece P \"o\"\njoined orthogonal diagonal [P P]", "oo.\\no..\\n.o.");
    let ties = ["M34 19l7 0", "M20 33l0 7", "M32 31l9 9", "M8 31l-9 9"].map(|path| bodies.contains(path));
    assert_eq!(ties, [true, true, true, false], "right, down, and only the diagonal that cuts no corner");
    let covered = picture("piece P \"o\"\nfloor F 1..3\nglyph \"x\" = P on 2", "x");
    assert_eq!(texts(&covered).iter().filter(|text| *text == "2").count(), 2);
    let colored = picture("piece P \"a\" color \"#111111\" \"b\" color \"#222222\" alike", "ab");
    assert!(colored.contains("#111111") && colored.contains("#222222"));
}

#[test]
fn hexagons_links_fields_and_a_beam_are_drawn() {
    let sandbox = Sandbox::new();
    let picture = |spec: &str| {
        sandbox.write("a.puz", format!("piece P \"o\"\n{spec}\n"));
        written(&sandbox, "solve", "--svg", &[])
    };
    let hexagons = picture("grid hex\nmove go: slide P\ngoal P at (2, 2)\nlevel: \"o .\\n .\"");
    assert!(
        hexagons.contains("M46 17.3L46 40.7L26 52.3L6 40.7L6 17.3L26 5.7z") && hexagons.contains("x=\"26\" y=\"44\"")
    );

    let graph = picture(
        "field age 0..9 of P\nmove go fixed: [a:P] [b:.] -> [.] [a{age = 7}] if linked(a, b)\n\
         goal P at (1, 3)\nlevel: \"o..\" links 1-2, 1->3 = 25",
    );
    assert_eq!(graph.matches("class=\"link\"").count(), 2);
    assert!(["25", "age 7"].iter().all(|text| texts(&graph).contains(&(*text).to_owned())), "{graph}");

    sandbox.puz(&["solve", "lasers", "--level", "2", "--svg", "beam.svg"]);
    assert!(sandbox.read("beam.svg").contains("class=\"trail\""));
}

#[test]
fn nothing_is_written_over_an_input_or_without_an_answer() {
    let sandbox = corridor();
    for arguments in [
        ["solve", "a.puz", "--svg", "a.puz"],
        ["explore", "a.puz", "--dot", "./a.puz"],
        ["explore", "a.puz", "--html", "no/page"],
    ] {
        assert_eq!(sandbox.puz(&arguments).status, 2);
    }
    assert_eq!(sandbox.read("a.puz"), CORRIDOR);
    assert_eq!(sandbox.puz(&["solve", "a.puz", "--board", "<'&", "--svg", "out"]).status, 0);
    assert_eq!(sandbox.puz(&["explore", "a.puz", "--max-states", "2", "--dot", "out"]).status, 3);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_large_graph_is_condensed_and_the_page_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("a.puz", "counter n 0..30999\nmove add: set n = n + 1\ngoal n == 3\nlevel:\n");
    assert!(written(&sandbox, "explore", "--html", &[]).contains("Condensed: of 31,000 states, this shows the 30,000"));
}

fn chromium() -> Option<PathBuf> {
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let mut candidates =
        folders.iter().flat_map(|folder| ["chromium", "chromium-browser"].map(|name| folder.join(name)));
    std::env::var_os("CHROMIUM").map(PathBuf::from).or_else(|| candidates.find(|path| path.is_file()))
}

/// Chromium does not start its sandbox as root. A new file belongs to whoever runs the test.
#[cfg(unix)]
fn is_root(sandbox: &Sandbox) -> bool {
    std::os::unix::fs::MetadataExt::uid(&sandbox.path("a.puz").metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Sandbox) -> bool {
    false
}

/// Uses the page by keyboard and mouse, and leaves what it saw as the whole document.
const VISITOR: &str = r##"<script>
const seen = { title: document.querySelector("h1").textContent, images: document.images.length };
const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const status = () => document.getElementById("status").textContent;
seen.steps = ["Home", "ArrowRight", "End", "ArrowLeft", "Home", "1"].map((key) => (press(key), status()));
const dead = states.find((state) => state.kind === "dead");
const box = document.getElementById("map").getBoundingClientRect();
const place = { clientX: box.left + player.map.xOf(dead), clientY: box.top + player.map.yOf(dead), bubbles: true };
document.querySelector("canvas").dispatchEvent(new MouseEvent("click", place));
seen.clicked = status();
seen.moves = [...document.querySelectorAll("#moves span")].map((move) => move.textContent);
seen.board = [...document.querySelectorAll("#view g use")]
  .map((use) => [parseInt(use.style.transform.slice(10)), document.querySelector(use.getAttribute("href")).textContent])
  .filter(([, glyph]) => glyph).sort((a, b) => a[0] - b[0]).map(([x, glyph]) => `${(x - 6) / 40}${glyph}`).join(" ");
const height = player.map.view.height;
press("+");
seen.zooms = player.map.view.height > height;
const canvas = player.map.backdrop;
seen.isPainted = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some((value) => value > 0);
document.documentElement.textContent = `SEEN${JSON.stringify(seen)}SEEN`;
</script></body>"##;

#[test]
fn the_page_works_in_a_browser() {
    let Some(browser) = chromium() else { return crate::common::skip_for_want_of("chromium (or set CHROMIUM)") };
    let sandbox = corridor();
    sandbox.write("visited.html", written(&sandbox, "explore", "--html", &[]).replace("</body>", VISITOR));
    let output = std::process::Command::new(browser)
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--dump-dom"])
        .args(["--disable-background-networking", "--disable-component-update", "--window-size=1200,900"])
        .args(is_root(&sandbox).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", sandbox.path("profile").display()))
        .arg(format!("file://{}", sandbox.path("visited.html").display()))
        .output()
        .unwrap();
    let document = String::from_utf8_lossy(&output.stdout);
    assert!(!document.contains("<canvas") && document.contains("SEEN"), "{}", String::from_utf8_lossy(&output.stderr));
    let seen = document.split("SEEN").nth(1).unwrap().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let (start, first) = ("Start2 moves to the goal.", "1 of 2: walk right at 1,11 move to the goal. Unavoidable.");
    let wanted = json!({
        "title": format!("{TITLE}: a"),
        "images": 0,
        "steps": [start, first, "2 of 2: push right at 1,2Solved.", first, start, first],
        "clicked": "3 of 3: push right at 1,3Dead: no goal can be reached.",
        "moves": ["walk left at 1,4"],
        "board": "3' 3< 4& 5\"",
        "zooms": true,
        "isPainted": true,
    });
    assert_eq!(serde_json::from_str::<Value>(&seen).unwrap(), wanted);
}

#[test]
fn a_picture_calls_only_an_optimal_solution_the_best() {
    let draw = |method| {
        let call = ["solve", "sliding-tiles", "--board", "8 6 7\n2 5 4\n3 . 1", "--svg", "-", "--method", method];
        Sandbox::new().puz(&call).stdout.contains("the fewest possible")
    };
    assert_eq!([draw("astar"), draw("greedy")], [true, false]);
}
