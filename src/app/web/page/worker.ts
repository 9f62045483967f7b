// Runs the library. The first message is the compiled module, and each later one a request; see `exports.rs`.

import type { Message } from "./protocol.ts";

interface Exports {
  memory: WebAssembly.Memory;
  start(): void;
  inbox(length: number): number;
  respond(): void;
}

let library: Exports;
let panic: string | null = null;

/** Addresses above 2 GiB arrive as negative numbers. */
const bytesAt = (address: number, length: number): Uint8Array =>
  new Uint8Array(library.memory.buffer, address >>> 0, length);

function receive(address: number, length: number): void {
  const message: Message | { panic: string } = JSON.parse(new TextDecoder().decode(bytesAt(address, length)));
  if ("panic" in message) panic = message.panic;
  else postMessage(message);
}

/** Rust aborts without a panic only when it gets no more memory. */
function explain(error: unknown): string {
  if (panic) return `This is a fault in puz; please report it with the spec. (${panic})`;
  if (/stack|recursion/i.test(String(error))) return "The spec is nested too deeply for a browser.";
  return "The browser ran out of memory.";
}

self.onmessage = ({ data }: MessageEvent<WebAssembly.Module | string>): void => {
  try {
    if (typeof data === "string") {
      const request = new TextEncoder().encode(data);
      bytesAt(library.inbox(request.length), request.length).set(request);
      library.respond();
    } else {
      const page = { milliseconds: () => performance.now(), receive };
      library = new WebAssembly.Instance(data, { page }).exports as unknown as Exports;
      library.start();
    }
  } catch (error) {
    postMessage({ crash: explain(error) } satisfies Message);
  }
};
