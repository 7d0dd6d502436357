"use strict";
const problems = [...document.querySelectorAll("[data-wrong]")];
let firstTries = 0;

function settle(step, words) {
  const button = step.querySelector("button");
  button.textContent = words;
  button.setAttribute("aria-label", `Step ${step.dataset.step}: ${words}`);
  button.setAttribute("aria-disabled", "true");
}

function choose(problem, step) {
  if (step.querySelector("[aria-disabled]")) return;
  const reply = problem.querySelector(".reply");
  if (step.dataset.step !== problem.dataset.wrong) {
    settle(step, "Holds");
    reply.textContent = `Step ${step.dataset.step} holds. Try another.`;
    return;
  }
  if (!problem.querySelector("[aria-disabled]")) firstTries += 1;
  for (const other of problem.querySelectorAll(".step")) {
    settle(other, other === step ? "Wrong" : "Holds");
  }
  step.classList.add("found");
  problem.classList.add("solved");
  problem.querySelector(".finding").hidden = false;
  reply.textContent = `Yes: step ${step.dataset.step} is false.`;
  const solved = document.querySelectorAll(".solved").length;
  document.getElementById("tally").textContent =
    `Found ${solved} of ${problems.length}, ${firstTries} at the first try.`;
}

for (const problem of problems) {
  for (const step of problem.querySelectorAll(".step")) {
    step.addEventListener("click", () => choose(problem, step));
  }
}
