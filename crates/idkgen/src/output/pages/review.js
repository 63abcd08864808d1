// The review that the run had, with a reviewer's own changes over it. Those are kept in the browser's storage, also
// once a run has had them, so that a run with an older file or with none loses nothing.

// What a change does, as text that can be compared.
const effect = ({ drop, stance, responses } = {}) => JSON.stringify([Boolean(drop), stance, responses]);
const NO_EFFECT = effect();

class Review {
  static MOST_UNDONE = 200;

  // `questionOf` gives the question that an id has on this page, and `run` has the run's `changes` and `input_hash`.
  constructor(key, questionOf, run, onChange) {
    Object.assign(this, { key, questionOf, onChange, input: run.input_hash, steps: [], isSaved: true });
    this.used = new Map(run.changes.map(({ question_id, ...change }) => [question_id, change]));
    // Each has its `change`, the hash of its `input`, and the effects of its id that are in some file (`filed`).
    this.own = new Map();
    // Those of other data that was run into this folder. They wait for it to come back.
    this.setAside = [];
    this.overruled = [];
    this.load();
    addEventListener("storage", () => { this.load(); onChange(); });
    addEventListener("pageshow", (event) => { if (event.persisted) { this.load(); onChange(); } });
    addEventListener("beforeunload", (event) => { if (!this.isSaved && this.own.size) event.preventDefault(); });
  }

  load() {
    try {
      const { entries = [], steps = [], input } = JSON.parse(localStorage.getItem(this.key) ?? "{}");
      const belongs = ({ id, change, input }) =>
        (input === this.input || this.questionOf(id) || this.used.has(id)) && this.isOfThisData(id, change);
      this.own = new Map(entries.filter((entry) => belongs(entry) && !this.isOverruled(entry)).map((entry) => [entry.id, entry]));
      this.overruled = entries.filter((entry) => belongs(entry) && this.isOverruled(entry));
      this.setAside = entries.filter((entry) => !belongs(entry));
      this.steps = input === this.input ? steps : [];
    } catch {
      this.isSaved = false;
    }
  }

  // It was downloaded, and the run has a line for it that this browser has never seen: an edit by hand, or a labmate's.
  isOverruled({ id, change, filed }) {
    return this.used.has(id) && filed.includes(effect(change)) && !filed.includes(effect(this.used.get(id)));
  }

  isOfThisData(id, { question }) {
    const simple = (text) => text.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
    return !question || !this.questionOf(id) || simple(question) === simple(this.questionOf(id));
  }

  save(ids) {
    this.overruled = [];
    try {
      const entries = [...this.setAside, ...this.own.values()];
      localStorage.setItem(this.key, JSON.stringify({ entries, steps: this.steps, input: this.input }));
      this.isSaved = true;
    } catch {
      this.isSaved = false;
    }
    this.onChange(ids);
  }

  of(id) {
    return this.own.get(id)?.change ?? this.used.get(id) ?? {};
  }

  has(id) {
    return effect(this.of(id)) !== NO_EFFECT;
  }

  // With those whose change in the run's review is taken back, since the file must say so.
  ids() {
    const all = new Set([...this.used.keys(), ...this.own.keys()]);
    return [...all].filter((id) => this.has(id) || effect(this.used.get(id)) !== NO_EFFECT);
  }

  // With no change, the run's review holds for this id again.
  put(id, change) {
    const filed = this.own.get(id)?.filed ?? (this.used.has(id) ? [effect(this.used.get(id))] : []);
    const question = this.questionOf(id) ?? change?.question ?? this.of(id).question;
    if (!change || (filed.length === 0 && effect(change) === NO_EFFECT)) this.own.delete(id);
    else this.own.set(id, { id, change: { ...change, question }, input: this.input, filed });
  }

  // One step to undo. Each has an id and its whole `change`.
  replace(edits) {
    if (edits.length === 0) return;
    const before = edits.map(({ id }) => ({ id, change: this.of(id) }));
    this.steps = [...this.steps.slice(1 - Review.MOST_UNDONE), before];
    for (const { id, change } of edits) this.put(id, change);
    this.save(edits.map(({ id }) => id));
  }

  // Each edit is an id with the keys to set; `undefined` takes a key back.
  change(edits) {
    this.replace(edits.map(({ id, ...keys }) => ({ id, change: { ...this.of(id), ...keys } })));
  }

  undo() {
    const step = this.steps.pop() ?? [];
    for (const { id, change } of step) this.put(id, change);
    this.save(step.map(({ id }) => id));
  }

  // The ids in which this browser differs from the run.
  pending() {
    return [...this.own.keys()].filter((id) => effect(this.of(id)) !== effect(this.used.get(id)));
  }

  discardPending() {
    this.replace(this.pending().map((id) => ({ id, change: this.used.get(id) })));
  }

  markDownloaded() {
    for (const entry of this.own.values()) entry.filed = [...new Set([...entry.filed, effect(entry.change)])];
    this.save([]);
  }

  asFile() {
    const line = (id) => {
      const { question, drop, stance, responses, note } = this.of(id);
      return `${JSON.stringify({ question_id: id, question, drop: this.has(id) ? drop : false, stance, responses, note })}\n`;
    };
    return this.ids().map(line).join("");
  }

  // Takes another download's changes to rows that are untouched here. A line for any other row may be a round behind, so
  // those are returned as `conflicts`. Throws at the first line that is not a change of this data, and takes none.
  addFile(text, stances) {
    const read = (line, at) => {
      if (!line.trim()) return [];
      const edit = Review.parse(line, stances);
      if (!edit) throw new Error(`Line ${at + 1} is not as this page writes them, so nothing was loaded. Give a file of your own to --review.`);
      if (!this.isOfThisData(edit.id, edit.change)) throw new Error(`Line ${at + 1} is about another question than ${edit.id} is here, so nothing was loaded.`);
      return [edit];
    };
    const isNew = ({ id, change }) => ![this.used.get(id), this.of(id)].map(effect).includes(effect(change));
    const news = text.split(/\r\n?|\n/).flatMap(read).filter(isNew);
    const isTouched = ({ id }) => this.own.has(id) || this.used.has(id);
    const taken = news.filter((edit) => !isTouched(edit)), conflicts = news.filter(isTouched);
    this.replace(taken);
    return { taken, conflicts };
  }

  static parse(line, stances) {
    try {
      const { question_id: id, ...change } = JSON.parse(line, (key, value) => (key === "stance" ? value?.trim().toLowerCase() : value ?? undefined));
      const tests = {
        question: (text) => typeof text === "string",
        note: (text) => typeof text === "string",
        drop: (drop) => typeof drop === "boolean",
        stance: (stance) => stances.includes(stance),
        responses: (replies) => replies.length > 0 && replies.every((reply) => typeof reply === "string" && reply.trim()),
      };
      const isValid = id != null && Object.entries(change).every(([key, value]) => Object.hasOwn(tests, key) && tests[key](value));
      return isValid ? { id: String(id), change } : undefined;
    } catch {
      return undefined;
    }
  }
}
