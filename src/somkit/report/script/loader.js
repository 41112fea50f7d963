// The only script that the page holds as plain text. It unpacks what packing.py wrote: the data, and the
// rest of the script and the style, which the content security policy knows by their digests.

async function unpack(id) {
  const text = document.getElementById(id)?.textContent;
  if (!text) return null;
  const packed = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const headEnd = bytes.indexOf(10);
  const head = new TextDecoder().decode(bytes.subarray(0, headEnd));
  const body = bytes.subarray(headEnd + 1);
  // A reviver is slow, and the listed rows have no arrays to revive.
  if (!body.length) return JSON.parse(head);
  return JSON.parse(head, (_, value) => (value?.packed >= 0 ? readArray(body, value) : value));
}

// Whole numbers count from their `least`. A float has its sign in the last bit.
function readArray(body, { packed, length, least }) {
  const [words, step, isFloat] = [new Int32Array(length), body.length / 4, least === undefined];
  for (let i = 0, at = packed; i < length; i++, at++) {
    const word =
      body[at] | (body[at + step] << 8) | (body[at + 2 * step] << 16) | (body[at + 3 * step] << 24);
    words[i] = isFloat ? (word >>> 1) | (word << 31) : word + least;
  }
  return isFloat ? new Float32Array(words.buffer) : words;
}

const unpacked = Promise.all(["code", "overview-data", "row-data"].map(unpack));

unpacked.then(([{ style, script }]) => {
  const source = (tag, properties) => Object.assign(document.createElement(tag), properties);
  document.head.append(source("style", { textContent: style }));
  document.head.append(source("script", { type: "module", textContent: script }));
});
