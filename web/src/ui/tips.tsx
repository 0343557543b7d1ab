// One tooltip serves the page. It explains the element under the pointer or in focus: by the
// glossary for `data-term`, and by its own text for `data-tip`.
import { type ComponentChildren, render } from "preact";
import { type Entry, entryOf } from "../data/glossary";
import { capital } from "../format";
import { clamp } from "../numbers";

// Text with code between backquotes.
export function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>;
}

export function Better({ entry }: { entry: Entry }) {
  if (!entry.better) return null;
  return (
    <span class="tag">
      <span aria-hidden="true">{entry.better === "lower" ? "↓" : "↑"}</span> {entry.better} is
      better
    </span>
  );
}

export function Explanation({ entry }: { entry: Entry }) {
  return (
    <>
      <p>
        <Prose text={entry.meaning} />
      </p>
      {entry.action && (
        <p class="soft">
          <b>What to do: </b>
          <Prose text={entry.action} />
        </p>
      )}
    </>
  );
}

export function Term({ id, children }: { id: string; children?: ComponentChildren }) {
  return (
    <button type="button" class="term" data-term={id}>
      {children ?? capital(entryOf(id)?.name ?? id)}
    </button>
  );
}

const tip = document.createElement("div");
tip.id = "tip";
tip.role = "tooltip";
tip.hidden = true;
let owner: Element | null = null;

export function hideTip(): void {
  tip.hidden = true;
  owner?.removeAttribute("aria-describedby");
  owner = null;
}

function showTip(content: ComponentChildren, beside: DOMRect): void {
  render(content, tip);
  tip.hidden = false;
  const [gap, { offsetWidth: width, offsetHeight: height }] = [8, tip];
  const fitsBelow = beside.bottom + gap + height < innerHeight;
  tip.style.left = `${clamp(beside.left, gap, document.body.clientWidth - width - gap)}px`;
  tip.style.top = `${fitsBelow ? beside.bottom + gap : Math.max(beside.top - gap - height, 0)}px`;
}

export function showTipAt(content: ComponentChildren, pointer: MouseEvent): void {
  showTip(content, new DOMRect(pointer.clientX + 12, pointer.clientY - 8, 0, 20));
}

// The first line is a heading.
export function TipLines({ lines: [first, ...rest] }: { lines: string[] }) {
  return (
    <>
      <p>{rest.length > 0 ? <b>{first}</b> : first}</p>
      {rest.length > 0 && <p class="soft lines">{rest.join("\n")}</p>}
    </>
  );
}

function contentOf(element: Element): ComponentChildren {
  const entry = entryOf(element.getAttribute("data-term") ?? "");
  if (!entry) return <TipLines lines={(element.getAttribute("data-tip") ?? "").split("\n")} />;
  return (
    <>
      <p class="spread">
        <b>{capital(entry.name)}</b>
        <Better entry={entry} />
      </p>
      <Explanation entry={entry} />
    </>
  );
}

function explain(target: EventTarget | null): void {
  const element = target instanceof Element ? target.closest("[data-term], [data-tip]") : null;
  if (element && element === owner) return;
  hideTip();
  if (!element) return;
  owner = element;
  element.setAttribute("aria-describedby", tip.id);
  showTip(contentOf(element), element.getBoundingClientRect());
}

// Moving the focus can scroll the page, and the tip must then go along.
function follow(): void {
  const element = owner;
  hideTip();
  if (element?.matches(":focus-visible, :hover")) explain(element);
}

export function watchTips(): void {
  document.body.append(tip);
  for (const type of ["pointerover", "focusin"]) {
    addEventListener(type, (event) => explain(event.target));
  }
  for (const type of ["focusout", "hashchange"]) addEventListener(type, hideTip);
  addEventListener("scroll", follow, true);
  addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
}
