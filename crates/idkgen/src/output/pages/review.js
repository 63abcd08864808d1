// The review that the run had, with a reviewer's own changes over it. Those are kept in the browser's storage.
class Review {
  static MOST_UNDONE = 200;

  // `questionOf` gives the question that an id has on this page, and `run` has the run's `changes` and its hashes.
  constructor(key, questionOf, run, onChange) {
    Object.assign(this, { key, questionOf, run, onChange, own: new Map(), steps: [], isSaved: true, setAside: 0 });
    this.used = new Map(run.changes.map(({ question_id, ...change }) => [question_id, change]));
    this.load();
    addEventListener("storage", () => { this.load(); onChange(); });
    addEventListener("pageshow", (event) => { if (event.persisted) { this.load(); onChange(); } });
    addEventListener("beforeunload", (event) => { if (!this.isSaved && this.own.size) event.preventDefault(); });
  }

  load() {
    try {
      const { own = [], steps = [], input } = JSON.parse(localStorage.getItem(this.key) ?? "{}");
      const isKnown = (id) => input === this.run.input_hash || this.questionOf(id) || this.used.has(id);
      const ofThisData = own.filter(([id, change]) => isKnown(id) && this.isOfThisData(id, change));
      // Once a change has gone into a file and a run has had another review, that review is the newer word on it.
      const isPending = ([, { downloadedUnder }]) => [undefined, this.run.review_hash].includes(downloadedUnder) || this.used.size === 0;
      this.own = new Map(ofThisData.filter(isPending));
      this.setAside = own.length - ofThisData.length;
      this.steps = this.own.size === own.length ? steps : [];
    } catch {
      this.isSaved = false;
    }
  }

  isOfThisData(id, { question }) {
    const simple = (text) => text.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
    return !question || !this.questionOf(id) || simple(question) === simple(this.questionOf(id));
  }

  save(ids) {
    try {
      localStorage.setItem(this.key, JSON.stringify({ own: [...this.own], steps: this.steps, input: this.run.input_hash }));
      this.isSaved = true;
    } catch {
      this.isSaved = false;
    }
    this.onChange(ids);
  }

  of(id) {
    return this.own.get(id) ?? this.used.get(id) ?? {};
  }

  has(id) {
    const { drop, stance, responses } = this.of(id);
    return Boolean(drop || stance || responses);
  }

  ids() {
    return [...new Set([...this.used.keys(), ...this.own.keys()])].filter((id) => this.has(id));
  }

  put(id, change) {
    const effect = ({ drop, stance, responses }) => JSON.stringify([Boolean(drop), stance, responses]);
    // Only what differs from the run's review is kept, or it would hide a later review's line.
    if (effect(change) === effect(this.used.get(id) ?? {})) this.own.delete(id);
    else this.own.set(id, { ...change, question: this.questionOf(id) ?? change.question, downloadedUnder: undefined });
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
    this.change(this.ids().map((id) => ({ id, drop: undefined, stance: undefined, responses: undefined, note: undefined })));
  }

  markDownloaded() {
    for (const change of this.own.values()) change.downloadedUnder = this.run.review_hash;
    this.save([]);
  }

  asFile() {
    const line = (id) => {
      const { question, drop, stance, responses, note } = this.of(id);
      return `${JSON.stringify({ question_id: id, question, drop, stance, responses, note })}\n`;
    };
    return this.ids().map(line).join("");
  }

  // Throws at the first line that is not a change of this data, and then takes none.
  addFile(text, stances) {
    const edit = (line, at) => {
      if (!line.trim()) return [];
      const change = Review.parse(line, stances);
      if (!change) throw new Error(`Line ${at + 1} is not as this page writes them, so nothing was loaded. Give a file of your own to --review.`);
      if (!this.isOfThisData(change.id, change)) throw new Error(`Line ${at + 1} is about another question than ${change.id} is here, so nothing was loaded.`);
      return [change];
    };
    this.change(text.split(/\r\n?|\n/).flatMap(edit));
  }

  static parse(line, stances) {
    try {
      const { question_id: id, ...change } = JSON.parse(line);
      const tests = {
        question: (text) => typeof text === "string",
        note: (text) => typeof text === "string",
        drop: (drop) => typeof drop === "boolean",
        stance: (stance) => stances.includes(stance),
        responses: (replies) => replies.length > 0 && replies.every((reply) => typeof reply === "string" && reply.trim()),
      };
      const isValid = id != null && Object.entries(change).every(([key, value]) => Object.hasOwn(tests, key) && tests[key](value));
      return isValid ? { id: String(id), ...change } : undefined;
    } catch {
      return undefined;
    }
  }
}
