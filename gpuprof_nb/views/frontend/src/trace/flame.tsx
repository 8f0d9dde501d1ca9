import type { Store } from "./store";
export function Flame({ store }: { store: Store }) {
  return <p>{store.about.kind}</p>;
}
