// The triangulation page's lifeline takes what is left under this key.
const KEY = "hpwidgets handover";
const WAIT = 500;

export default {
  render({ model, el }) {
    if (!location.pathname.includes("/voila/render/")) return;
    const button = document.createElement("button");
    const status = Object.assign(document.createElement("span"), { role: "status" });
    Object.assign(button, { className: "jupyter-button hp-button", textContent: "Send to triangulation" });
    let request = null;
    button.onclick = async () => {
      request = String(Math.random());
      status.textContent = " Sending…";
      while (el.closest(".hp-panel")?.querySelector(".hp-pending")) {
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      model.send(request);
    };
    model.on("msg:custom", (answer) => {
      if (answer.request !== request) return;
      status.textContent = "";
      if (!answer.study) return;
      localStorage.setItem(KEY, JSON.stringify({ study: answer.study, time: Date.now() }));
      setTimeout(() => {
        if (!localStorage.getItem(KEY)) return (status.textContent = " Sent to its open tab.");
        const link = document.createElement("a");
        Object.assign(link, { href: "triangulation.ipynb", target: "_blank", textContent: "Open it" });
        // The link stays, in case the browser blocks the new tab.
        status.replaceChildren(" Sent. ", link);
        link.click();
      }, WAIT);
    });
    el.append(button, status);
    const outdate = () => status.replaceChildren();
    document.addEventListener("change", outdate);
    return () => document.removeEventListener("change", outdate);
  },
};
