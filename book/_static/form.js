// A chapter's form: it checks values as `triptych run` does, and writes the command.
// A reader's text only ever reaches the page through `textContent` or `value`.
{
  const NUMBER = /^[+-]?(\d+(_\d+)*\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
  const WHOLE = /^([+-]?\d+(_\d+)*(\.0+)?|\d+e\d\d?)$/i;
  const TOKEN = /\s*([[\],]|"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^[\],\s"'][^[\],]*|\S)/g;

  let memory;
  try {
    memory = sessionStorage;
  } catch {} // A sandboxed page, such as a report in JupyterLab's viewer, may not even ask.

  /** Return the items of `a, b` or `[a, [b, "c, d"]]`. Throw if it is not well formed. */
  function readList(text) {
    if (!text.trim()) return [];
    if (!text.trim().startsWith("[")) return text.split(",").map((item) => item.trim());
    const tokens = [...text.matchAll(TOKEN)].map((match) => match[1].trim());
    const read = () => {
      const token = tokens.shift();
      if (token === "[") {
        const items = [];
        while (tokens[0] !== "]") {
          items.push(read());
          if (tokens[0] !== "]" && tokens.shift() !== ",") throw new SyntaxError(text);
        }
        tokens.shift();
        return items;
      }
      if (!token || `],"'`.includes(token)) throw new SyntaxError(text);
      if (token[0] === '"') return JSON.parse(token);
      return token[0] === "'" ? token.slice(1, -1).replaceAll("''", "'") : token;
    };
    const list = read();
    if (tokens.length) throw new SyntaxError(text);
    return list;
  }

  function writeList(item) {
    if (Array.isArray(item)) return `[${item.map(writeList).join(", ")}]`;
    return /^(?!null$)\w[\w./-]*$/.test(item) ? item : JSON.stringify(item);
  }

  /** Return whether some text, or a list of texts, spells a value that a JSON schema allows. */
  function fits(given, schema) {
    if (schema.anyOf) return schema.anyOf.some((option) => fits(given, option));
    if (schema.type === "array") return fitsList(given, schema);
    if (Array.isArray(given)) return false;
    const text = given.trim().toLowerCase();
    if (schema.enum) return schema.enum.some((choice) => `${choice}`.toLowerCase() === text);
    if (schema.type === "null") return text === "none" || text === "null";
    if (schema.type === "boolean") return /^(true|false|yes|no)$/.test(text);
    if (schema.type === "string") return !schema.format || text !== "";
    const number = Number(text.replaceAll("_", ""));
    const isSpelt = (schema.type === "integer" ? WHOLE : NUMBER).test(text) && isFinite(number);
    return isSpelt && !(number < schema.minimum) && !(number > schema.maximum);
  }

  function fitsList(given, schema) {
    let items;
    try {
      items = Array.isArray(given) ? given : readList(given);
    } catch {
      return false;
    }
    if (items.length < schema.minItems || items.length > schema.maxItems) return false;
    return items.every((item, place) => fits(item, schema.items ?? schema.prefixItems[place]));
  }

  /** Return a word as a POSIX shell needs it, as Python's `shlex.quote` does. */
  function quoted(word) {
    return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
  }

  function shellWords(text) {
    const words = text.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? [];
    return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  /** One parameter, with its <input> or <select>. */
  class Field {
    constructor(box) {
      this.box = box;
      this.input = box.querySelector("[name]");
      this.name = this.input.name;
      this.default = this.input.dataset.default;
      this.schema = JSON.parse(this.input.dataset.schema);
      const options = this.schema.anyOf ?? [this.schema];
      this.isList = options.some((option) => option.type === "array");
      this.isOptional = options.some((option) => option.type === "null");
      this.takesFiles = this.input.dataset.schema.includes('"file-path"');
      this.takesFolders = this.input.dataset.schema.includes('"directory-path"');
      if (this.isOptional || this.isList) this.input.placeholder = "none";
      const allowed = box.querySelector(".help small");
      const hasFlatItems = options.some(({ items }) => items && items.type !== "array");
      if (this.input.options) allowed.textContent = ""; // which its menu shows
      if (hasFlatItems) allowed.append(" Put commas between items.");
      if (this.default) allowed.append(` Default: ${this.default}.`);
    }

    get isChanged() {
      return this.input.value !== this.default;
    }

    /** The value, as it follows `-p NAME`. */
    get argument() {
      const empty = this.isOptional ? "none" : this.isList ? "[]" : "";
      return this.input.value || empty;
    }

    /** The items of a list, with none if what is typed is not a list. */
    get items() {
      const isUnset = this.isOptional && fits(this.argument, { type: "null" });
      return !isUnset && fits(this.argument, this.schema) ? readList(this.argument) : [];
    }

    set(value) {
      const text = Array.isArray(value) ? (value.length ? writeList(value) : "") : value;
      const choice = [...(this.input.options ?? [])].find(
        (option) => option.text.toLowerCase() === text.toLowerCase(),
      );
      this.input.value = choice?.value ?? text;
      if (this.isChanged) this.box.closest(".more")?.setAttribute("open", ""); // not to run unseen
      this.input.dispatchEvent(new Event("input", { bubbles: true }));
    }

    /** Show what is wrong with the value, or with no words that nothing is. */
    complain(...words) {
      this.box.querySelector(".problem").replaceChildren(...words);
      this.input.setAttribute("aria-invalid", words.length > 0);
    }

    get isSound() {
      return fits(this.argument, this.schema);
    }

    check() {
      const hint = /^\s*[-+]?\d+,\d+\s*$/.test(this.argument) ? " Write decimals with a point." : "";
      this.complain(...(this.isSound ? [] : [`Give ${this.input.dataset.allowed}.${hint}`]));
    }

    /** Unfold whatever hides the field, and put the cursor in it. */
    reveal() {
      for (let fold = this.box; (fold = fold.parentElement.closest("details")); ) fold.open = true;
      this.input.focus({ preventScroll: true });
      this.box.scrollIntoView({ block: "center", behavior: "instant" });
    }
  }

  class RerunForm extends HTMLElement {
    static element = element;

    connectedCallback() {
      this.chapter = this.getAttribute("chapter");
      this.form = this.querySelector("form");
      const fields = [...this.querySelectorAll(".field")].map((box) => new Field(box));
      this.fields = new Map(fields.map((field) => [field.name, field]));
      this.initial = this.typed();
      this.addCommand();
      this.addEventListener("submit", (event) => event.preventDefault());
      this.addEventListener("input", (event) => {
        this.fields.get(event.target.name)?.check();
        this.update();
      });
      this.fill(JSON.parse(memory?.getItem(location.pathname) ?? "{}"));
      this.update();
      for (const code of document.querySelectorAll("article code.literal")) this.offer(code);
      for (const link of document.querySelectorAll(`a[href="#${this.closest("[id]").id}"]`)) {
        link.addEventListener("click", () => (this.closest("details").open = true));
      }
    }

    addCommand() {
      this.command = element("pre", { ariaLabel: "The command" });
      this.status = element("span", { className: "status", role: "status" });
      const copy = element("button", { type: "button" }, "Copy the command");
      copy.onclick = async () => {
        if (!this.check()) return;
        getSelection().selectAllChildren(this.command);
        this.status.textContent = "Selected.";
        await navigator.clipboard?.writeText(this.command.textContent);
        if (navigator.clipboard) this.status.textContent = "Copied.";
      };
      const reset = element("button", { type: "button" }, "Reset");
      reset.onclick = () => this.fill(this.initial);
      this.actions = element("div", { className: "actions" }, copy, reset, this.status);
      const serve = element("code", {}, "triptych serve");
      this.advice = element("p", { className: "help" }, "Paste this into a terminal. Or start ");
      this.advice.append(serve, ", and this form gains a Run button.");
      this.form.append(this.actions);
      this.append(this.command, this.advice);
    }

    typed() {
      return Object.fromEntries([...this.fields].map(([name, { input }]) => [name, input.value]));
    }

    fill(texts) {
      for (const [name, text] of Object.entries(texts)) this.fields.get(name)?.set(text);
    }

    /** Return the values that are not the defaults, as they follow `-p`. */
    values() {
      const changed = [...this.fields.values()].filter((field) => field.isChanged);
      return Object.fromEntries(changed.map((field) => [field.name, field.argument]));
    }

    /** Return whether every value is allowed. If not, lead to the first that is not. */
    check() {
      for (const field of this.fields.values()) field.check();
      const wrong = [...this.fields.values()].find((field) => !field.isSound);
      wrong?.reveal();
      return !wrong;
    }

    update() {
      const options = Object.entries(this.values()).flatMap((pair) => ["-p", ...pair]);
      const wrong = [...this.fields.values()].find((field) => !field.isSound);
      this.command.textContent = wrong
        ? `# Correct ${wrong.name}, and the command appears here.`
        : ["triptych", "run", this.chapter, ...options].map(quoted).join(" ");
      this.status.textContent = "";
      for (const field of this.fields.values()) field.box.classList.toggle("set", field.isChanged);
      // What was typed outlives a reload.
      const edits = Object.entries(this.typed()).filter(([k, text]) => text !== this.initial[k]);
      memory?.setItem(location.pathname, JSON.stringify(Object.fromEntries(edits)));
    }

    /** Turn inline code of the form `-p NAME VALUE` into a button that fills in that field. */
    offer(code) {
      const [flag, name, value, ...rest] = shellWords(code.textContent.replaceAll("\u00a0", " "));
      const field = this.fields.get(name);
      if (flag !== "-p" || !field || value === undefined || rest.length) return;
      if (field.takesFiles || field.takesFolders || !fits(value, field.schema)) return;

      // A list that begins empty, such as one of corrections, gathers all that is chosen.
      const gathers = field.isList && !field.isOptional && !field.default;
      const holds = (items) => (item) => items.map(writeList).includes(writeList(item));
      // An offer may repeat what this run already had, which is not for it to take back.
      const had = gathers ? readList(this.initial[name]) : [];
      const offered = gathers ? readList(value).filter((item) => !holds(had)(item)) : [];
      if (gathers && !offered.length) return;
      const isChosen = () =>
        gathers ? offered.every(holds(field.items)) : field.argument === value;
      const button = element("button", { type: "button", className: "choice" });
      const onward = element("button", { type: "button", className: "link" }, "Go to the form");
      button.title = `Put this into ${name}, in the form`;
      button.onclick = () => {
        if (gathers && !field.isSound) return field.reveal(); // or what is typed would be lost
        const others = gathers ? field.items.filter((item) => !holds(offered)(item)) : [];
        if (isChosen()) field.set(gathers ? others : this.initial[name]);
        else field.set(gathers ? [...others, ...offered] : value);
      };
      onward.onclick = () => field.reveal();
      const show = () => {
        button.ariaPressed = isChosen();
        onward.hidden = !isChosen();
      };
      field.input.addEventListener("input", show);
      show();
      code.replaceWith(button, onward);
      button.append(code);
    }
  }

  customElements.define("rerun-form", RerunForm);
}
