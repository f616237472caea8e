"""The `galaxyvote` command: arguments and messages. Nothing heavy is imported until the arguments are good."""

import gc
import io
import signal
import sys
from argparse import SUPPRESS
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from galaxyvote import scripts, signals
from galaxyvote.cli import arguments
from galaxyvote.errors import GalaxyVoteError, Interrupted

if TYPE_CHECKING:
    from galaxyvote.recipe import Recipe

ERROR = 1
STOPPED = 75  # EX_TEMPFAIL: run it again
OUT_OF_MEMORY = "Out of memory. Ask for more, or use a smaller --batch-size or --size, a --cache-dir, or --shard."


def main(argv: Sequence[str] | None = None) -> NoReturn:
    words = list(sys.argv[1:] if argv is None else argv)
    with _explaining_errors():
        trains = len(words) > 1 and words[0] == "train" and words[1] in scripts.NAMES
        given = vars(arguments.command_line(scripts.presets(words[1]) if trains else None).parse_args(words))
        _run(given.pop("command"), given)


def train_script(recipe: Recipe, presets: dict[str, Recipe] | None = None) -> NoReturn:
    """What a train_*.py does: `galaxyvote train`, with the settings that stand in the script."""
    with _explaining_errors():
        parser = arguments.Parser(description=sys.modules["__main__"].__doc__, argument_default=SUPPRESS)
        arguments.add_training(parser, presets or {"default": recipe})
        given = vars(parser.parse_args())
        _run("train", {"recipe": presets[given.pop("preset", "default")] if presets else recipe, **given})


def _run(command: str, given: dict[str, Any]) -> NoReturn:
    def stop(number: int, _: object) -> NoReturn:
        raise Interrupted(number)

    for number in signals.STOPS:
        signal.signal(number, stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a class's name, under a job's ASCII locale
    # The process is ours. Collecting often among the million objects that Keras imports would slow its start by a
    # third, and so would the last collection its exit.
    gc.set_threshold(200_000, 30, 30)
    from galaxyvote.cli import commands

    status = getattr(commands, command)(**given)
    gc.freeze()
    sys.exit(status)


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except Interrupted as interruption:
        print(interruption, file=sys.stderr)
        sys.exit(STOPPED)
    except BrokenPipeError:  # as in `| head`
        sys.stderr.close()
        sys.exit(ERROR)
    except (GalaxyVoteError, OSError, MemoryError) as error:
        print(f"galaxyvote: {OUT_OF_MEMORY if isinstance(error, MemoryError) else error}", file=sys.stderr)
        sys.exit(ERROR)
