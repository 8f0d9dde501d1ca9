"""What was lost, repaired or guessed on the way to a trace."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

_UNCOUNTED_LOSSES = {"truncated", "unfinished", "aborted"}


@dataclass(frozen=True)
class Note:
    """One thing that a reader of the numbers should know. A warning means that they may be off."""

    kind: str
    message: str
    count: int = 1
    level: Literal["warning", "info"] = "warning"


@dataclass(frozen=True)
class Health:
    """Counts of GPU operations (kernels, copies and memsets), and notes. Unknown counts are None.

    Where the collector knows all three, `launched == recorded + dropped`. `untimed` operations are
    among the recorded ones, and take no part in any sum or ranking of times.
    """

    launched: int | None = None
    recorded: int | None = None
    dropped: int | None = None
    untimed: int = 0
    notes: tuple[Note, ...] = ()

    @property
    def ok(self) -> bool:
        """False if anything was lost or repaired, or is implausible."""
        return not (self.dropped or any(note.level == "warning" for note in self.notes))

    @property
    def cut_short(self) -> bool:
        """The file, the capture or the profiled code ended early, so an unknown amount of work is missing."""
        return any(note.kind in _UNCOUNTED_LOSSES for note in self.notes)

    @property
    def messages(self) -> list[str]:
        """Every note's text, warnings first."""
        return [note.message for note in sorted(self.notes, key=lambda note: note.level != "warning")]

    @property
    def counts(self) -> dict[str, int]:
        """The known counts, and how many things each kind of note concerns."""
        by_kind: Counter[str] = Counter()
        for note in self.notes:
            by_kind[note.kind] += note.count
        known = {name: getattr(self, name) for name in ("launched", "recorded", "dropped", "untimed")}
        return {**by_kind, **{name: count for name, count in known.items() if count is not None}}

    def with_notes(self, *notes: Note) -> Health:
        return replace(self, notes=(*self.notes, *notes))

    def __add__(self, other: Health) -> Health:
        """The health of two parts of one trace."""

        def total(a: int | None, b: int | None) -> int | None:
            return None if a is None or b is None else a + b

        return Health(
            launched=total(self.launched, other.launched),
            recorded=total(self.recorded, other.recorded),
            # A known loss stays visible even where the other part cannot count its own.
            dropped=(self.dropped or 0) + (other.dropped or 0) or total(self.dropped, other.dropped),
            untimed=self.untimed + other.untimed,
            notes=(*self.notes, *other.notes),
        )

    def __str__(self) -> str:
        counts = self.counts
        shown = [f"{counts[n]:,} {n}" for n in ("launched", "recorded", "dropped", "untimed") if n in counts]
        return "\n".join([f"{'ok' if self.ok else 'not ok'}: {', '.join(shown)}", *self.messages])
