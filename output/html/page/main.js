// Starts the page.
import { Alignment } from "./alignment.js";
import { connectControls } from "./controls.js";
import { readPageData, unpackLines } from "./data.js";
import { Differences } from "./differences.js";
import { within } from "./dom.js";
import { Run } from "./run.js";
import { Stepper } from "./stepper.js";
import { connectTheme } from "./theme.js";
import { connectTwoRuns } from "./two_runs.js";
import { connectWhy } from "./views/why.js";

async function start() {
  const { runs, comparison } = readPageData();
  const title = runs.map((run) => run.command).join("  vs  ");
  document.title = `${title} · ripwalk`;
  within(document, "#command").textContent = title;
  document.body.classList.toggle("comparing", comparison !== undefined);

  const unpacked = await Promise.all(runs.map((run) => unpackLines(run.pool)));
  const opened = runs.map((run, i) => new Run(run, unpacked[i]));
  const alignment = comparison && new Alignment(comparison.pairs, opened);
  const stepper = new Stepper(opened, alignment);
  connectControls(stepper);
  connectWhy();
  if (alignment) connectTwoRuns(stepper, alignment);
  connectTheme(() => stepper.panes.forEach((pane) => pane.timeline.repaint()));
  const differences = comparison && new Differences(comparison, stepper);
  const { run } = stepper.active;
  if (location.hash) stepper.readAddress();
  else if (differences) differences.showPlace(0, false);
  else stepper.show([run.notesAt(run.end).some(({ kind }) => kind === "crash") ? run.end : 0]);
  addEventListener("resize", () => stepper.show(stepper.moments()));
}

start().then(
  () => within(document, "#loading").remove(),
  (error) => {
    within(document, "#loading").textContent = `This page can't be shown: ${error}`;
    throw error;
  },
);
