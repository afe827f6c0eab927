// The service worker that keeps the site for when there is no network. The build fills in the names between % signs.
//
// The page comes from the network whenever that answers, so a new version is used from the next load on. Its worker
// waits until the last tab has closed, and only then deletes the files that tabs of earlier versions may still ask for.

const BUILD = "%BUILD%";
const FILES = "%FILES%".split(" ");
const { scope } = self.registration;
/** Other sites may share the origin. */
const PREFIX = `tabane ${scope} `;
const CACHE = `${PREFIX}%PAGE%`;
const PATIENCE_MILLISECONDS = 3000;

/** The oldest comes first. */
const ownCaches = async () => (await caches.keys()).filter((name) => name.startsWith(PREFIX));

async function keepSite() {
  const page = await fetch(scope, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(BUILD)) throw new Error("The page is of another version than this worker.");
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES);
  // The page comes last, so a cache that has one is complete.
  await cache.put(scope, page);
}

async function takeOver() {
  const hasSuccessor = self.registration.installing ?? self.registration.waiting;
  const outdated = (await ownCaches()).filter((name) => name !== CACHE && !hasSuccessor);
  await Promise.all(outdated.map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** @type {(url: string) => Promise<Response | undefined>} */
async function newestKept(url) {
  for (const cacheName of (await ownCaches()).reverse()) {
    const response = await caches.match(url, { cacheName, ignoreVary: true });
    if (response) return response;
  }
}

/** @type {(request: Request) => Promise<Response>} */
async function freshPage(request) {
  const fresh = fetch(request);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS));
  const answer = await Promise.race([fresh.catch(() => undefined), late]);
  return answer?.status < 500 ? answer : ((await newestKept(scope)) ?? fresh);
}

self.addEventListener("install", (event) => event.waitUntil(keepSite()));
self.addEventListener("activate", (event) => event.waitUntil(takeOver()));

// All else in the scope, such as the server's API, is left to the browser.
self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(scope)) return;
  const [path] = request.url.slice(scope.length).split(/[?#]/);
  if (request.mode === "navigate" && ["", "index.html"].includes(path)) {
    event.respondWith(freshPage(request));
  } else if (/^(build-\d+\/|favicon)/.test(path)) {
    event.respondWith(newestKept(request.url).then((kept) => kept ?? fetch(request)));
  }
});
