// Finding listed rows by their number, by an exact value, or by part of a text.

const SEARCH_DELAY_MS = 150;
const folded = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{Mn}/gu, "")
    .toLowerCase();

function findRows(query) {
  const { numbers, columns } = state.listed;
  const wanted = folded(query);
  const own = columns.filter((column) => !fromModel(column));
  const words = own.filter(({ kind }) => kind !== "number");
  const rowsWhere = (test) => range(numbers.length).filter(test);
  for (const column of words) column.folded ??= column.texts.map(folded);
  const rowNumber = Number(wanted.match(/^(?:row |#)?(\d+)$/)?.[1]);
  // The most exact kind of match wins, so "male" does not find "female", nor 12 every row with a 12 in it.
  const searches = [
    (row) => numbers[row] === rowNumber || words.some((column) => column.folded[row] === wanted),
    (row) =>
      own.some(
        ({ kind, texts }) => kind === "number" && texts[row] !== "" && Number(texts[row]) === Number(wanted),
      ),
    (row) => words.some((column) => column.folded[row].includes(wanted)),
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
