// Palettes that stay distinct with the common kinds of colour blindness. A colour is [red, green, blue].

const rgb = (hex) => [0, 2, 4].map((start) => parseInt(hex.slice(start, start + 2), 16));
const cssColor = (color) => `rgb(${color.join(" ")})`;
const RAMP_STEPS = 255;

function ramp(hexes) {
  const stops = hexes.split(" ").map(rgb);
  return range(RAMP_STEPS).map((step) => {
    const place = (step / (RAMP_STEPS - 1)) * (stops.length - 1);
    const before = Math.min(Math.floor(place), stops.length - 2);
    return stops[before].map((from, i) =>
      Math.round(from + (stops[before + 1][i] - from) * (place - before)),
    );
  });
}

const rampStep = (place) => Math.round(clamp(place, 0, 1) * (RAMP_STEPS - 1));

const THEMES = {
  light: {
    diverging: ramp("1b4b85 3d82bd 9cc5e0 efebe3 f5bb85 d9662c 96300f"),
    sequential: ramp("f1f0dc b9dcc0 62b3b0 2f7f9f 283f78"),
    empty: rgb("dfe3e9"),
    paper: "#ffffff",
    ink: "#1a2230",
    quiet: "#5a6475",
    line: "#e1e4ea",
    accent: "#1f5fa8",
  },
  dark: {
    diverging: ramp("86c8ff 4690d6 35608e 41454f 8c5634 dd7c3a ffb067"),
    sequential: ramp("28324d 2b6485 3f9d9f 93d0b0 f4f2c9"),
    empty: rgb("323946"),
    paper: "#191d25",
    ink: "#e8ebf1",
    quiet: "#9ba5b6",
    line: "#2c323e",
    accent: "#82b8f5",
  },
};

const theme = () => THEMES[state.theme];

// Okabe and Ito's hues, then some of Paul Tol's.
const CATEGORY_COLORS = "2f7fc1 e69f00 1aa37a cc79a7 6cc3ee d55e00 e3d44a 5b48a2 882255 999933"
  .split(" ")
  .map(rgb);

// Past the palette, colours repeat lighter and darker; the names on the map tell them apart.
function categoryColor(code) {
  const round = Math.floor(code / CATEGORY_COLORS.length);
  const [target, pull] = [
    [0, 0],
    [255, 0.5],
    [0, 0.4],
    [160, 0.55],
  ][round % 4];
  return CATEGORY_COLORS[code % CATEGORY_COLORS.length].map((part) =>
    Math.round(part + (target - part) * pull),
  );
}
