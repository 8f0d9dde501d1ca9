"""One module a subcommand of `gpuprof-nb`. Each has `add_arguments(parser)` and `run(args) -> int`."""
