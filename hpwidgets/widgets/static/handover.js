// The triangulation page's lifeline takes what is left under HANDOVER.
const WAIT = 500;

export default {
  render({ model, el }) {
    if (!location.pathname.includes("/voila/render/")) return;
    const button = panelButton("Send to triangulation");
    const status = make("span", { role: "status" });
    let request = null;
    button.onclick = async () => {
      request = String(Math.random());
      status.textContent = " Sending…";
      await editsAnswered(el);
      model.send(request);
    };
    model.on("msg:custom", (answer) => {
      if (answer.request !== request) return;
      status.textContent = "";
      if (!answer.study) return;
      localStorage.setItem(HANDOVER, JSON.stringify({ study: answer.study, time: Date.now() }));
      setTimeout(() => {
        if (!localStorage.getItem(HANDOVER)) return (status.textContent = " Sent to its open tab.");
        const link = make("a", { href: "triangulation.ipynb", target: "_blank", textContent: "Open it" });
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
