import assert from "node:assert/strict";
import test from "node:test";
import * as ui from "./designer.js";
import { withPage } from "./harness.js";

const source = (page) => page.getByRole("textbox", { name: "Source" });

test("a variable is renamed with its uses, in one step of the history", () =>
  withPage(async (page) => {
    const original = (await ui.download(page)).text;
    await ui.button(page, "Uses of approved").click();
    await page.getByRole("dialog", { name: "4 uses of approved" }).waitFor();
    await ui.pick(page, "Rename");
    // On its way, the name is that of another variable.
    await page.keyboard.type("paid");
    await ui.inspector(page).getByRole("alert").getByText("paid means something else").waitFor();
    await page.keyboard.type("Off");
    await ui.notices(page).getByText("Renamed approved to paidOff in 4 fields.").waitFor();
    const renamed = JSON.parse(original.replace(/(?<=["!])approved/g, "paidOff"));
    assert.deepEqual(await ui.savedDefinition(page), renamed);
    await page.keyboard.press("Control+z");
    assert.equal((await ui.download(page)).text, original);
  }));

test("an expression completes variables and functions, and an unknown name can be declared", () =>
  withPage(async (page) => {
    await ui.shape(page, "While loop: Until approved").click();
    const condition = ui.field(page, "Condition");
    await condition.fill("'経費' != ");
    await condition.pressSequentially("upp");
    await page.keyboard.press("Tab");
    await page.keyboard.type("p");
    for (const key of ["ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
    await page.keyboard.type(") && with");
    await page.getByRole("option", { name: "withinBudget" }).click();
    await page.keyboard.type(" && urgent");
    assert.equal(await condition.inputValue(), "'経費' != upper(purpose) && withinBudget && urgent");
    await ui.expectProblems(page, "1 error");
    await ui.button(ui.inspector(page), "Declare").click();
    await ui.expectProblems(page, "No problems");
  }));

test("a form is built from variables and from new fields", () =>
  withPage(async (page) => {
    await ui.shape(page, "Task: Chase the approval").click();
    await ui.button(page, "Add form field").click();
    await ui.pick(page, "Purpose");
    await ui.button(page, "Add form field").click();
    await page.keyboard.type("Next step");
    await page.getByRole("option", { name: "Choice: Next step" }).click();
    await page.keyboard.type("Wait\nRefuse");
    await ui.field(page, "Form field 2 required").check();
    await ui.inspector(page).getByText("Wait / Refuse").waitFor();
    await ui.button(page, "Move form field 2 up").click();
    const { variables, body } = await ui.savedDefinition(page);
    assert.deepEqual(body.steps[0].body.steps[1].branches[1].onEvent[0].body.form, [
      { name: "nextStep", type: "string", label: "Next step", required: true, options: ["Wait", "Refuse"] },
      { name: "purpose", type: "string", label: "Purpose" },
    ]);
    assert.deepEqual(variables.at(-1), { name: "nextStep", type: "string" });
    await ui.expectProblems(page, "No problems");
  }));

test("the source is the saved file, edits go both ways, and text that cannot be read is kept", () =>
  withPage(async (page) => {
    await ui.shape(page, "Task: Submit claim").click();
    await ui.button(page, "Source").click();
    const { text } = await ui.download(page);
    assert.equal(await source(page).inputValue(), text);
    await source(page).fill(text.replace("Submit claim", "File claim"));
    await ui.eventually(() => ui.field(page, "Name").inputValue(), "File claim");
    await ui.field(page, "Name").fill("Hand in");
    await ui.eventually(() => source(page).inputValue(), text.replace("Submit claim", "Hand in"));

    const broken = text.replace('"task"', '"tusk"');
    await source(page).fill(broken);
    await page.getByText(/Line \d+, column \d+.*tusk/).waitFor();
    await ui.button(page, "Canvas").click();
    await ui.shape(page, "Task: Hand in").waitFor();
    await page.keyboard.press("Control+e");
    assert.equal(await source(page).inputValue(), broken);
    await ui.button(page, "Go there").click();
    assert.equal(await source(page).evaluate((area) => area.value.slice(area.selectionStart, area.selectionStart + 6)), '"tusk"');
    await ui.button(page, "Discard").click();
    await ui.eventually(() => source(page).inputValue(), text.replace("Submit claim", "Hand in"));
  }));
