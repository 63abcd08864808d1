// What both pages have: a list to search and page through, with photos and votes.
"use strict";
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const figure = (count) => count.toLocaleString("en");

// Strings passed to append() become text nodes, so data is never parsed as HTML.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child));
  return node;
}

// A pattern for each word. It matches a whole word or its plural, or with `asBeginning` any word that begins so.
function patternsFor(query, asBeginning) {
  return query.replaceAll("’", "'").split(/[\s"“”]+/).map((word) => word.replace(/[?!.,]+$/, "")).filter(Boolean).map((word) => {
    const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const runsTogether = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u.test(word);
    if (runsTogether) return new RegExp(escaped, "iu");
    return new RegExp(`(?<![\\p{L}\\p{N}])${escaped}${asBeginning ? "" : "(?:e?s)?(?![\\p{L}\\p{N}])"}`, "iu");
  });
}

class List {
  // `filters` has a test for each <select>, by its id. The search, the filters and the page live in the address.
  constructor({ rows, filters, textOf, render }) {
    Object.assign(this, { rows, filters, textOf, render });
    this.controls = ["search", ...Object.keys(filters)].map(byId);
    for (const control of this.controls) control.oninput = () => this.filter();
    for (const button of document.querySelectorAll(".previous")) button.onclick = () => this.turn(-1);
    for (const button of document.querySelectorAll(".next")) button.onclick = () => this.turn(1);
    byId("zoom").onclick = () => byId("zoom").close();
    onhashchange = () => this.restore();
  }

  restore() {
    const place = new URLSearchParams(location.hash.slice(1));
    for (const control of this.controls) control.value = place.get(control.id) ?? "";
    this.filter(Number(place.get("page")) || 0);
  }

  // Sets these controls, clears the others, and scrolls to the list.
  showOnly(values) {
    for (const control of this.controls) control.value = values[control.id] ?? "";
    this.filter();
    byId("search").scrollIntoView();
  }

  filter(page = 0) {
    const tests = Object.entries(this.filters).map(([id, test]) => ({ value: byId(id).value, test })).filter(({ value }) => value);
    const candidates = this.rows.filter((row) => tests.every(({ value, test }) => test(row, value)));
    for (const asBeginning of [false, true]) {
      this.patterns = patternsFor(byId("search").value, asBeginning);
      this.matches = this.patterns.length === 0 ? candidates : candidates.filter((row) => {
        const text = this.textOf(row);
        return this.patterns.every((pattern) => pattern.test(text));
      });
      if (this.matches.length) break;
    }
    this.page = Math.max(0, Math.min(page, Math.ceil(this.matches.length / PAGE) - 1));
    this.show();
  }

  // Returns whether there was such a page.
  turn(step) {
    const page = this.page + step;
    if (page < 0 || page * PAGE >= this.matches.length) return false;
    this.page = page;
    this.show();
    byId("search").scrollIntoView();
    return true;
  }

  show() {
    const start = this.page * PAGE, end = Math.min(this.matches.length, start + PAGE);
    byId("list").replaceChildren(...this.render(this.matches.slice(start, end)));
    const count = end ? `${figure(start + 1)} to ${figure(end)} of ${figure(this.matches.length)}` : "Nothing matches";
    for (const label of document.querySelectorAll(".count")) label.textContent = count;
    for (const button of document.querySelectorAll(".previous")) button.disabled = start === 0;
    for (const button of document.querySelectorAll(".next")) button.disabled = end === this.matches.length;
    const place = new URLSearchParams(this.controls.filter(({ value }) => value).map(({ id, value }) => [id, value]));
    if (this.page) place.set("page", this.page);
    history.replaceState(null, "", `#${place}`);
  }

  // The text as nodes, with what the search found marked.
  marked(text) {
    if (this.patterns.length === 0) return [text];
    const any = new RegExp(`(${this.patterns.map((pattern) => pattern.source).join("|")})`, "iu");
    return text.split(any).map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece));
  }

  votes(tally) {
    const vote = ([answer, count]) => element("span", { title: `${count} said this` },
      element("span", { className: "vote" }, ...this.marked(answer)), element("span", { className: "soft" }, ` ×${count}`));
    return element("p", { className: "votes" }, ...tally.map(vote));
  }
}

function photo(path, question) {
  if (!data.images) return "";
  const missing = () => element("span", { className: "photo missing" }, `Photo not found: ${path || "the row names none"}`);
  const parts = path.split(/[\\/]/);
  if (!path || parts.includes("..")) return missing();
  const src = data.images + parts.map(encodeURIComponent).join("/");
  const button = element("button", { className: "photo", title: path, ariaLabel: "Enlarge the photo" },
    element("img", { src, loading: "lazy", alt: "", onerror: () => button.replaceWith(missing()) }));
  button.onclick = () => {
    byId("zoom").replaceChildren(element("img", { src, alt: path }), element("p", {}, question));
    byId("zoom").showModal();
  };
  return button;
}
