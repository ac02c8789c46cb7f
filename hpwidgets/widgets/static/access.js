// What ipywidgets leaves out for keyboards and screen readers, added to every panel on the page.
const FOLD = ".hp-panel .jupyter-widget-Collapse-header";
const SCROLLING = ".hp-panel :is(.widget-html-content, .hp-code, .hp-cautions, .hp-refusal, .hp-chart > div)";

function describePanels() {
  const each = (selector, action) => document.querySelectorAll(selector).forEach(action);
  each(FOLD, (fold) => {
    const ariaExpanded = fold.parentElement.matches(".jupyter-widget-Collapse-open");
    Object.assign(fold, { tabIndex: 0, role: "button", ariaExpanded });
  });
  each(".hp-panel .widget-toggle-button", (tab) => (tab.ariaPressed = tab.matches(".mod-active")));
  each(".hp-panel .widget-slider", (slider) => {
    const handle = slider.querySelector("[role=slider]");
    if (!handle) return;
    handle.ariaLabel = slider.querySelector(".widget-label").textContent;
    handle.ariaValueText = slider.querySelector(".widget-readout").textContent;
  });
  each(SCROLLING, (box) => {
    const scrolls = box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 4;
    if (scrolls) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  });
}

if (!globalThis.hpwidgetsAccess) {
  globalThis.hpwidgetsAccess = true;
  let waiting;
  function soon() {
    clearTimeout(waiting);
    waiting = setTimeout(describePanels, 300);
  }
  new MutationObserver(soon).observe(document.body, { subtree: true, childList: true, attributeFilter: ["class"] });
  addEventListener("resize", soon);
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") describePanels();
    else if (event.target.matches(FOLD) && ["Enter", " "].includes(event.key)) {
      event.preventDefault();
      event.target.click();
    }
  }, true);
}
