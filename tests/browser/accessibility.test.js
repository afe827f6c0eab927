import assert from "node:assert/strict";
import test from "node:test";
import { audit } from "./audit.js";
import * as ui from "./designer.js";
import { withPage } from "./harness.js";

test("axe-core finds no violation in any view of Design, in either theme", () =>
  withPage(async (page) => {
    await ui.shape(page, "Task: Manager approval").click();
    await ui.inspector(page).locator("summary").first().click();
    await ui.field(page, "Assignee").fill("${p");
    await ui.expectProblems(page, "1 error");
    await audit(page, "design");
    await page.keyboard.press("Control+z");
    await ui.canvas(page).press("a");
    await audit(page, "palette");
    for (const key of ["Escape", "Space", "Control+a"]) await page.keyboard.press(key);
    await page.getByRole("searchbox").fill("pay");
    await audit(page, "selection and search");
    await page.keyboard.press("Escape");
    await ui.rename(page, "Task: Submit claim", "Changed");
    await ui.button(page, "Source").click();
    await page.getByRole("textbox", { name: "Source" }).press("x");
    await audit(page, "source");
    await ui.button(page, "Discard").click();
    await ui.button(page, "Canvas").click();
    await page.keyboard.press("?");
    await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
    await audit(page, "shortcuts");
    await page.keyboard.press("Escape");
    await ui.startBlank(page, "");
    await audit(page, "blank");
    await ui.button(page, "Library").click();
    await ui.button(page, "Compare").waitFor();
    await audit(page, "library");
    await ui.button(page, "Compare").click();
    await page.getByRole("dialog", { name: "Comparison" }).waitFor();
    await audit(page, "comparison");
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Expense approval" }).click();
    await page.setViewportSize({ width: 900, height: 700 });
    await audit(page, "narrow");
  }, { reducedMotion: "reduce" }));

test("a chosen theme overrides the system's, and is there after a reload", () =>
  withPage(async (page) => {
    const background = () => ui.canvas(page).evaluate((canvas) => getComputedStyle(canvas).backgroundColor);
    assert.equal(await background(), "rgb(248, 250, 252)");
    await ui.command(page, "Theme");
    await ui.pick(page, "Dark");
    await page.reload();
    await ui.eventually(background, "rgb(11, 17, 32)");
  }));

test("with forced colours the selection is outlined, and with reduced motion nothing is animated", () =>
  withPage(async (page) => {
    await ui.shape(page, "Task: Submit claim").click();
    await page.keyboard.press("Control+c");
    const style = (locator, property) => locator.evaluate((element, property) => getComputedStyle(element)[property], property);
    assert.equal(await style(ui.row(page, "Task: Submit claim"), "outlineStyle"), "solid");
    assert.equal(await style(page.locator(".notice"), "animationName"), "none");
  }, { forcedColors: "active", reducedMotion: "reduce" }));
