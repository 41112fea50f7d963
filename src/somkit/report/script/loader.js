// The only script that the page holds as plain text. It unpacks what packing.py wrote: the data, and the
// rest of the script and the style, which the content security policy knows by their digests.

async function unpack(id) {
  const text = document.getElementById(id)?.textContent;
  if (!text) return null;
  const packed = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const first = bytes.indexOf(10);
  const second = bytes.indexOf(10, first + 1);
  const line = (start, stop) => new TextDecoder().decode(bytes.subarray(start, stop));
  const arrays = readArrays(JSON.parse(line(0, first)), bytes.subarray(second + 1));
  // A reviver is slow, and the listed rows have no arrays to revive.
  return JSON.parse(line(first, second), arrays.length ? (_, value) => arrays[value?.packed] ?? value : null);
}

function readArrays(index, body) {
  const [words, arrays] = [new Int32Array(body.length / 4), []];
  for (let at = 0, step = words.length; at < step; at++)
    words[at] = body[at] | (body[at + step] << 8) | (body[at + 2 * step] << 16) | (body[at + 3 * step] << 24);
  let offset = 0;
  for (const [place, length, kind] of index) {
    arrays[place] = new (kind === "f" ? Float32Array : Int32Array)(words.buffer, 4 * offset, length);
    offset += length;
  }
  return arrays;
}

const unpacked = Promise.all(["code", "overview-data", "row-data"].map(unpack));

unpacked.then(([{ style, script }]) => {
  const source = (tag, properties) => Object.assign(document.createElement(tag), properties);
  document.head.append(source("style", { textContent: style }));
  document.head.append(source("script", { type: "module", textContent: script }));
});
