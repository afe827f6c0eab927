import assert from "node:assert/strict";
import test from "node:test";
import * as ui from "./designer.js";
import { withBrowser, withPage } from "./harness.js";

const library = (page) => page.getByRole("dialog", { name: "Library" });
const differences = (page) => page.getByRole("dialog", { name: "Comparison" }).locator(".differences").getByRole("button");

test("a draft that is replaced goes to the library, and is opened, compared and deleted there", () =>
  withPage(async (page) => {
    await ui.rename(page, "Task: Submit claim", "Mine");
    await ui.startBlank(page, "");
    assert.equal(await ui.canvas(page).getByRole("button", { name: "Add step" }).count(), 1);
    await page.getByRole("button", { name: "Order fulfilment" }).click();
    await ui.shape(page, "Service call: Reserve stock").waitFor();
    await ui.expectSaveStatus(page, "Saved");
    await page.reload();

    await ui.button(page, "Library").click();
    await ui.button(library(page).getByRole("listitem"), "Open").click();
    await ui.rename(page, "Task: Mine", "Ours");
    await ui.shape(page, "Service call: Check budget").click();
    await page.keyboard.press("Delete");
    await ui.button(page, "Library").click();
    await ui.button(library(page), "Compare").click();
    await ui.eventually(() => differences(page).allInnerTexts(), ["Changed\nOurs", "Removed\nCheck budget"]);
    assert.deepEqual(await page.locator("del, ins").allInnerTexts(), ["Mine", "Ours"]);
    assert.deepEqual(await page.locator(".pane .word").allTextContents(), ["Changed", "Removed", "Changed"]);
    await page.keyboard.press("Escape");

    await ui.button(page, "Library").click();
    await ui.button(page, "Keep the draft as a version").click();
    await library(page).getByText("1 earlier version").waitFor();
    await ui.button(library(page), "Delete").click();
    await ui.button(page, "Delete for good").click();
    await library(page).getByText("1 earlier version").waitFor({ state: "detached" });
    await library(page).getByText("11 steps").waitFor();
  }));

test("the draft is compared with a file", () =>
  withPage(async (page) => {
    const older = await ui.savedDefinition(page);
    older.body.steps.pop();
    await ui.command(page, "Compare with");
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("option", { name: "A file…" }).click()]);
    await chooser.setFiles({ name: "older.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(older)) });
    await ui.eventually(() => differences(page).count(), 4);
    await page.getByRole("group", { name: "The draft" }).getByText("Pay by hand").waitFor();
  }));

test("the exported SVG stands alone, and its names are text", () =>
  withPage(async (page) => {
    await ui.rename(page, "Task: Submit claim", "<b>申請</b> & co");
    const { name, text } = await ui.download(page, "Export SVG");
    assert.equal(name, "expense.svg");
    assert.doesNotMatch(text, /href|url\(|var\(|foreignObject/);
    await page.goto(`data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`);
    const words = await page.locator("text").allTextContents();
    for (const expected of ["<b>申請</b> & co", "Managers · due in 2 days", "Pay by hand"]) assert.ok(words.includes(expected), expected);
  }));

test("two tabs work on different processes without asking, and neither loses its own", () =>
  withBrowser(async ({ open }) => {
    const [first, second] = [await open(), await open()];
    await ui.startBlank(second, "Other");
    await ui.expectSaveStatus(second, "Saved");
    await ui.rename(first, "Task: Submit claim", "Mine");
    await ui.expectSaveStatus(first, "Saved");
    await second.reload();
    await second.getByRole("heading", { name: "Other" }).waitFor();
    await second.close();
    await ui.button(first, "Library").click();
    await library(first).getByRole("listitem", { name: "Other" }).waitFor();
  }));
