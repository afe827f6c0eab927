// The designer in Japanese.
import assert from "node:assert/strict";
import test from "node:test";
import { button } from "./designer.js";
import { withBrowser } from "./harness.js";

const PROCESS = { id: "承認", variables: [{ name: "可否", type: "boolean" }], body: { id: "確認", kind: "task", candidateGroups: ["総務"], due: "P2D", form: [{ name: "可否", type: "boolean", required: true }] } };
/** Formats, keys, and samples of what is typed. */
const NOT_ENGLISH = /^(Tabane|SVG|BPMN|JSON|CSV|XML|Ctrl|Shift|Alt|Enter|Space|Delete|Up|Down|Left|Right|cron|joinFailure)$/;

/** The English words in the page's texts and accessible names. */
async function english(page) {
  const shown = await page.evaluate(() => {
    const names = [...document.querySelectorAll(".app [aria-label], .app [title], .app option")].map((it) => `${it.ariaLabel ?? ""} ${it.title} ${it.text ?? ""}`);
    return `${document.querySelector(".app").innerText} ${names.join(" ")}`;
  });
  return [...new Set(shown.match(/[A-Za-z]{3,}/g))].filter((word) => !NOT_ENGLISH.test(word));
}

test("a process is drawn, inspected and run without an English word", () =>
  withBrowser(
    async ({ context, url }) => {
      const page = await context.newPage();
      await page.goto(url);
      await page.locator("input.to-open").setInputFiles({ name: "承認", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(PROCESS)) });
      await button(page, "タスク: 確認").click();
      await page.getByText("総務 · 期限 2 日").waitFor();
      await page.getByText("詳細設定").click();
      assert.deepEqual(await english(page), []);
      for (const key of ["a", "Control+k"]) {
        await page.getByRole("application").press(key);
        await page.getByRole("listbox").getByRole("option").first().waitFor();
        assert.deepEqual((await english(page)).filter((word) => !/^(task|Review|legal|amount)$/.test(word)), []);
        await page.keyboard.press("Escape");
      }
      await button(page, "実行").click();
      await button(page, "完了する").click();
      await page.getByRole("region", { name: "タイムライン" }).getByText("が終了").waitFor();
      // Values are shown as JSON, and the inspector has the engine's own name for a state.
      assert.deepEqual((await english(page)).filter((word) => !/^(false|null|Completed)$/.test(word)), []);
    },
    { locale: "ja-JP" },
  ));
