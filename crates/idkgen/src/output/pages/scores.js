// Every question on which some model made a mistake.
const list = new List({
  rows: data.rows,
  filters: {
    mistake: (row, value) => repliesShown(row).some((reply) => reply.mistakes.includes(value)),
    model: (row) => repliesShown(row).some((reply) => reply.mistakes.length),
  },
  textOf: (row) => [row.id, row.image, row.question, ...row.votes.map(([answer]) => answer), ...row.replies.map((reply) => reply?.text ?? "")].join("\n"),
  render: (rows) => rows.map((row) => element("div", { className: "pair" }, card(row))),
});

function repliesShown(row) {
  return row.replies.filter((reply, model) => reply && ["", String(model)].includes(byId("model").value));
}

function card(row) {
  const line = (reply, model) => element("p", { className: "reply" },
    element("span", { className: "soft" }, `${data.models[model]}: `),
    ...(reply ? list.marked(reply.text) : ["no prediction"]),
    reply?.confidence != null && element("span", { className: "soft small" }, ` (confidence ${reply.confidence.toFixed(2)})`),
    reply?.mistakes.length && element("span", { className: "bad small" }, ` ${reply.mistakes.join("; ")}`));
  return element("article", { className: "row", ariaLabel: row.id },
    photo(row.image, row.question),
    element("div", {},
      element("h3", {}, ...list.marked(row.question)),
      ...row.replies.map(line),
      row.twin_of ? element("p", { className: "small" }, `A twin of ${row.twin_of}: the thing is not in this photo.`) : list.votes(row.votes),
      element("p", { className: "soft small" }, ...list.marked([row.id, !data.images && row.image].filter(Boolean).join(" · ")))));
}

for (const link of document.querySelectorAll("[data-mistake]")) link.onclick = () => list.showOnly(link.dataset);
list.restore();
