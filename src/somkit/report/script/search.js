// Finding listed rows by their number, by an exact value, or by part of a text.

const SEARCH_DELAY_MS = 150;
const SPELLED_OUT = { ä: "ae", ö: "oe", ü: "ue", å: "aa", ø: "oe" };
const PLAIN_LETTERS = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  þ: "th",
  ı: "i",
  "’": "'",
};

// A text as people type it: without accents, and with any dash as a hyphen. "München" has two spellings.
function spellings(text) {
  const small = text
    .normalize("NFC")
    .toLowerCase()
    .replace(/\s*[\p{Pd}−]\s*/gu, "-")
    .replace(/\s+/g, " ");
  if (/^[ -~]*$/.test(small)) return [small];
  const replaced = (some, table) => some.replace(/[^ -~]/g, (letter) => table[letter] ?? letter);
  return [small, replaced(small, SPELLED_OUT)].map((some) =>
    replaced(some, PLAIN_LETTERS)
      .normalize("NFKD")
      .replace(/\p{Mn}/gu, ""),
  );
}

function findRows(query) {
  const { numbers, columns } = listed;
  const typed = spellings(query);
  const [wanted] = typed;
  const own = columns.filter((column) => !fromModel(column));
  const words = own.filter(({ kind }) => kind !== "number");
  const rowsWhere = (test) => range(numbers.length).filter(test);
  for (const column of words) column.spellings ??= column.texts.map(spellings);
  const hasText = (row, test) => words.some((column) => column.spellings[row].some(test));
  const rowNumber = Number(wanted.match(/^(?:row |#)?(\d+)$/)?.[1]);
  // The most exact kind of match wins, so "male" does not find "female", nor 12 every row with a 12 in it.
  const searches = [
    (row) => numbers[row] === rowNumber || hasText(row, (text) => typed.includes(text)),
    (row) =>
      own.some(
        ({ kind, texts }) => kind === "number" && texts[row] !== "" && Number(texts[row]) === Number(wanted),
      ),
    (row) => hasText(row, (text) => typed.some((part) => text.includes(part))),
  ];
  if (Number.isNaN(Number(wanted))) searches.splice(1, 1);
  return searches.reduce((found, test) => (found.length ? found : rowsWhere(test)), []);
}

function startSearch() {
  const box = byId("search");
  let timer;
  let result = null;
  const search = () => {
    const query = box.value.trim();
    result = query ? rowSelection(findRows(query), `Search for “${query}”`) : null;
    update({ selection: result });
  };
  box.disabled = false;
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, SEARCH_DELAY_MS);
  };
  watch(["selection"], () => {
    if (state.selection === result) return;
    clearTimeout(timer);
    box.value = "";
    result = null;
  });
}
