"""`python -m crosswind` is the `crosswind` command."""

from crosswind.cli.main import main

raise SystemExit(main())
