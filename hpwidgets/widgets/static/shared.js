const HANDOVER = "hpwidgets handover";

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const panelButton = (textContent) => make("button", { className: "jupyter-button hp-button", textContent });

const warningDeclined = (model) => model.get("warning") && !confirm(model.get("warning"));

// What is asked of the kernel must hold the last edit, which may still be on its way there.
async function editsAnswered(el) {
  while (el.closest(".hp-panel")?.querySelector(".hp-pending")) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

function saveFile(content, download) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  make("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
