// A reviewer's changes, kept in the browser's storage. They outlive the page: a row that a review dropped is gone from
// the next report, and must still be in the next file.
class Review {
  static MOST_UNDONE = 200;

  // `questionOf` gives the question that an id has on this page.
  constructor(key, questionOf, onChange) {
    Object.assign(this, { key, questionOf, onChange, changes: new Map(), questions: new Map(), steps: [], isSaved: true });
    this.load();
    addEventListener("storage", () => { this.load(); onChange(); });
    addEventListener("pageshow", (event) => { if (event.persisted) { this.load(); onChange(); } });
    addEventListener("beforeunload", (event) => { if (!this.isSaved && this.changes.size) event.preventDefault(); });
  }

  load() {
    try {
      const { changes = [], questions = [], steps = [] } = JSON.parse(localStorage.getItem(this.key) ?? "{}");
      const isOfOtherData = questions.some(([id, question]) => ![undefined, question].includes(this.questionOf(id)));
      if (!isOfOtherData) Object.assign(this, { changes: new Map(changes), questions: new Map(questions), steps });
    } catch {
      this.isSaved = false;
    }
  }

  save(ids) {
    try {
      localStorage.setItem(this.key, JSON.stringify({ changes: [...this.changes], questions: [...this.questions], steps: this.steps }));
      this.isSaved = true;
    } catch {
      this.isSaved = false;
    }
    this.onChange(ids);
  }

  of(id) {
    return this.changes.get(id) ?? {};
  }

  put(id, change) {
    const given = Object.entries(change).filter(([, value]) => value !== undefined);
    if (given.some(([key]) => key !== "note")) this.changes.set(id, Object.fromEntries(given));
    else this.changes.delete(id);
    if (this.questionOf(id)) this.questions.set(id, this.questionOf(id));
  }

  // One step to undo. Each edit is an id with the keys to set; `undefined` takes a key back.
  change(edits) {
    if (edits.length === 0) return;
    this.steps = [...this.steps.slice(1 - Review.MOST_UNDONE), edits.map(({ id }) => ({ id, before: this.of(id) }))];
    for (const { id, ...keys } of edits) this.put(id, { ...this.of(id), ...keys });
    this.save(edits.map(({ id }) => id));
  }

  undo() {
    const step = this.steps.pop() ?? [];
    for (const { id, before } of step) this.put(id, before);
    this.save(step.map(({ id }) => id));
  }

  clear() {
    this.change([...this.changes.keys()].map((id) => ({ id, drop: undefined, stance: undefined, responses: undefined, note: undefined })));
  }

  asFile() {
    return [...this.changes].map(([id, change]) => `${JSON.stringify({ question_id: id, ...change })}\n`).join("");
  }

  // Throws at the first line that is not a change, and then takes none.
  addFile(text, stances) {
    const edit = (line, at) => {
      if (!line.trim()) return [];
      try {
        const { question_id: id, drop, stance, responses, note } = JSON.parse(line);
        const isValid = id != null && [undefined, true, false].includes(drop) && (stance === undefined || stances.includes(stance))
          && (responses === undefined || responses.every((reply) => typeof reply === "string"));
        if (isValid) return [{ id: String(id), ...JSON.parse(JSON.stringify({ drop, stance, responses, note })) }];
      } catch {}
      throw new Error(`Line ${at + 1} is not a change as this page writes them, so nothing was loaded.`);
    };
    this.change(text.split("\n").flatMap(edit));
  }
}
