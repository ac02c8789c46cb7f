// One chart asks the kernel for Vega, and all charts on the page wait on the same promise.
const vega = (globalThis.hpwidgetsVega ??= { askedAt: -Infinity });
vega.loaded ??= new Promise((resolve) => (vega.resolve = resolve));

function askForVega(model) {
  // A later chart asks again, in case the first one's kernel is gone.
  if (Date.now() - vega.askedAt < 3000) return;
  vega.askedAt = Date.now();
  model.send("vega");
}

export default {
  // Here and not in `render`, whose listeners go if the chart leaves the page before the reply.
  initialize({ model }) {
    model.on("msg:custom", (_, [bundle]) => {
      vega.askedAt = Infinity;
      vega.resolve(import(URL.createObjectURL(new Blob([bundle], { type: "text/javascript" }))));
    });
  },

  render({ model, el }) {
    const canvas = document.createElement("div");
    const tools = document.createElement("div");
    tools.className = "hp-chart-tools";
    el.classList.add("hp-chart");
    el.append(canvas, tools);

    let view, drawnSpec, drawnRows, drawnWidth, drawing;
    const current = () => [model.get("spec"), model.get("datasets"), canvas.clientWidth];

    async function drawOnce() {
      const { embed } = await vega.loaded;
      const [spec, datasets, width] = current();
      const copies = structuredClone(datasets); // Vega writes into its rows.
      if (spec !== drawnSpec || width !== drawnWidth) {
        const fitted = spec.facet ? {} : { width, autosize: { type: "fit-x", contains: "padding" } };
        view?.finalize();
        // `ast` interprets expressions, so the page needs no permission to evaluate code.
        const options = { renderer: "svg", actions: false, ast: true };
        ({ view } = await embed(canvas, { ...spec, ...fitted, datasets: copies }, options));
      } else {
        for (const [name, rows] of Object.entries(copies)) view.data(name, rows);
        await view.resize().runAsync();
      }
      canvas.setAttribute("aria-label", model.get("title"));
      [drawnSpec, drawnRows, drawnWidth] = [spec, datasets, width];
      el.dispatchEvent(new CustomEvent("hp-drawn", { bubbles: true }));
    }

    // Changes that arrive during a drawing are taken together in the next one.
    async function draw() {
      if (drawing) return;
      drawing = true;
      try {
        const outdated = ([spec, rows, width]) =>
          width > 0 && (spec !== drawnSpec || rows !== drawnRows || width !== drawnWidth);
        while (outdated(current())) await drawOnce();
      } finally {
        drawing = false;
      }
    }

    for (const format of ["png", "svg"]) {
      const button = document.createElement("button");
      button.textContent = format.toUpperCase();
      button.title = button.ariaLabel = `Download this chart as ${format.toUpperCase()}`;
      button.onclick = async () => {
        if (warningDeclined(model)) return;
        const href = await view.toImageURL(format, format === "png" ? 3 : 1);
        make("a", { href, download: `${model.get("title")}.${format}` }).click();
      };
      tools.append(button);
    }

    model.on("change:spec", draw);
    model.on("change:datasets", draw);
    const resized = new ResizeObserver(() => requestAnimationFrame(draw));
    resized.observe(canvas);
    askForVega(model);
    return () => {
      resized.disconnect();
      view?.finalize();
    };
  },
};
