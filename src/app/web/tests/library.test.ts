// The library inside the page, where a `usize` has 32 bits, must answer as the command does.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import type { Ask, Reply, Requests } from "../page/protocol.ts";

const page = readFileSync(new URL("../../../../target/playground.html", import.meta.url), "utf8");
const packed = Buffer.from(/id="library"[^>]*>([^<]*)/.exec(page)?.[1] ?? "", "base64");
let last: { reply?: unknown } = {};
const bytesAt = (address: number, length: number) => Buffer.from(library.memory.buffer, address >>> 0, length);
const receive = (address: number, length: number) => {
  last = JSON.parse(bytesAt(address, length).toString());
};
const library = new WebAssembly.Instance(new WebAssembly.Module(gunzipSync(packed)), {
  page: { milliseconds: () => performance.now(), receive },
}).exports as { memory: WebAssembly.Memory; start(): void; inbox(length: number): number; respond(): void };
library.start();

function ask<A extends Ask>(ask: A, fields: Requests[A][0]): Reply<A> {
  const request = Buffer.from(JSON.stringify({ ask, ...fields }));
  request.copy(bytesAt(library.inbox(request.length), request.length));
  library.respond();
  assert("reply" in last, JSON.stringify(last));
  return last.reply as Reply<A>;
}

test("every bundled level gets the answer that it expects", () => {
  let checked = 0;
  for (const { name, spec } of ask("examples", {})) {
    ask("load", { work: { spec, levels: null } });
    const [, ...levels] = spec.split(/^level\b/m);
    for (const [level, text] of levels.entries()) {
      const expected = /\bexpect (\d+|unsolvable)/.exec(text)?.[1];
      if (!expected) continue;
      const outcome = ask("solve", { level, moves: [], seconds: null, mebibytes: 1024 });
      assert.equal(outcome.status === "solved" ? `${outcome.best.cost}` : outcome.status, expected, `${name} ${level}`);
      checked++;
    }
  }
  assert(checked > 100);
});
