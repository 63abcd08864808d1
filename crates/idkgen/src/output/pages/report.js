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

// If a twin's photo has the thing after all, nobody has said what the answer is, so it is dropped and not answered.
const stancesFor = (row) => STANCES.filter((stance) => !row.twin_of || !ANSWERING.includes(stance) || stance === stanceOf(row));

function setStance(row, stance) {
  if (stance === stanceOf(row) || !stancesFor(row).includes(stance)) return;
  // A stance that an earlier review gave must stay in the file.
  review.change([{ id: row.id, stance: stance === row.stance && row.basis !== "review" ? undefined : stance }]);
}

// Without an answer that leads, the writer has nothing to say.
function needsOwnReply(row) {
  const change = review.of(row.id);
  const wasWritten = change.stance === row.stance && !row.has_reviewed_replies;
  return ANSWERING.includes(change.stance) && !change.responses && !row.has_leader && !wasWritten;
}

// Why `--review` would refuse this row's change, if it would.
function faultOf(row) {
  const { drop, responses = [] } = review.of(row.id);
  const markup = data.trainer_markup.find((markup) => responses.some((reply) => reply.includes(markup)));
  if (markup) return `needs a reply without ${markup}, which breaks trainers`;
  return !drop && needsOwnReply(row) ? "needs a reply of yours, since no answer has most of the votes" : "";
}

// What the next run will do with it, where the card does not show that.
function outlook(row) {
  const change = review.of(row.id), original = rowsById.get(row.twin_of);
  if (change.drop) return "";
  if (original && (review.of(original.id).drop || !ANSWERING.includes(stanceOf(original)))) return "Its original is no longer answered, so drop this too.";
  if (stanceOf(row) !== row.stance) return change.responses ? "Your reply is kept as it is, so check that it fits the new stance." : "New replies will be written.";
  const isTakenBack = (row.basis === "review" && !change.stance && review.used.has(row.id)) || (row.has_reviewed_replies && !change.responses);
  return isTakenBack ? "The next run puts back what idkgen wrote." : "";
}

function edit(row) {
  const replies = cards.get(row.id).querySelector(".replies");
  const start = needsOwnReply(row) ? [] : repliesOf(row);
  const box = element("textarea", { value: start.join("\n"), rows: start.length + 1, ariaLabel: "Replies, one a line" });
  let saved = start.join("\n");
  const save = () => {
    const lines = box.value.split("\n").map((line) => line.replace(/\p{Cc}/gu, " ").trim()).filter(Boolean), text = lines.join("\n");
    if (text === saved || !text) return;
    saved = text;
    const isAsWritten = text === row.replies.join("\n") && !row.has_reviewed_replies && !review.of(row.id).stance;
    // To redraw the card now would take its buttons from under the click that left the box.
    beingEdited = row.id;
    review.change([{ id: row.id, responses: isAsWritten ? undefined : lines }]);
    beingEdited = undefined;
  };
  const close = () => refresh([row.id]);
  box.onkeydown = (event) => {
    const saves = event.key === "Enter" && !event.shiftKey && !event.isComposing;
    if (!saves && event.key !== "Escape") return;
    event.preventDefault();
    if (saves) save();
    else box.value = saved;
    close();
  };
  box.onblur = save;
  box.oninput = () => { byId("download").disabled = false; };
  addEventListener("pagehide", () => box.isConnected && save(), { once: true });
  replies.replaceChildren(box, element("p", {}, element("button", { onclick: close }, "Done"),
    element("span", { className: "soft small keys" }, " Enter saves, Shift+Enter starts another reply, Esc cancels.")));
  box.focus();
}

function card(row) {
  const change = review.of(row.id), stance = stanceOf(row);
  const isStale = change.stance && change.stance !== row.stance && !change.responses;
  const reply = (text) => element("p", { className: isStale ? "reply stale" : "reply" }, ...list.marked(text));
  const options = data.stances.filter(({ name }) => stancesFor(row).includes(name)).map(({ name, means }) => element("option", { value: name, title: means, selected: name === stance }, name));
  const source = row.twin_of ? `${row.distance ?? ""} twin` : twinsOf.has(row.id) ? "original" : data.bases[row.basis];
  const fault = faultOf(row), note = outlook(row);
  const node = element("article", { className: "row", tabIndex: 0, ariaLabel: row.id },
    photo(row.image, row.question),
    element("div", {},
      element("h3", {}, ...list.marked(row.question)),
      element("div", { className: "replies" }, ...repliesOf(row).map(reply),
        fault ? element("p", { className: "bad small" }, `It ${fault}.`) : note && element("p", { className: "small" }, note)),
      !row.twin_of && list.votes(row.votes),
      row.wrong_answer && !row.twin_of && element("p", { className: "small" }, "The model said: ", ...list.marked(row.wrong_answer)),
      element("p", { className: "soft small" }, element("span", { className: `stance ${stance}` }, stance ?? "no stance"), " · ",
        ...list.marked([source, row.id, !data.images && row.image].filter(Boolean).join(" · "))),
      element("div", { className: "controls" },
        element("button", { onclick: () => toggleDrop(row) }, change.drop ? "Keep" : "Drop"),
        element("select", { ariaLabel: "Stance", onchange: (event) => setStance(row, event.target.value) }, !stance && element("option", {}), ...options),
        element("button", { onclick: () => edit(row) }, "Edit"),
        review.has(row.id) && element("button", { onclick: () => review.replace([{ id: row.id, change: {} }]) }, "Reset"))));
  node.classList.toggle("changed", review.has(row.id));
  node.classList.toggle("dropped", Boolean(change.drop));
  cards.set(row.id, node);
  return node;
}

// Redraws these rows, or all. A changed row stays where it is, even if it no longer passes the filters.
function refresh(ids = [...cards.keys()]) {
  const twins = ids.flatMap((id) => twinsOf.get(id) ?? []).map(({ id }) => id);
  for (const id of [...ids, ...twins].filter((id) => cards.has(id) && id !== beingEdited)) {
    const old = cards.get(id), hadFocus = old.contains(document.activeElement);
    const node = card(rowsById.get(id));
    old.replaceWith(node);
    if (hadFocus) node.focus({ preventScroll: true });
  }
  const count = review.ids().length;
  byId("download").textContent = `Download ${figure(count)} ${count === 1 ? "change" : "changes"}`;
  byId("download").disabled = count === 0;
  byId("discard").disabled = review.pending().length === 0;
  byId("undo").disabled = review.steps.length === 0;
  byId("warning").textContent = storageNotice();
  showDropped();
}

const someIds = (edits) => edits.slice(0, 20).map(({ id }) => id).join(", ") + (edits.length > 20 ? " and more" : "");

function storageNotice() {
  if (!review.isSaved) return "This browser does not keep your changes. Download them before you leave.";
  if (review.overruled.length) return `The run's review has replaced your change to: ${someIds(review.overruled)}.`;
  return review.setAside.length ? `Changes for other data are kept aside: ${figure(review.setAside.length)}.` : "";
}

function load(text) {
  const { taken, conflicts } = review.addFile(text, STANCES);
  byId("warning").textContent = `New changes loaded: ${figure(taken.length)}.`;
  if (conflicts.length === 0) return;
  byId("warning").append(` These rows had a change already, which stands: ${someIds(conflicts)}. `,
    element("button", { onclick: () => review.replace(conflicts) }, "Take theirs"));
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
  const unfinished = review.ids().map((id) => rowsById.get(id)).find((row) => row && faultOf(row));
  if (unfinished) {
    list.showOnly({ search: unfinished.id });
    byId("warning").textContent = `${unfinished.id} ${faultOf(unfinished)}.`;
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
byId("discard").onclick = () => review.discardPending();
byId("download").onclick = download;
byId("drop-all").onclick = () => {
  if (list.matches.length === data.rows.length) byId("warning").textContent = "That would drop every row. Search or filter first.";
  else review.change(list.matches.map(({ id }) => ({ id, drop: true })));
};
byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  try {
    load(await target.files[0].text());
  } catch (error) {
    byId("warning").textContent = error.message;
  }
  target.value = "";
};
for (const link of document.querySelectorAll("[data-stance]")) link.onclick = () => list.showOnly(link.dataset);
list.restore();
refresh([]);
