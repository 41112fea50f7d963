// What sets some rows apart from others, in numbers and in words.

const NOTABLE_EFFECT = 0.3;

// The tallies of a selection and of `other`, or else of all other rows. Rows found in a sample are compared
// within the sample, or the unseen matches would count as others.
function bothSides(selection, other) {
  const sampled = selection.sampled || other?.sampled;
  const tallyOf = (some) => (sampled ? some.listedTally : some.tally);
  const inside = tallyOf(selection);
  return { sampled, inside, outside: other ? tallyOf(other) : tallyWithout(tallyOf(allRows), inside) };
}

// The listed rows of both sides.
const bothRows = (selection, other) => [
  selection.rows,
  other?.rows ?? listed.placed.filter((row) => !selection.hasRow(row)),
];

// For each column, the average or share on both sides, the most telling first. `effect` is their
// difference in standard deviations.
function differences(selection, other) {
  const { inside, outside } = bothSides(selection, other);
  const outdated = (column) => column === modelClusters && column !== state.clusters;
  return data.columns
    .map((column, place) => difference(column, inside.columns[place], outside.columns[place]))
    .filter((found) => found && found.column !== selection.column && !outdated(found.column))
    .sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
}

// How far one tally of a column lies above another, in standard deviations.
function effectOf(column, inside, outside, code) {
  const plain = averageOf(inside, code) - averageOf(outside, code) || 0;
  // A share's deviation is at most a half. Using that keeps rare categories from looking dramatic.
  if (!column.numeric) return 2 * plain;
  if (!column.transformed) return plain;
  // A few far rows can set a skewed column's average. If that points the other way, neither side is higher.
  const seen = inside.transformed / inside.present - outside.transformed / outside.present;
  return seen * plain > 0 ? seen : 0;
}

// The last category may stand for all the rare ones, and then it describes nothing.
const ownCodes = ({ width, merged }) => range(width - (merged && width > 1));

function difference(column, inside, outside) {
  if (!inside.present && !inside.withheld) return null;
  const options = ownCodes(column).map((code) => {
    const [here, rest] = [averageOf(inside, code), averageOf(outside, code)];
    return { column, code, here, rest, effect: effectOf(column, inside, outside, code), inside, outside };
  });
  return options.reduce((best, next) =>
    (next.effect - best.effect || next.here - best.here) > 0 ? next : best,
  );
}

const differenceName = ({ column, code, here }) =>
  column.numeric || here === WITHHELD ? column.name : `${column.name} = ${shortName(column, code)}`;

// Such as "high mass; low depth; mostly sex = male".
function traits(selection, other) {
  const word = ({ column, here, effect }) => {
    if (!column.numeric) return here > 0.5 ? "mostly" : "more often";
    if (data.space?.metric === "precomputed") return effect > 0 ? "far from" : "near";
    return (column.kind === "date" ? ["early", "late"] : ["low", "high"])[Number(effect > 0)];
  };
  return differences(selection, other)
    .filter(({ column, effect }) => column.role === "feature" && Math.abs(effect) >= NOTABLE_EFFECT)
    .slice(0, 3)
    .map((found) => `${word(found)} ${differenceName(found)}`)
    .join("; ");
}
