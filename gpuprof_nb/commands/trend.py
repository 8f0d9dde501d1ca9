"""`gpuprof-nb trend`: finds the runs in a series at which a step got slower."""

from __future__ import annotations

import argparse

from gpuprof_nb.api.trend import trend
from gpuprof_nb.commands import output
from gpuprof_nb.commands.compare import add_step_and_limit_arguments, say
from gpuprof_nb.model.units import format_change
from gpuprof_nb.views.content.trend_page import trend_page
from gpuprof_nb.views.static.markdown import markdown

_RUNS_IN_MARKDOWN = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a folder of runs, or the runs from oldest to newest"
    )
    parser.add_argument(
        "--order", choices=("auto", "name", "time"), default="auto",
        help="default: by name, or by time of recording if the names are commit hashes",
    )  # fmt: skip
    add_step_and_limit_arguments(parser, "a step got slower by more, and still is")
    output.add_output_arguments(parser, "markdown")


def run(args: argparse.Namespace) -> int:
    output.refuse_to_overwrite(args.output, args.paths if args.paths[1:] else [])
    result = trend(args.paths if args.paths[1:] else args.paths[0], order=args.order, marker=args.marker)
    format = output.chosen_page_format(args)
    if format == "html":
        result.to_html(args.output)
    elif format in ("csv", "json"):
        output.write_table(result.runs, args)
        for caveat in ("synthetic data",) * result.synthetic + result.caveats:
            say(caveat)
    elif format == "markdown":
        output.write_text(markdown(trend_page(result, _RUNS_IN_MARKDOWN), "GPU step time"), args)
    else:
        output.write_text(str(result), args)
    failures = [] if args.fail_above is None else result.regressions(args.fail_above).to_dicts()
    for row in failures:
        say(f"gate failed: a step got slower at {row['run']}, {format_change(row['ratio'])}: {row['cause']}")
    return int(bool(failures))
