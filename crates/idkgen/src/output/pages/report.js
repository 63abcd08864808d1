// The rows of a run, each with the controls that review it.
const STANCES = data.stances.map(({ name }) => name);
const ANSWERING = ["plain", "likely"];
const rowsById = new Map(data.rows.map((row) => [row.id, row]));
const twinsOf = Map.groupBy(data.rows.filter((row) => row.twin_of), (row) => row.twin_of);
const review = new Review(`idkgen review ${location.pathname}`, (id) => rowsById.get(id)?.question, data, refresh);
// The cards on the page, by their row's id.
const cards = new Map();
let beingEdited;

const stanceOf = (row) => review.of(row.id).stance ?? row.stance;
const repliesOf = (row) => review.of(row.id).responses ?? row.replies;

const list = new List({
  rows: data.rows,
  filters: {
    stance: (row, value) => (value === "declining" ? !ANSWERING.includes(stanceOf(row)) : stanceOf(row) === value),
    basis: (row, value) => row.basis === value || row.distance === value,
    category: (row, value) => row.categories.includes(value),
    state: (row, value) => review.has(row.id) === (value === "changed"),
  },
  textOf: (row) => [row.id, row.image, row.question, ...row.votes.map(([answer]) => answer), ...repliesOf(row), row.wrong_answer ?? ""].join("\n"),
  render(rows) {
    cards.clear();
    // A twin brings its original along, and an original its twins.
    const family = (row) => {
      const original = rowsById.get(row.twin_of) ?? row;
      return [original, ...(twinsOf.get(original.id) ?? [])];
    };
    return rows.flatMap((row) => (cards.has(row.id) ? [] : [element("div", { className: "pair" }, ...family(row).map(card))]));
  },
});

function toggleDrop(row) {
  review.change([{ id: row.id, drop: review.of(row.id).drop ? undefined : true }]);
}

function setStance(row, stance) {
  if (stance === stanceOf(row)) return;
  // A stance that an earlier review gave must stay in the file.
  review.change([{ id: row.id, stance: stance === row.stance && row.basis !== "review" ? undefined : stance }]);
  if (needsOwnReply(row)) edit(row);
}

// Without an answer that leads, the writer has nothing to say.
function needsOwnReply(row) {
  const change = review.of(row.id);
  const wasWritten = change.stance === row.stance && !row.has_reviewed_replies;
  return ANSWERING.includes(change.stance) && !change.responses && !change.drop && !row.has_leader && !wasWritten;
}

function edit(row) {
  const replies = cards.get(row.id).querySelector(".replies");
  const start = needsOwnReply(row) ? [] : repliesOf(row);
  const box = element("textarea", { value: start.join("\n"), rows: start.length + 1, ariaLabel: "Replies, one a line" });
  let saved = start.join("\n");
  const save = () => {
    const lines = box.value.split("\n").map((line) => line.trim()).filter(Boolean), text = lines.join("\n");
    if (text === saved) return;
    saved = text;
    const isAsWritten = !text || (text === row.replies.join("\n") && !row.has_reviewed_replies && !review.of(row.id).stance);
    // To redraw the card now would take its buttons from under the click that left the box.
    beingEdited = row.id;
    review.change([{ id: row.id, responses: isAsWritten ? undefined : lines }]);
    beingEdited = undefined;
  };
  box.onkeydown = (event) => {
    const saves = event.key === "Enter" && !event.shiftKey && !event.isComposing;
    if (!saves && event.key !== "Escape") return;
    event.preventDefault();
    if (saves) save();
    else box.value = saved;
    refresh([row.id]);
  };
  box.onblur = save;
  box.oninput = () => { byId("download").disabled = false; };
  addEventListener("pagehide", () => box.isConnected && save(), { once: true });
  replies.replaceChildren(box, element("p", { className: "soft small" }, "Enter saves, Shift+Enter starts another reply, Esc cancels."));
  box.focus();
}

function card(row) {
  const change = review.of(row.id), stance = stanceOf(row);
  const isStale = change.stance && change.stance !== row.stance && !change.responses;
  const reply = (text) => element("p", { className: isStale ? "reply stale" : "reply" }, ...list.marked(text));
  const note = needsOwnReply(row) ? "No answer leads, so write the reply yourself."
    : isStale ? "New replies will be written." : "Your reply is kept as it is, so check that it fits the new stance.";
  const options = data.stances.map(({ name, means }) => element("option", { value: name, title: means, selected: name === stance }, name));
  const source = row.twin_of ? `${row.distance ?? ""} twin` : twinsOf.has(row.id) ? "original" : data.bases[row.basis];
  const node = element("article", { className: "row", tabIndex: 0, ariaLabel: row.id },
    photo(row.image, row.question),
    element("div", {},
      element("h3", {}, ...list.marked(row.question)),
      element("div", { className: "replies" }, ...repliesOf(row).map(reply), stance !== row.stance && element("p", { className: "small" }, note)),
      !row.twin_of && list.votes(row.votes),
      row.wrong_answer && !row.twin_of && element("p", { className: "small" }, "The model said: ", ...list.marked(row.wrong_answer)),
      element("p", { className: "soft small" }, element("span", { className: `stance ${stance}` }, stance ?? "no stance"), " · ",
        ...list.marked([source, row.id, !data.images && row.image].filter(Boolean).join(" · "))),
      element("div", { className: "controls" },
        element("button", { onclick: () => toggleDrop(row) }, change.drop ? "Keep" : "Drop"),
        element("select", { ariaLabel: "Stance", onchange: (event) => setStance(row, event.target.value) }, !stance && element("option", {}), ...options),
        element("button", { onclick: () => edit(row) }, "Edit"))));
  node.classList.toggle("changed", review.has(row.id));
  node.classList.toggle("dropped", Boolean(change.drop));
  cards.set(row.id, node);
  return node;
}

// Redraws these rows, or all. A changed row stays where it is, even if it no longer passes the filters.
function refresh(ids = [...cards.keys()]) {
  for (const id of ids.filter((id) => cards.has(id) && id !== beingEdited)) {
    const old = cards.get(id), hadFocus = old.contains(document.activeElement);
    const node = card(rowsById.get(id));
    old.replaceWith(node);
    if (hadFocus) node.focus({ preventScroll: true });
  }
  const count = review.ids().length;
  byId("download").textContent = `Download ${figure(count)} ${count === 1 ? "change" : "changes"}`;
  byId("download").disabled = byId("clear").disabled = count === 0;
  byId("undo").disabled = review.steps.length === 0;
  byId("warning").textContent = !review.isSaved ? "This browser does not keep your changes. Download them before you leave."
    : review.setAside ? `Changes that were made for other questions are left out: ${figure(review.setAside)}.` : "";
  showDropped();
}

// The rows that the run's review dropped are not in the data, so all that is known of them is their question.
function showDropped() {
  const ids = [...review.used].filter(([id, change]) => change.drop && !rowsById.has(id)).map(([id]) => id);
  const line = (id) => element("p", {},
    element("button", { onclick: () => toggleDrop({ id }), ariaLabel: `${review.of(id).drop ? "Bring back" : "Drop"} ${id}` }, review.of(id).drop ? "Bring back" : "Drop"),
    ` ${review.of(id).question ?? ""} `, element("span", { className: "soft small" }, id));
  const box = byId("dropped");
  box.hidden = ids.length === 0;
  box.firstChild.textContent = `Dropped in an earlier review: ${figure(ids.length)}`;
  box.lastChild.replaceChildren(...(box.open ? ids.map(line) : []));
}

function download() {
  const unfinished = review.ids().map((id) => rowsById.get(id)).find((row) => row && needsOwnReply(row));
  if (unfinished) {
    list.showOnly({ search: unfinished.id, state: "changed" });
    byId("warning").textContent = `${unfinished.id} needs a reply before the review can be used.`;
    return;
  }
  const href = URL.createObjectURL(new Blob([review.asFile()], { type: "application/jsonl" }));
  element("a", { href, download: "review.jsonl" }).click();
  review.markDownloaded();
}

function move(step) {
  const onPage = () => [...byId("list").querySelectorAll(".row")];
  const at = onPage().indexOf(document.activeElement.closest(".row"));
  const firstInView = onPage().find((node) => node.getBoundingClientRect().top >= 0);
  const next = at < 0 ? firstInView : onPage()[at + step] ?? (list.turn(step) ? onPage().at(step > 0 ? 0 : -1) : undefined);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

onkeydown = (event) => {
  const { target, key } = event;
  if (target === byId("search") && key === "Enter") return move(1);
  if (target.matches("input, textarea, select") || event.altKey) return;
  if (byId("zoom").open) return key === "o" ? byId("zoom").close() : undefined;
  const row = rowsById.get(target.closest(".row")?.ariaLabel);
  const anywhere = { j: () => move(1), k: () => move(-1), u: () => review.undo(), "/": () => byId("search").focus() };
  const onRow = row && {
    d: () => toggleDrop(row),
    e: () => edit(row),
    o: () => cards.get(row.id).querySelector("button.photo")?.click(),
    ...Object.fromEntries(STANCES.map((stance, at) => [at + 1, () => setStance(row, stance)])),
  };
  const action = event.ctrlKey || event.metaKey ? key === "z" && anywhere.u : anywhere[key] ?? onRow?.[key];
  if (!action) return;
  event.preventDefault();
  action();
};

byId("dropped").ontoggle = showDropped;
byId("undo").onclick = () => review.undo();
byId("clear").onclick = () => review.clear();
byId("download").onclick = download;
byId("drop-all").onclick = () => review.change(list.matches.map(({ id }) => ({ id, drop: true })));
byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  try {
    review.addFile(await target.files[0].text(), STANCES);
  } catch (error) {
    byId("warning").textContent = error.message;
  }
  target.value = "";
};
for (const link of document.querySelectorAll("[data-stance]")) link.onclick = () => list.showOnly(link.dataset);
list.restore();
refresh([]);
