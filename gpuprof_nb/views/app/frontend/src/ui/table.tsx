import type { ComponentChild } from "preact";
import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Key, sorted } from "../data/order";
import { useSize } from "./size";

export interface TableColumn {
  title: string;
  /** In pixels. A column that `grows` also takes this share of the remaining width. */
  width: number;
  grows?: number;
  /** Its width in a narrow table. */
  narrow?: number;
  /** In a narrow table it comes after the others. */
  minor?: boolean;
  /** A legend swatch next to the title. */
  colour?: string;
  text?: boolean;
  hint?: string;
  cell(row: number): ComponentChild;
  key?(row: number): Key;
}

export interface Sort {
  title: string;
  descending: boolean;
}

interface Props {
  label: string;
  rows: Int32Array;
  columns: TableColumn[];
  /** The initial order. Sort keys are assumed to change only when `rows` does. */
  sort?: Sort;
  most?: number;
  chosen?(row: number): boolean;
  /** A row to scroll into view. */
  reveal?: number;
  onChoose?(row: number): void;
  empty?: string;
}

const ROW = 26;
const TALLEST = 8e6; // Browsers limit the height of an element, so longer tables scroll faster.

export const NARROW = 560;
const PADDING = 17;

const occurrences = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

/** An upper bound in pixels, for the widest of our fonts. */
const widthOfNumber = (text: string) =>
  Math.ceil(8.3 * text.length - 4 * occurrences(text, /[ ,.]/g) + 4.5 * occurrences(text, /[%Mm→]/g));

/** If the columns do not fit, the edge falls between two of them, so no number is partly hidden. */
function widthsWithin(room: number, columns: TableColumn[], needed: Map<string, number>): number[] {
  const widths = columns.map(({ title, width, narrow, grows }) =>
    Math.max(
      room < NARROW ? (narrow ?? (grows ? Math.min(width, 140) : width)) : width,
      needed.get(title) ?? 0,
    ),
  );
  let left = room;
  for (const width of widths) {
    if (width > left) {
      widths[
        Math.max(
          columns.findIndex(({ text }) => text),
          0,
        )
      ] += left < room ? left : 0;
      break;
    }
    left -= width;
  }
  return widths;
}

/** A table of any length: only the visible rows are rendered. */
export function Table({ label, rows, most = 10, chosen, reveal, onChoose, ...props }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [width, height] = useSize(scroller);
  const [sort, setSort] = useState(props.sort);
  const [scroll, setScroll] = useState(0);
  const [cursor, setCursor] = useState(0);
  const needed = useRef(new Map<string, number>()).current; // only grows, so columns do not jump while scrolling
  const columns =
    width < NARROW ? [...props.columns].sort((a, b) => Number(!!a.minor) - Number(!!b.minor)) : props.columns;
  const key = columns.find((column) => column.title === sort?.title)?.key;
  const order = useMemo(() => (key && sort ? sorted(rows, key, sort.descending) : rows), [rows, sort, !key]);

  const sight = Math.max(height - ROW, Math.min(order.length, most) * ROW);
  const extent = Math.min(order.length * ROW, TALLEST);
  const pace = extent < TALLEST ? 1 : (order.length * ROW - sight) / (extent - sight);
  const top = Math.min(scroll, Math.max(extent - sight, 0));
  const first = Math.max(Math.floor((top * pace) / ROW) - 4, 0);
  const shown = Array.from(order.subarray(first, first + Math.ceil(sight / ROW) + 9));
  const active = Math.min(cursor, order.length - 1);

  const moveTo = (wanted: number) => {
    const place = Math.max(0, Math.min(wanted, order.length - 1));
    setCursor(place);
    const [lowest, highest] = [
      Math.ceil(((place + 1) * ROW - sight) / pace),
      Math.floor((place * ROW) / pace),
    ];
    if (scroller.current) scroller.current.scrollTop = Math.min(Math.max(top, lowest), highest);
  };
  useLayoutEffect(() => {
    const place = reveal === undefined ? -1 : order.indexOf(reveal);
    if (place >= 0) moveTo(place);
  }, [reveal]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget) return;
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: most,
      PageUp: -most,
      End: Infinity,
      Home: -Infinity,
    };
    if (event.key in steps) moveTo(active + steps[event.key]);
    else if (
      (event.key === "Enter" || event.key === " ") &&
      !event.shiftKey &&
      !event.ctrlKey &&
      !event.metaKey &&
      active >= 0
    )
      onChoose?.(order[active]);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  const sortBy = ({ title, text }: TableColumn) => {
    setSort({ title, descending: sort?.title === title ? !sort.descending : !text });
    moveTo(0);
  };

  const cells = shown.map((row) => columns.map((column) => column.cell(row)));
  columns.forEach(({ title, text }, i) => {
    for (const { [i]: cell } of text ? [] : cells)
      if (typeof cell === "string")
        needed.set(title, Math.max(needed.get(title) ?? 0, widthOfNumber(cell) + PADDING));
  });
  const widths = widthsWithin(width, columns, needed);
  const style = {
    "--columns": columns
      .map(({ grows }, i) => (grows ? `minmax(${widths[i]}px,${grows}fr)` : `${widths[i]}px`))
      .join(" "),
    "--least": `${widths.reduce((sum, own) => sum + own, 0)}px`,
    maxHeight: `${(most + 1.5) * ROW}px`,
  };
  return (
    <div
      class={`table${onChoose ? " choosable" : ""}${width < NARROW ? " narrow" : ""}`}
      role="grid"
      aria-label={label}
      aria-rowcount={order.length + 1}
      aria-activedescendant={active >= first && active < first + shown.length ? `${id}-${active}` : undefined}
      tabIndex={0}
      ref={scroller}
      style={style}
      onScroll={(event) => setScroll(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div class="head" role="row">
        {columns.map((column) => {
          const direction =
            sort?.title !== column.title ? undefined : sort.descending ? "descending" : "ascending";
          return (
            <div
              key={column.title}
              role="columnheader"
              aria-sort={direction}
              class={column.text ? "text" : ""}
              title={column.hint}
            >
              {column.key ? (
                <button type="button" onClick={() => sortBy(column)}>
                  {column.colour && <i class="swatch" style={{ background: column.colour }} />}
                  {column.title}
                </button>
              ) : (
                column.title
              )}
            </div>
          );
        })}
      </div>
      <div class="body" role="rowgroup" style={{ height: `${extent}px` }}>
        {shown.map((row, offset) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the grid takes the keys
          <div
            key={row}
            id={`${id}-${first + offset}`}
            role="row"
            aria-rowindex={first + offset + 2}
            aria-selected={chosen?.(row)}
            class={first + offset === active ? "active" : ""}
            style={{ top: `${top + (first + offset) * ROW - top * pace}px` }}
            onClick={() => {
              setCursor(first + offset);
              onChoose?.(row);
            }}
          >
            {columns.map((column, i) => (
              <div key={column.title} role="gridcell" class={column.text ? "text" : ""}>
                {cells[offset][i]}
              </div>
            ))}
          </div>
        ))}
      </div>
      {!order.length && <p class="empty">{props.empty ?? "Nothing matches."}</p>}
    </div>
  );
}

/** A sortable column of numbers. */
export function numeric(
  title: string,
  value: (row: number) => number | null | undefined,
  format: (value: number | null | undefined) => string,
  width = 78,
): TableColumn {
  return { title, width, key: value, cell: (row) => format(value(row)) };
}

/** A sortable column of text, shown in full on hover. */
export function textual(
  title: string,
  value: (row: number) => string,
  width: number,
  grows = 0,
): TableColumn {
  return {
    title,
    width,
    grows,
    text: true,
    key: value,
    cell: (row) => <span title={value(row)}>{value(row)}</span>,
  };
}
