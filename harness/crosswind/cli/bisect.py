"""`crosswind bisect`: runs one selection on as few of several builds as will find a change."""

import os
from argparse import Namespace
from itertools import takewhile
from pathlib import Path

from crosswind.builds.sources.parsing import parse_source
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.results import EXIT_STATUS, EXIT_USAGE, Verdict
from crosswind.run.baseline import run_apart
from crosswind.run.bisecting import suspects
from crosswind.run.folder import default_folder
from crosswind.run.options import progress

_VERDICTS = {status: verdict for verdict, status in EXIT_STATUS.items()}


def _is_source(word: str) -> bool:
    """The sources end at the first option, test or folder of tests."""
    selects = word.startswith(("-", "suites/")) or word.partition("::")[0].endswith(".py")
    is_folder = os.path.isdir(word)  # noqa: PTH112 - never raises
    return not (selects or (is_folder and any(Path(word).glob("test_*.py"))))


def main(options: Namespace) -> int:
    sources = list(takewhile(_is_source, options.arguments))
    selection = options.arguments[len(sources) :]
    if len(sources) < 2:
        raise UsageError("bisect: give two or more builds, oldest first, before any option")
    for source in sources:
        parse_source(source)
    out = Path(options.out) if options.out else default_folder(Path.cwd())
    verdicts: dict[int, Verdict] = {}

    def verdict_of(place: int) -> Verdict:
        progress(f"trying build {place + 1} of {len(sources)}, {sources[place]}")
        ours = [f"--build=candidate={sources[place]}", f"--out={out / str(place + 1)}"]
        status = run_apart("crosswind", ["run", *selection, *ours])
        if status == EXIT_USAGE and not place:
            raise UsageError(f"bisect: the selection did not run on {sources[0]}")
        verdicts[place] = _VERDICTS.get(status, "incomplete")
        return verdicts[place]

    found = suspects(len(sources), verdict_of)
    print()
    for place, source in enumerate(sources):
        print(f"{place + 1:>4}  {verdicts.get(place, 'not run'):<10}  {source}")
    if unjudged := [sources[place] for place in found if verdicts[place] == "incomplete"]:
        differing = [sources[place] for place in found if verdicts[place] != "incomplete"]
        known = f"the verdict differs on {differing[0]}, but " if differing else ""
        raise HarnessError(f"{known}there is no verdict on {', '.join(unjudged)}; see {out}")
    if found:
        print(f"The first build whose verdict differs is {sources[found[0]]}. Results: {out}")
    else:
        print(f"Every build has the verdict `{verdicts[0]}`. Results: {out}")
    return 0
