// Numbers and dates as people read them.

const DAY_MS = 86_400_000;
const MISSING = "–";

// `Intl` would do this too, but takes as long to start as the maps take to paint.
const grouped = (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ",");

// A whole number has no decimals, and one of four digits no comma, since it may be a year.
function withDecimals(value, decimals) {
  const [digits, fraction = ""] = Math.abs(value).toFixed(decimals).split(".");
  const size = (digits.length > 4 ? grouped(digits) : digits) + (Number(fraction) ? `.${fraction}` : "");
  return value < 0 && size !== "0" ? `−${size}` : size;
}

const whole = (count) => grouped(String(Math.round(count)));
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

// Enough digits to tell apart values that typically differ by `spread`.
function amount(value, spread = value) {
  if (!Number.isFinite(value)) return MISSING;
  const size = Math.abs(value);
  // Outliers inflate the spread, and must not round all the ordinary values to zero.
  const scale = Math.min(Math.abs(spread) || size, Math.max(size * 10, Math.abs(spread) / 100));
  if (!scale) return "0";
  const decimals = Math.max(0, Math.ceil(1.3 - Math.log10(scale)));
  if (size >= 1e15 || (decimals > 7 && size < 1e-4)) return value.toExponential(2).replace(/^-/, "−");
  if (size < 0.5 / 10 ** decimals) return "0";
  return withDecimals(value, Math.min(decimals, 15));
}

// A number that is round already, with all its digits.
function exactAmount(value) {
  const [digits, power] = value.toExponential().split("e");
  const decimals = (digits.split(".")[1]?.length ?? 0) - Number(power);
  return decimals > 7 || Math.abs(value) >= 1e15 ? amount(value) : withDecimals(value, Math.max(decimals, 0));
}

function valueText(column, value) {
  if (column.kind !== "date") return amount(value, column.deviation);
  const date = new Date(value * DAY_MS);
  return isNaN(date)
    ? MISSING
    : date
        .toISOString()
        .slice(0, column.deviation < 3 ? 16 : 10)
        .replace("T", " ");
}

const averageText = (column, average) =>
  average === WITHHELD
    ? WITHHELD
    : Number.isNaN(average)
      ? MISSING
      : column.numeric
        ? valueText(column, originalUnits(column, average))
        : percent(average);

// Clusters that nobody has named go by their traits or, if any of those are long, by their numbers.
const LONGEST_TRAITS = 40;
const isNamedByTraits = ({ chosenNames }, code) => chosenNames?.[code] === false;

function shortName(column, code) {
  const isLong = (name, other) => isNamedByTraits(column, other) && name.length > LONGEST_TRAITS;
  const byNumber = isNamedByTraits(column, code) && column.categories.some(isLong);
  return byNumber ? `Cluster ${code}` : column.categories[code];
}

// Such as "sex = male". A cluster's name says enough alone.
const categoryPhrase = (column, codes) =>
  (column.role === "cluster" ? "" : `${column.name} = `) +
  codes.map((code) => shortName(column, code)).join(" or ");
