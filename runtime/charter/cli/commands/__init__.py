"""One module a subcommand, each with a typer function or group named `command`."""
