"use strict";
const tools = document.querySelector(".tools");
const control = (name) => tools.querySelector(`[name=${name}]`);
const filters = ["words", "status", "section"].map(control);
const claims = [...document.querySelectorAll(".claim")];
const folded = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();

// A claim is found by what it says itself, not by the names of those that it links to.
const ownWords = (claim) =>
  [...claim.querySelectorAll("h3, .origin, .why, .reason, .written, .unread")]
    .map((part) => folded(part.textContent))
    .join(" ");

function filter() {
  const [words, status, section] = filters.map((field) => field.value);
  const wanted = folded(words).split(/\s+/).filter(Boolean);
  for (const claim of claims) {
    claim.words ??= ownWords(claim);
    claim.hidden = !(
      wanted.every((word) => claim.words.includes(word)) &&
      ["", claim.dataset.status].includes(status) &&
      ["", claim.parentElement.id].includes(section)
    );
  }
  for (const topic of document.querySelectorAll(".topic")) {
    topic.hidden = !topic.querySelector(".claim:not([hidden])");
  }
  const shown = claims.filter((claim) => !claim.hidden).length;
  const narrowed = wanted.length || status || section;
  tools.querySelector("output").value = narrowed ? `${shown} of ${claims.length}` : "";
}

function veil(derivation) {
  const steps = derivation.querySelectorAll(".step, .alone:has(*)");
  if (!steps.length) return;
  derivation.querySelector(".reveal")?.remove();
  const button = Object.assign(document.createElement("button"), { className: "reveal" });
  let shown = 0;
  const update = () => {
    steps.forEach((step, i) => step.classList.toggle("veiled", i >= shown));
    button.ariaDisabled = shown === steps.length;
    button.textContent =
      shown < steps.length ? `Show step ${shown + 1} of ${steps.length}` : "All steps shown";
  };
  button.addEventListener("click", () => {
    shown = Math.min(shown + 1, steps.length);
    update();
  });
  derivation.append(button);
  update();
}

function toggle(name, change) {
  control(name).addEventListener("click", ({ currentTarget: button }) => {
    const pressed = button.ariaPressed !== "true";
    button.ariaPressed = pressed;
    change(pressed);
  });
}

toggle("study", (on) => {
  document.body.classList.toggle("studying", on);
  if (on) document.querySelectorAll(".derivation").forEach(veil);
});
toggle("unfold", (on) => {
  document.querySelectorAll(".claim details").forEach((fold) => (fold.open = on));
});
for (const field of filters) {
  field.addEventListener("input", () => {
    filter();
    if (tools.parentElement.getBoundingClientRect().top < 0) tools.parentElement.scrollIntoView();
  });
}

// A link to something that the filters hide clears them.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  if (link && document.getElementById(link.hash.slice(1))?.closest("[hidden]")) {
    filters.forEach((field) => (field.value = ""));
    filter();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    control("words").focus();
  }
});
tools.hidden = false;
