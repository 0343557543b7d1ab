import { partJson } from "../data/parts";

export const facts = partJson<{
  host: string;
  monitor_only: boolean;
  interval_ms: number;
  source_bytes: number;
}>("server");
