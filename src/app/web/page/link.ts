// A link's fragment: `puz`, the format's version, a dot, and the work as JSON, in zlib, in Base64 for URLs.
// People keep links, so every later release has to read this version.

import { fromBase64, TooLarge, toBase64, transform } from "./bytes.ts";
import type { Work } from "./protocol.ts";
import { isWork } from "./storage.ts";

const VERSION = 1;
const MOST_CHARACTERS = 64_000;
const MOST_BYTES = 1 << 20;

const TOO_LARGE = "This puzzle is too large for a link. An exported game has no such limit.";
const BROKEN = "This link is cut off or damaged. Ask for it again, and take care to copy all of it.";
const TOO_NEW = "This link was made by a later version of puz. Open it in a newer playground.";

export async function toFragment(work: Work): Promise<string> {
  const json = new TextEncoder().encode(JSON.stringify(work));
  const packed = toBase64(await transform(json, new CompressionStream("deflate")));
  const fragment = `puz${VERSION}.${packed.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
  if (json.length > MOST_BYTES || fragment.length > MOST_CHARACTERS) throw new Error(TOO_LARGE);
  return fragment;
}

export async function fromFragment(fragment: string): Promise<Work> {
  // Chat programs may take the full stop after a link for a part of it.
  const [, version, packed = ""] = /^puz(\d+)\.([\w-]*)/.exec(fragment) ?? [];
  if (Number(version) > VERSION) throw new Error(TOO_NEW);
  try {
    if (fragment.length > MOST_CHARACTERS) throw new TooLarge();
    const bytes = fromBase64(packed.replaceAll("-", "+").replaceAll("_", "/"));
    const json = await transform(bytes, new DecompressionStream("deflate"), MOST_BYTES);
    const work: unknown = JSON.parse(new TextDecoder().decode(json));
    if (isWork(work)) return { spec: work.spec, levels: work.levels };
  } catch (error) {
    if (error instanceof TooLarge) throw new Error(TOO_LARGE);
  }
  throw new Error(BROKEN);
}
