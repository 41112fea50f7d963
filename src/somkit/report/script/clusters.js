// The panel in which the clusters are compared, counted, named and merged.

const hundredths = (value) => (value === null ? MISSING : value.toFixed(2));

function startCounts() {
  const { counts, sampleRows } = data.clustering;
  const choice = ({ n_clusters: count, stability, explained_variance: explained }) => {
    const bar = element(
      "span",
      { className: "gauge" },
      element("span", { style: { height: percent(clamp(stability, 0.01, 0.99)) } }),
    );
    const node = button(
      "",
      () => changeCount(count),
      element("strong", {}, count),
      bar,
      element("small", {}, hundredths(stability)),
    );
    return Object.assign(node, {
      value: count,
      title: `${count} clusters explain ${percent(explained)} of the variation`,
    });
  };
  byId("counts").append(...counts.map(choice));
  byId("counts-basis").textContent = sampleRows ? `They were found from ${counted(sampleRows, "row")}.` : "";
  byId("count-choice").hidden = !counts.length;
}

function clusterLine({ code, selection }, mergeable) {
  const { clusters, edits } = state;
  const name = element("input", {
    value: clusters.categories[code],
    ariaLabel: `The name of cluster ${code}`,
    maxLength: 200,
  });
  name.onchange = () => {
    const typed = name.value.trim();
    name.setCustomValidity(
      state.clusters.categories.some((other, at) => at !== code && other === typed)
        ? "Another cluster has this name."
        : "",
    );
    if (typed && name.reportValidity()) renameCluster(code, typed);
    else if (!typed) name.value = state.clusters.categories[code];
  };
  const merge = element("select", {
    ariaLabel: `Merge cluster ${code} into another`,
    hidden: !mergeable.includes(code) || mergeable.length < 2 || data.clustering.onlyNames,
  });
  merge.append(
    option("", "Merge into…"),
    ...mergeable.filter((other) => other !== code).map((other) => option(other, "")),
  );
  merge.onchange = () => mergeClusters(code, Number(merge.value));
  const unchanged = !edits?.n_clusters && !edits?.merge.flat().includes(code) && !edits?.segments.length;
  const stability = unchanged && data.clustering.stabilities?.[code];
  const facts = [
    counted(categorySizes(clusters)[code], "row"),
    Number.isFinite(stability) && `stability ${hundredths(stability)}`,
    traits(selection),
  ];
  const choose = button(
    "plain",
    (event) => toggleCategory(state.clusters, code, addsToSelection(event)),
    swatch(categoryColor(code)),
  );
  choose.title = choose.ariaLabel = `Select cluster ${code}`;
  return element("li", {}, choose, name, merge, element("small", {}, facts.filter(Boolean).join(" · ")));
}

// A new name leaves the list's elements in place, or the click that ended the typing would be lost.
function showClusterList() {
  const list = byId("cluster-list");
  const layout = layoutOf(state.edits);
  const parts = clusterParts();
  if (list.layout !== layout) {
    const mergeable = parts
      .map(({ code }) => code)
      .filter((code) => code < (state.clusters.nUndrawn ?? Infinity));
    Object.assign(list, { layout }).replaceChildren(...parts.map((part) => clusterLine(part, mergeable)));
  }
  list.querySelectorAll("input").forEach((input, place) => {
    if (input !== document.activeElement) input.value = state.clusters.categories[parts[place].code];
  });
  for (const choice of list.querySelectorAll("option:not([value=''])"))
    choice.textContent = shortName(state.clusters, choice.value);
}

function startClusters() {
  let shown;
  startCounts();
  byId("draw-segment").hidden = data.clustering.onlyNames; // other edits would break limits on the sizes
  byId("draw-segment").onclick = drawSegment;
  byId("undo").onclick = undoEdit;
  byId("save-edits").onclick = () =>
    saveFile("edits.json", new Blob([JSON.stringify(editsFile())], { type: "application/json" }));
  byId("download-profile").onclick = downloadProfile;
  return () => {
    byId("draw-segment").disabled = !state.selection?.wholeCells;
    if (shown === state.clusters) return;
    shown = state.clusters;
    byId("undo").disabled = byId("save-edits").disabled = !state.edits;
    for (const choice of byId("counts").children)
      choice.ariaPressed = Number(choice.value) === (state.edits?.n_clusters ?? modelClusters.width);
    showClusterList();
    showProfile();
  };
}

panels.push({ id: "clusters", name: "Clusters", start: startClusters });
