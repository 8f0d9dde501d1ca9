"""`gpuprof-nb compare`: tests whether a change is more than noise, and can fail a CI job."""

from __future__ import annotations

import argparse
import json
import re
import sys

from gpuprof_nb.analysis.compare.gate import GATES
from gpuprof_nb.analysis.compare.outcome import Outcome, outcome
from gpuprof_nb.analysis.compare.runs import PER
from gpuprof_nb.analysis.group_keys import checked_keys
from gpuprof_nb.api.comparison import Comparison, compare
from gpuprof_nb.commands import output
from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.views.static import difference_summary
from gpuprof_nb.views.static.text_table import printable

TABLES = {"counter": "counters", "metric": "metrics", "total": "total", "step_time": "step_time"}
"""What `--by` takes beside group keys and "all", and the attribute of a `Comparison` that each stands for."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="one recording before the change, and one after"
    )
    for side in ("before", "after"):
        parser.add_argument(
            f"--{side}", nargs="+", action="extend", metavar="PATH", help=f"repeated runs {side} the change"
        )
    parser.add_argument(
        "--by",
        metavar="{" + ",".join(["name", "op", "range", "line", "KEYS", *TABLES, "all"]) + "}",
        help="write only this table (default for csv and json: name). KEYS are any group keys, such as "
        "category or op,shapes. all is the whole result as JSON",
    )
    parser.add_argument(
        "--per", choices=PER, default="run", help="give amounts for a run, or one steady step"
    )
    add_step_and_limit_arguments(parser, "a significant slowdown exceeds this")
    parser.add_argument(
        "--gate",
        choices=GATES,
        default="any",
        help="fail on any slowdown that matters, or only on total kernel time, or only on step time",
    )
    output.add_output_arguments(parser, "markdown")


def add_step_and_limit_arguments(parser: argparse.ArgumentParser, fails_if: str) -> None:
    parser.add_argument("--marker", metavar="NAME", help="the name of the ranges that are steps")
    parser.add_argument("--fail-above", type=percentage, metavar="N%", help=f"exit with 1 if {fails_if}")


def percentage(text: str) -> float:
    """A bare 0.05 could mean 5% or 0.05%, and a gate must not guess."""
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(%?)", text.strip())
    if not found or (not found[2] and 0 < float(found[1]) < 1):
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage such as 5%")
    return float(found[1]) / 100


def run(args: argparse.Namespace) -> int:
    if len(args.paths) == 2 and not (args.before or args.after):
        before, after = args.paths[:1], args.paths[1:]
    elif args.before and args.after and not args.paths:
        before, after = args.before, args.after
    else:
        raise TraceError("Give two paths, or repeated runs as --before PATH... --after PATH...")
    keys = None if args.by in (None, "all", *TABLES) else checked_keys(re.split(r"\s*,\s*", args.by))
    result = compare(before, after, per=args.per, marker=args.marker)
    read = (path for trace in (*result.before, *result.after) for path in trace.source.paths)
    output.refuse_to_overwrite(args.output, [*before, *after, *read])
    _write(result, keys, args)
    return 0 if args.fail_above is None else _status(outcome(result, args.fail_above, args.gate, keys))


def _write(result: Comparison, keys: list[str] | None, args: argparse.Namespace) -> None:
    format = output.chosen_page_format(args)
    if args.by == "all":
        if format not in ("json", "text"):
            raise TraceError(f"--by all writes JSON, not {format}.")
        output.write_text(json.dumps(result.to_dict(args.fail_above, gate=args.gate, by=keys)), args)
    elif format == "markdown":
        output.write_text(result.to_markdown(args.fail_above, gate=args.gate, by=keys), args)
    elif args.by or format in ("csv", "json"):
        output.write_table(
            getattr(result, TABLES[args.by]) if args.by in TABLES else result.by(keys or "name"), args
        )
        for trace in (*result.before, *result.after):
            output.print_caveats(trace)
        for caveat in result.caveats:
            say(caveat)
    elif format == "html":
        result.to_html(args.output)
    else:
        output.write_text(difference_summary.text(result, top=25), args)


def _status(gate: Outcome) -> int:
    if gate.status == "undecided":
        raise TraceError(f"The gate cannot pass or fail. {gate.reasons[0]}")
    for reason in gate.reasons:
        say(f"gate {gate.status}: {reason}")
    return int(gate.status == "failed")


def say(message: str) -> None:
    print(f"gpuprof-nb: {printable(message)}", file=sys.stderr)
