export default {
  render({ model, el }) {
    const button = panelButton();
    let request = null;
    const show = () => {
      button.textContent = request ? "Preparing…" : model.get("label");
      button.ariaBusy = String(Boolean(request));
    };
    button.onclick = async () => {
      if (request || warningDeclined(model)) return;
      request = String(Math.random());
      show();
      await editsAnswered(el);
      model.send(request);
    };
    model.on("msg:custom", (answer, [content]) => {
      if (answer.request !== request) return;
      request = null;
      show();
      if (content) saveFile(content, answer.name);
    });
    show();
    el.append(button);
  },
};
