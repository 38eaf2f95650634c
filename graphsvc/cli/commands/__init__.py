"""One module per subcommand, each defining `command`. Heavy imports go inside its function."""
