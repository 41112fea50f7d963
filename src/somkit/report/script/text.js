// Text in pictures, which has to be measured and broken into lines by hand.

const PICTURE_FONT = "Inter, system-ui, 'Segoe UI', 'Liberation Sans', sans-serif";
const measuring = element("canvas").getContext("2d");

function textWidth(text, size = 12, weight = 400) {
  measuring.font = `${weight} ${size}px ${PICTURE_FONT}`;
  return measuring.measureText(text).width;
}

function textLines(text, width, size = 12, weight = 400) {
  const fits = (line) => textWidth(line, size, weight) <= width;
  const parts = text.split(/(?<=[\s_/-])/).flatMap((word) => (fits(word) ? [word] : [...word]));
  const lines = [""];
  for (const part of parts) {
    if (lines.at(-1) && !fits((lines.at(-1) + part).trimEnd())) lines.push("");
    lines[lines.length - 1] += part;
  }
  return lines.map((line) => line.trim());
}

// `y` is the middle of the line. XML has no way to write most control characters.
const svgText = (text, x, y, attributes = {}) =>
  svgElement(
    "text",
    { x, y, dy: "0.35em", fill: theme().ink, ...attributes },
    text.replace(/[\p{Cc}\uffff\ufffe]/gu, " "),
  );

const svgPicture = (width, height, ...children) =>
  svgElement(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": PICTURE_FONT, "font-size": 12 },
    ...children,
  );
