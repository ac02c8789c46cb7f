export default {
  render({ model, el }) {
    const input = make("input", { type: "file", hidden: true });
    input.accept = model.get("accept");
    input.onchange = async () => {
      const [file] = input.files;
      if (!file) return;
      const buffers = file.size > model.get("max_bytes") ? [] : [await file.arrayBuffer()];
      model.send({ name: file.name, size: file.size }, undefined, buffers);
      input.value = ""; // So that the same file can be chosen again once corrected.
    };
    const button = panelButton(model.get("label"));
    button.title = model.get("hint");
    button.onclick = () => input.click();
    el.append(button, input);
  },
};
