const PAGE = 25;
const TYPING_PAUSE = 400;

const button = (textContent, onclick, properties = {}) =>
  make("button", { type: "button", textContent, onclick, ...properties });

export default {
  render({ model, el }) {
    const columns = model.get("columns");
    const growable = model.get("growable");
    const main = columns.filter((column) => !column.optional);
    const optional = columns.filter((column) => column.optional);
    const span = main.length + (growable ? 2 : 0);
    const blank = () => Object.fromEntries(columns.map((column) => [column.key, column.default]));

    let rows = model.get("rows");
    let page = 0;
    let timer = null;
    const opened = new Set();
    const lines = [];

    const showPending = () =>
      el.classList.toggle("hp-pending", timer !== null || model.get("answered") < model.get("edits"));

    function send(pasted) {
      clearTimeout(timer);
      timer = null;
      const edits = model.get("edits") + 1;
      model.set("edits", edits);
      model.set("based_on", model.get("loads"));
      model.set("rows", rows);
      if (pasted) model.set("pasted", { ...pasted, edits });
      model.save_changes();
      showPending();
    }

    function edit(index, cells, { typing = false } = {}) {
      rows = [...rows];
      rows[index] = { ...(rows[index] ?? blank()), ...cells };
      if (typing) {
        clearTimeout(timer);
        timer = setTimeout(send, TYPING_PAUSE);
        showPending();
        show();
      } else send();
    }

    function field(column, line) {
      const tag = { choice: "select", text: "textarea" }[column.kind] ?? "input";
      const input = make(tag, { title: column.hint, spellcheck: false, autocomplete: "off" });
      input.dataset.key = column.key;
      if (tag === "textarea") input.rows = 1;
      if (tag === "input") input.inputMode = "decimal";
      for (const choice of column.choices) input.append(new Option(choice || column.blank, choice));
      input.oninput = () => edit(line.index, { [column.key]: input.value }, { typing: true });
      input.onchange = () => timer !== null && send();
      input.onkeydown = (event) => {
        const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (!step || tag === "select" || event.isComposing) return;
        event.preventDefault();
        if (timer !== null) send();
        focus(line.index + step, column.key);
      };
      input.onpaste = (event) => {
        const text = event.clipboardData.getData("text/plain");
        const cells = text.replace(/[\r\n]+$/, "").split(/\t|\r\n?|\n/);
        if (cells.length < 2 || (!growable && tag === "textarea")) return;
        event.preventDefault();
        if (growable) return send({ text, row: line.index, key: column.key });
        const across = columns.slice(columns.indexOf(column)).slice(0, cells.length);
        edit(line.index, Object.fromEntries(across.map(({ key }, n) => [key, cells[n]])));
      };
      line.inputs.push([column, input]);
      if (column.kind !== "slider") return input;
      const slider = make("input", { type: "range", min: 0, max: 100, title: column.hint });
      slider.oninput = () => edit(line.index, { [column.key]: slider.value });
      line.inputs.push([column, slider]);
      return make("div", { className: "hp-slider" }, slider, input);
    }

    function addLine() {
      const line = { inputs: [], number: make("th", { scope: "row" }) };
      const cells = main.map((column) => {
        const cell = make("td", { className: `hp-${column.kind}-cell` }, field(column, line));
        cell.dataset.label = column.label;
        return cell;
      });
      line.remove = button("×", () => {
        rows = rows.toSpliced(line.index, 1);
        opened.clear();
        send();
      });
      const extras = optional.map((column) => make("label", {}, column.label, field(column, line)));
      const wide = (className, ...content) =>
        make("tr", { className }, make("td", { colSpan: span }, ...content));
      line.extras = wide("hp-extras", ...extras);
      line.problems = wide("hp-problems");
      const all = growable ? [line.number, ...cells, make("td", { className: "hp-remove" }, line.remove)] : cells;
      line.body = make("tbody", {}, make("tr", {}, ...all), line.extras, line.problems);
      table.append(line.body);
      lines.push(line);
    }

    function showProblems(line, marks) {
      const state = JSON.stringify([line.index, marks]);
      if (line.state === state) return;
      line.state = state;
      line.problems.hidden = !marks.length;
      const fixButton = ({ label, cells }) =>
        button(label, () => {
          const [key] = Object.keys(cells);
          if (cells[key] === "") opened.add(line.index);
          else edit(line.index, cells);
          focus(line.index, key);
        });
      const name = (mark) => columns.find((column) => column.key === mark.key)?.label;
      const notes = marks.map((mark) =>
        make("p", { role: "alert" }, `${name(mark)}: ${mark.message} `, ...mark.fixes.map(fixButton)),
      );
      line.problems.firstChild.replaceChildren(...notes);
    }

    function show() {
      const count = rows.length + (growable ? 1 : 0); // The last line is for a new row.
      page = Math.min(page, Math.max(0, Math.ceil(count / PAGE) - 1));
      const first = page * PAGE;
      const shown = Math.min(PAGE, count - first);
      while (lines.length < shown) addLine();
      while (lines.length > shown) lines.pop().body.remove();
      const marks = model.get("marks");
      lines.forEach((line, offset) => {
        line.index = first + offset;
        const row = rows[line.index] ?? blank();
        const own = marks.filter((mark) => mark.row === line.index);
        for (const [column, input] of line.inputs) {
          const text = row[column.key] ?? "";
          const value = input.type === "range" ? String(Math.round(parseFloat(text) || 0)) : text;
          if (input.value !== value) input.value = value;
          const what = input.type === "range" ? `${column.label} slider` : column.label;
          input.ariaLabel = growable ? `${what}, row ${line.index + 1}` : what;
          input.ariaInvalid = String(own.some((mark) => mark.key === column.key));
        }
        if (optional.some((column) => row[column.key])) opened.add(line.index);
        line.extras.hidden = !(more.checked || opened.has(line.index));
        line.number.textContent = line.index + 1;
        line.body.classList.toggle("hp-new", line.index >= rows.length);
        line.remove.ariaLabel = line.remove.title = `Remove row ${line.index + 1}`;
        showProblems(line, own);
      });
      pager.hidden = count <= PAGE;
      position.textContent = `Rows ${first + 1} to ${first + shown} of ${count}`;
      nextProblem.hidden = marks.every((mark) => Math.floor(mark.row / PAGE) === page);
    }

    function focus(index, key) {
      if (index < 0 || index > rows.length - (growable ? 0 : 1)) return;
      page = Math.floor(index / PAGE);
      show();
      const input = lines[index % PAGE].body.querySelector(`[data-key="${key}"]`);
      input.focus();
      input.select?.();
    }

    function turn(step) {
      page = Math.max(0, page + step);
      show();
    }

    const heads = main.map((column) => {
      const head = make("th", { scope: "col", title: column.hint }, column.label);
      head.style.width = column.width;
      return head;
    });
    const edge = () => make("td", { className: "hp-edge" });
    const header = make("tr", {}, ...(growable ? [edge(), ...heads, edge()] : heads));
    const table = make("table", { ariaLabel: model.get("label") }, make("thead", {}, header));

    const more = make("input", { type: "checkbox", onchange: show });
    const position = make("span");
    const nextProblem = button("Go to the next problem", () => {
      const marks = model.get("marks");
      const mark = marks.find(({ row }) => row >= (page + 1) * PAGE) ?? marks[0];
      focus(mark.row, mark.key);
    });
    const turns = [button("Previous", () => turn(-1)), position, button("Next", () => turn(1))];
    const pager = make("span", {}, ...turns, nextProblem);
    const moreLabel = `Show ${optional.map((column) => column.label.toLowerCase()).join(", ")}`;
    const showMore = optional.length ? make("label", {}, more, moreLabel) : make("span", {});
    const footer = make("div", { className: "hp-editor-footer" }, showMore, pager);

    const pasteBox = make("textarea", { className: "hp-paste", rows: 1 });
    pasteBox.placeholder = "Copy a table in your spreadsheet, click here, and paste";
    pasteBox.ariaLabel = "Paste a table from a spreadsheet";
    pasteBox.oninput = (event) => {
      if (event.inputType !== "insertFromPaste" && !/[\t\n]/.test(pasteBox.value)) return;
      send({ text: pasteBox.value, row: null, key: "" });
      pasteBox.value = "";
    };

    el.classList.add("hp-editor");
    el.append(...(growable ? [pasteBox, table, footer] : [table]));
    // JupyterLab would take typed letters for its own shortcuts.
    el.addEventListener("keydown", (event) => event.stopPropagation());
    model.on("change:rows", () => {
      if (model.get("rows") !== rows) opened.clear();
      rows = model.get("rows");
      show();
    });
    model.on("change:loads", () => {
      clearTimeout(timer);
      [timer, rows] = [null, model.get("rows")];
      show();
      showPending();
    });
    model.on("change:marks", show);
    model.on("change:answered", showPending);
    show();
  },
};
