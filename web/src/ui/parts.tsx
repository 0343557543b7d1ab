// The small parts that views are made of.
import type { ComponentChildren } from "preact";
import type { Basis, Figure, Remark } from "../data/report";
import { capital, share, time } from "../format";
import { clamp } from "../numbers";
import { Prose, Term } from "./tips";

interface Parent {
  children?: ComponentChildren;
}

export function Card(
  props: Parent & { title: ComponentChildren; aside?: ComponentChildren; class?: string },
) {
  return (
    <section class={`card ${props.class ?? ""}`}>
      <div class="card-head">
        <h2>{props.title}</h2>
        {props.aside && <div class="aside">{props.aside}</div>}
      </div>
      {props.children}
    </section>
  );
}

export function Title({ title, children }: Parent & { title: string }) {
  return (
    <div class="title">
      <h1>{title}</h1>
      {children && <p class="soft">{children}</p>}
    </div>
  );
}

export function Stats({ children }: Parent) {
  return <dl class="stats">{children}</dl>;
}

export function Stat(props: Parent & { term?: string; label?: string; note?: ComponentChildren }) {
  return (
    <div>
      <dt>{props.term ? <Term id={props.term}>{props.label}</Term> : props.label}</dt>
      <dd>
        <strong>{props.children}</strong>
        {props.note && <small>{props.note}</small>}
      </dd>
    </div>
  );
}

export function percent(part: number): string {
  return `${clamp(part, 0, 1) * 100}%`;
}

export function Meter({ part, colour }: { part: Figure | undefined; colour?: string }) {
  return (
    <span class="meter">
      <span>{share(part)}</span>
      <i>{part ? <i style={{ width: percent(part), background: colour }} /> : null}</i>
    </span>
  );
}

export function Swatch({ colour }: { colour: string }) {
  return <i class="swatch" style={{ background: colour }} />;
}

export function Legend({ items }: { items: [name: ComponentChildren, colour: string][] }) {
  return (
    <ul class="legend">
      {items.map(([name, colour]) => (
        <li key={colour}>
          <Swatch colour={colour} />
          {name}
        </li>
      ))}
    </ul>
  );
}

export function Tag({ term, children }: Parent & { term: string }) {
  return (
    <button type="button" class="tag" data-term={term}>
      {children}
    </button>
  );
}

export function MarkedTime({ of }: { of: { time_ns: Figure; time_basis: Basis } }) {
  return (
    <>
      {time(of.time_ns)}
      {of.time_basis === "instrumented" && <Term id="slowed">*</Term>}
    </>
  );
}

function sentence(text: string): string {
  return /[.?]$/.test(text) ? capital(text) : `${capital(text)}.`;
}

export function Remarks({ remarks }: { remarks: Remark[] }) {
  const distinct = new Map(remarks.map(({ text, remedy }) => [text, remedy]));
  if (distinct.size === 0) return null;
  return (
    <ul class="remarks">
      {[...distinct].map(([text, remedy]) => (
        <li key={text}>
          <Prose text={sentence(text)} />{" "}
          {remedy && (
            <span class="soft">
              <Prose
                text={/^(-|warpglass )/.test(remedy) ? `Try \`${remedy}\`` : sentence(remedy)}
              />
            </span>
          )}
        </li>
      ))}
    </ul>
  );
}

export function Tabs(props: {
  label: string;
  current: string;
  tabs: { id: string; title: string; href: string }[];
}) {
  return (
    <nav class="tabs" aria-label={props.label}>
      {props.tabs.map(({ id, title, href }) => (
        <a key={id} href={href} aria-current={id === props.current ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

export function Choice(props: {
  label: string;
  options: string[];
  chosen: number;
  onChoose: (index: number) => void;
}) {
  if (props.options.length < 2) return null;
  return (
    <label class="choice">
      {props.label}
      <select onChange={(event) => props.onChoose(event.currentTarget.selectedIndex)}>
        {props.options.map((option, i) => (
          <option key={i} selected={i === props.chosen}>
            {option}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Search(props: {
  label: string;
  text: string;
  onText: (text: string) => void;
  onEnter?: () => void;
}) {
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      value={props.text}
      onInput={(event) => props.onText(event.currentTarget.value)}
      onKeyDown={(event) => event.key === "Enter" && props.onEnter?.()}
    />
  );
}

export function matches(text: string, search: string): boolean {
  return text.toLowerCase().includes(search.trim().toLowerCase());
}

// Runs the action of the key, unless a shortcut of the browser's is meant.
export function onKeys(actions: Record<string, () => void>): (event: KeyboardEvent) => void {
  return (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}
