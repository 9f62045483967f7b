// The library, in workers: one that answers at once, and a new one for each search.

import workerScript from "text:worker";
import { fromBase64, transform } from "./bytes.ts";
import { byId } from "./dom.ts";
import type { Ask, Message, News, Outline, Reply, Requests, Task, Work } from "./protocol.ts";

/** Past this, the worker that should answer at once is taken to hang. */
const PATIENCE_MS = 30_000;

/** Rejects what was called off, of which nobody need be told. */
export class Stopped extends Error {}

interface Pending {
  resolve(reply: never): void;
  reject(error: Error): void;
}

/** One worker. It answers in the order in which it is asked. */
class Line {
  static readonly url = URL.createObjectURL(new Blob([workerScript], { type: "text/javascript" }));
  private readonly worker = new Worker(Line.url);
  private readonly pending: Pending[] = [];
  isOpen = true;

  constructor(module: WebAssembly.Module, onNews?: (news: never) => void) {
    this.worker.postMessage(module);
    this.worker.onerror = (): void => this.close(new Error("The browser stopped the solver."));
    this.worker.onmessage = ({ data }: MessageEvent<Message>): void => {
      if (!this.isOpen) return;
      if ("progress" in data) onNews?.(data.progress as never);
      else if ("crash" in data) this.close(new Error(data.crash));
      else if ("refusal" in data) this.pending.shift()?.reject(new Error(data.refusal));
      else this.pending.shift()?.resolve(data.reply as never);
    };
  }

  ask<A extends Ask>(ask: A, fields: Requests[A][0]): Promise<Reply<A>> {
    // Half a surrogate pair is no Unicode, and the library would refuse the whole request.
    const mend = (_: string, value: unknown): unknown => (typeof value === "string" ? value.toWellFormed() : value);
    this.worker.postMessage(JSON.stringify({ ask, ...fields }, mend));
    return new Promise((resolve, reject) => this.pending.push({ resolve, reject }));
  }

  close(reason: Error): void {
    this.isOpen = false;
    this.worker.terminate();
    for (const { reject } of this.pending.splice(0)) reject(reason);
  }
}

export interface Search<T> {
  result: Promise<T>;
  stop(): void;
}

/** A quarter of the device's memory, where the browser tells it. WebAssembly has 4 GiB at most. */
function searchMebibytes(): number {
  const gibibytes = (navigator as { deviceMemory?: number }).deviceMemory ?? 4;
  return Math.ceil(Math.min(gibibytes, 8) * 256);
}

export class Engine {
  private desk: Line;
  /** The last work whose rules had no error. */
  private sound: Work | null = null;

  private constructor(private readonly module: WebAssembly.Module) {
    this.desk = new Line(module);
  }

  static async start(): Promise<Engine> {
    const packed = fromBase64(byId("library").textContent);
    return new Engine(await WebAssembly.compile(await transform(packed, new DecompressionStream("gzip"))));
  }

  async ask<A extends Ask>(ask: A, fields: Requests[A][0]): Promise<Reply<A>> {
    if (!this.desk.isOpen) {
      this.desk = new Line(this.module);
      // If this fails, so does the request behind it.
      if (this.sound) this.desk.ask("load", { work: this.sound }).catch(() => {});
    }
    const { desk } = this;
    const timer = setTimeout(() => desk.close(new Error("This takes too long in a browser.")), PATIENCE_MS);
    return desk.ask(ask, fields).finally(() => clearTimeout(timer));
  }

  async load(work: Work): Promise<Outline> {
    const outline = await this.ask("load", { work });
    if (outline.game) this.sound = work;
    return outline;
  }

  /** Other work takes the place of the last, whether or not it has errors. */
  forget(): void {
    this.sound = null;
  }

  /** Ending the worker is what stops a search, and what gives its memory back. */
  search<A extends keyof News>(
    ask: A,
    task: Omit<Task, "mebibytes">,
    onNews: (news: News[A]) => void,
  ): Search<Reply<A>> {
    const line = new Line(this.module, onNews);
    const stop = (): void => line.close(new Stopped());
    const loaded = this.sound && line.ask("load", { work: this.sound });
    const found = line.ask(ask, { ...task, mebibytes: searchMebibytes() });
    const result = Promise.all([found, loaded]).then(([reply]) => reply as Reply<A>);
    return { result: result.finally(stop), stop };
  }
}
