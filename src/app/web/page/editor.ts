// One text in CodeMirror. All that it knows of the language it is told by the library.

import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  hoverTooltip,
  keymap,
  lineNumbers,
  type Tooltip,
} from "@codemirror/view";
import { box, element, withCode } from "./dom.ts";
import { difference, type Turn } from "./history.ts";
import type { Ask, Markup, Place, Problem, Reply } from "./protocol.ts";

const setColors = StateEffect.define<DecorationSet>();

/** Until new colours arrive, the old ones move with the text. */
const colors = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, change) => change.effects.find((effect) => effect.is(setColors))?.value ?? old.map(change.changes),
  provide: (field) => EditorView.decorations.from(field),
});

/** Asks about a place in the text as it is now. */
export type Advisor = <A extends Extract<Ask, "complete" | "hover">>(ask: A, offset: number) => Promise<Reply<A>>;

function advice(advise: Advisor): Extension {
  const complete = async (context: CompletionContext): Promise<CompletionResult | null> => {
    const { place, offers } = await advise("complete", context.pos);
    // After a whole word the list closes, so that Enter begins a new line.
    const isWhole = (word: string): boolean => offers.some(({ text }) => text === word);
    const typed = context.state.sliceDoc(place.from, context.pos);
    if ((typed === "" || isWhole(typed)) && !context.explicit) return null;
    const options = offers.map(({ text, detail }) => ({ label: text, detail: detail?.replaceAll("`", "") }));
    return { from: place.from, options, validFor: (word) => /^[\p{L}\p{N}_]*$/u.test(word) && !isWhole(word) };
  };
  const hover = async (_: EditorView, offset: number): Promise<Tooltip | null> => {
    const found = await advise("hover", offset);
    if (!found) return null;
    const dom = box("meaning", ...withCode(found.summary), found.excerpt && element("pre", {}, found.excerpt));
    return { pos: found.place.from, end: found.place.to, above: true, create: () => ({ dom }) };
  };
  return [
    autocompletion({ override: [complete], icons: false }),
    hoverTooltip(hover),
    EditorState.languageData.of(() => [{ commentTokens: { line: "//" } }]),
    bracketMatching(),
  ];
}

/** On a change that comes from the history, and so is no edit. */
const isDictated = Annotation.define<boolean>();

/** Whoever keeps the text's history. */
export interface Owner {
  /** After the user has taken away and put in so many characters. */
  edited(size: number): void;
  travel(turn: Turn): void;
}

export class Editor {
  private readonly view = new EditorView();
  private readonly extensions: Extension;
  /** Those of the text as it is; none while they are out of date. */
  private problems: Problem[] = [];

  constructor(label: string, owner: Owner, advise?: Advisor) {
    const travel = (turn: Turn): boolean => {
      owner.travel(turn);
      return true;
    };
    this.extensions = [
      lineNumbers(),
      drawSelection(),
      highlightActiveLine(),
      highlightSpecialChars(),
      colors,
      // A level file is all rows of boards, which must not wrap.
      advise ? [advice(advise), EditorView.lineWrapping] : [],
      // Tab is not bound, so that it leaves the editor.
      keymap.of([
        { key: "Mod-.", run: () => this.fixHere() },
        { key: "Mod-z", run: () => travel("undo"), shift: () => travel("redo") },
        { key: "Mod-y", run: () => travel("redo") },
        ...defaultKeymap,
        ...searchKeymap,
        ...lintKeymap,
      ]),
      EditorView.contentAttributes.of({ "aria-label": label }),
      // From the browser's own menus.
      EditorView.domEventHandlers({
        beforeinput: ({ inputType }) =>
          inputType.startsWith("history") && travel(inputType === "historyUndo" ? "undo" : "redo"),
      }),
      EditorView.updateListener.of(({ docChanged, transactions, changes }) => {
        if (!docChanged) return;
        this.problems = [];
        if (transactions.some((own) => own.annotation(isDictated))) return;
        let size = 0;
        changes.iterChanges((from, to, _start, _end, inserted) => {
          size += to - from + inserted.length;
        });
        owner.edited(size);
      }),
    ];
    this.reset("");
  }

  get element(): HTMLElement {
    return this.view.dom;
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Starts on another text. */
  reset(doc: string): void {
    this.problems = [];
    this.view.setState(EditorState.create({ doc, extensions: this.extensions }));
  }

  /** Changes only the part that differs, so that the colours stay. */
  replace(text: string): void {
    if (this.text === text) return;
    const { from, texts } = difference(this.text, text);
    this.view.dispatch({
      changes: { from, to: from + texts[0].length, insert: texts[1] },
      selection: { anchor: from + texts[1].length },
      annotations: isDictated.of(true),
      effects: EditorView.scrollIntoView(from, { y: "nearest", yMargin: 80 }),
    });
  }

  show(markup: Markup): void {
    const stretches = markup.colors.map(([place, role]) => ({ ...this.within(place), role }));
    const marks = stretches
      .filter(({ from, to }) => from < to)
      .map(({ from, to, role }) => Decoration.mark({ class: `role-${role}` }).range(from, to));
    const diagnostic = (problem: Problem): Diagnostic => ({
      ...this.within(problem.place),
      severity: problem.isError ? "error" : "warning",
      message: problem.message,
      actions: problem.fix ? [{ name: problem.fix.title, apply: () => this.fix(problem) }] : [],
    });
    this.problems = markup.problems;
    this.view.dispatch(setDiagnostics(this.view.state, markup.problems.map(diagnostic)), {
      effects: setColors.of(Decoration.set(marks, true)),
    });
  }

  lineOf(place: Place): number {
    return this.view.state.doc.lineAt(this.within(place).from).number;
  }

  select(place: Place): void {
    const { from, to } = this.within(place);
    this.view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.focus();
  }

  focus(): void {
    this.view.focus();
  }

  fix(problem: Problem): void {
    if (!problem.fix || !this.problems.includes(problem)) return;
    this.view.dispatch({ changes: problem.fix.edits.map(([place, insert]) => ({ ...this.within(place), insert })) });
    this.focus();
  }

  /** The fix on the cursor's line, or else the first. */
  private fixHere(): boolean {
    const line = this.lineOf(this.view.state.selection.main);
    const fixable = this.problems.filter((problem) => problem.fix);
    const problem = fixable.find(({ place }) => this.lineOf(place) === line) ?? fixable[0];
    if (problem) this.fix(problem);
    return true;
  }

  private within({ from, to }: Place): Place {
    const { length } = this.view.state.doc;
    return { from: Math.min(from, length), to: Math.min(to, length) };
  }
}
