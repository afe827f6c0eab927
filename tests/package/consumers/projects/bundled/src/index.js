import * as tabane from "tabane";
import { pay } from "../../common/pay.js";
import { answerOf, show } from "../../common/show.js";

show("page", pay(tabane));
show("worker", answerOf(new Worker(new URL("./worker.js", import.meta.url), { type: "module" })));
show("inline", import("tabane/inline").then(pay));
show("full", import("tabane/full").then(pay));
