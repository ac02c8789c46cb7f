const BEAT = 2000;
const BEATS_MISSED = 4;
const HANDOVER_KEEPS = 10 * 60_000;

export default {
  render({ model, el }) {
    const key = `hpwidgets ${location.pathname}`;
    const kept = () => (model.get("keeps") ? sessionStorage.getItem(key) : null);
    function keep() {
      // If the new text is over the browser's quota, older work must not come back in its place.
      sessionStorage.removeItem(key);
      sessionStorage.setItem(key, model.get("text"));
    }
    if (kept()) model.send({ restore: kept() });
    else if (model.get("text")) keep();
    function takeNow() {
      const sent = JSON.parse(localStorage.getItem(HANDOVER));
      localStorage.removeItem(HANDOVER);
      if (Date.now() - sent?.time < HANDOVER_KEEPS) model.send({ handover: sent.study });
    }
    // The lock lets one tab take it, if several are open. Pages served to a room have no locks.
    const take = () =>
      model.get("takes") && (navigator.locks ? navigator.locks.request(HANDOVER, takeNow) : takeNow());
    take();
    addEventListener("storage", take);
    model.on("change:text", keep);

    const banner = make("p", { role: "alert", hidden: true });
    banner.className = "hp-refusal";
    const save = make("button", { textContent: "Save the work" });
    save.onclick = () => saveFile(kept(), model.get("file_name"));
    banner.append(
      "hpwidgets is not answering, so changes made now may be lost. If it is busy with a long job, " +
        "wait. Otherwise reload this page, or start hpwidgets again. ",
      save,
    );
    el.classList.add("hp-lifeline");
    el.append(banner);

    // The kernel answers in order, so a reply means that everything before the ping is done.
    let sent = 0, answered = 0, awaited = 0, missed = 0;
    function ping() {
      try {
        model.send({ ping: ++sent });
      } catch {
        // The connection has closed, as on leaving the page. That counts as a missed beat.
      }
    }
    function show() {
      banner.hidden = missed < BEATS_MISSED;
      save.hidden = !kept() || !model.get("file_name");
      el.classList.toggle("hp-pending", answered < awaited || !banner.hidden);
    }
    function chosen({ target }) {
      const ours = el.closest(".hp-panel")?.contains(target) && !target.closest(".hp-editor");
      if (!ours || !target.matches("select, .widget-button, .widget-toggle-button")) return;
      ping();
      awaited = sent;
      show();
    }
    model.on("msg:custom", (reply) => {
      [answered, missed] = [reply.ping, 0];
      show();
    });
    const timer = setInterval(() => {
      if (answered < sent) missed += 1;
      if (answered >= sent || missed % BEATS_MISSED === 0) ping();
      show();
    }, BEAT);
    for (const type of ["change", "click"]) document.addEventListener(type, chosen);
    return () => {
      clearInterval(timer);
      removeEventListener("storage", take);
      for (const type of ["change", "click"]) document.removeEventListener(type, chosen);
    };
  },
};
