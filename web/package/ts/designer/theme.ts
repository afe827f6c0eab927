// A frame inherits nothing, so the page's colours are copied into it. An unseen probe takes each of them, and the end of
// its transition tells when one has changed.

const COLOURS = ["accent", "accent-wash", "canvas", "surface", "sunken", "ink", "quiet", "line", "border", "rule"];
const UNSET = "rgba(0, 0, 0, 0)";

export const PROBE_STYLE = `
  i { position: absolute; visibility: hidden; forced-color-adjust: none; transition: color 1ms; }
  #scheme { color: light-dark(${UNSET}, #fff); }
  ${COLOURS.map((name) => `#${name} { color: var(--tabane-${name}, ${UNSET}); }`).join("\n")}`;

export const makeProbes = (): HTMLElement[] => ["scheme", ...COLOURS].map((id) => Object.assign(document.createElement("i"), { id }));

export function copyTheme(probes: ShadowRoot, to: HTMLElement): void {
  const read = (id: string): string => getComputedStyle(probes.getElementById(id)!).color.replace(UNSET, "");
  to.dataset.theme = read("scheme") ? "dark" : "light";
  for (const name of COLOURS) to.style.setProperty(`--${name}`, read(name));
}
