// What stands in for a view whose data the run did not collect.
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

export function Command({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  const code = useRef<HTMLElement>(null);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      if (code.current) getSelection()?.selectAllChildren(code.current);
    }
  };
  return (
    <div class="command">
      <code ref={code}>{text}</code>
      <button type="button" onClick={copy} onBlur={() => setCopied(false)}>
        {isCopied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

export function Missing(props: { title: string; command?: string; children?: ComponentChildren }) {
  return (
    <section class="missing">
      <h2>{props.title}</h2>
      <p class="soft">{props.children}</p>
      {props.command && <Command text={props.command} />}
    </section>
  );
}
