// Reads what views/data/packing.py writes.
import { type Bytes, inflate } from "../host";
import type { Column } from "./types";

interface Layout {
  $column: number;
  length: number;
  float?: boolean;
  base: number;
  steps: boolean;
  planes: number;
  wide: boolean;
}

export async function unpack(bytes: Bytes): Promise<unknown> {
  const buffer = await inflate(bytes);
  const length = new DataView(buffer).getUint32(0, true);
  const stored = new Uint8Array(buffer, 4 + length);
  const text = new TextDecoder().decode(new Uint8Array(buffer, 4, length));
  return JSON.parse(text, (_key, value) => (value?.$column === undefined ? value : column(value, stored)));
}

function column(layout: Layout, stored: Bytes): Column {
  const { $column: offset, length, planes, base, steps } = layout;
  if (layout.float) return new Float64Array(stored.slice(offset, offset + 8 * length).buffer);
  const values = new Float64Array(length);
  let sum = 0;
  for (let i = 0; i < length; i++) {
    let coded = 0;
    for (let plane = planes - 1; plane >= 0; plane--)
      coded = coded * 256 + stored[offset + plane * length + i];
    if (steps) sum += stored[offset + i] & 1 ? -(coded + 1) / 2 : coded / 2;
    values[i] = steps ? sum : base + coded;
  }
  return layout.wide ? values : new Int32Array(values);
}
