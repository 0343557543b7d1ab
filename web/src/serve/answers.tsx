// What a view has asked the server, and what came of it.
import { useEffect, useState } from "preact/hooks";
import { parseJson, printable } from "../data/parts";
import { ask, type Query } from "../data/server";

export interface Answer<T> {
  value?: T; // The last good one, which stays while the next is on its way or has failed.
  failure?: string;
  isPending?: boolean;
}

// Asks once the input has rested for `delay` ms. Calling the result takes the question back, and
// the server then stops working on it.
export function askSoon<T>(
  update: (change: (answer: Answer<T>) => Answer<T>) => void,
  delay: number,
  path: string,
  query: Query,
  body?: string,
): () => void {
  const asking = new AbortController();
  const unlessTakenBack = (change: (answer: Answer<T>) => Answer<T>) => {
    if (!asking.signal.aborted) update(change);
  };
  update((answer) => ({ ...answer, isPending: true }));
  const timer = setTimeout(async () => {
    try {
      const value = parseJson<T>(await ask(path, query, asking.signal, body));
      unlessTakenBack(() => ({ value }));
    } catch (error) {
      unlessTakenBack(({ value }) => ({ value, failure: (error as Error).message }));
    }
  }, delay);
  return () => {
    clearTimeout(timer);
    asking.abort();
  };
}

export function useAnswer<T>(path: string, query: Query = {}, delay = 0): Answer<T> {
  const [answer, update] = useState<Answer<T>>({ isPending: true });
  useEffect(() => askSoon(update, delay, path, query), [path, JSON.stringify(query)]);
  return answer;
}

export function Failure({ text, title }: { text: string | undefined; title?: string }) {
  if (!text) return null;
  return (
    <div class="failure" role="alert">
      {title && <b>{title}</b>}
      <pre>{printable(text)}</pre>
    </div>
  );
}
