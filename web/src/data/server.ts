// Asks `warpglass serve`, whose token is in the page's address.
import { hasPart } from "./parts";

export type Query = Record<string, string>;

const own = new URLSearchParams(location.search);
const token = own.get("token") ?? "";

export function addressOf(path: string, query: Query = {}): string {
  return `${path}?${new URLSearchParams({ ...query, token })}`;
}

// Of a report: whether a server is behind it, and which of its results it shows.
export const isServed = hasPart("served");
export const servedId = own.get("id") ?? "";
export const frontPage = isServed ? `${addressOf("./")}#results` : undefined;

// Throws an Error with the server's own words.
export async function ask(
  path: string,
  query: Query,
  signal: AbortSignal,
  body?: string,
): Promise<string> {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { Authorization: `Bearer ${token}` },
    // With the page's own policy, some browsers hide the Origin of a POST.
    referrerPolicy: "strict-origin",
    signal,
    body,
  }).catch(() => {
    throw new Error("the server does not answer; is `warpglass serve` still running?");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text.trim());
  return text;
}
