"""The `galaxyvote` command: arguments and messages. Nothing heavy is imported until the arguments are good."""

import signal
import sys
from argparse import SUPPRESS
from collections.abc import Sequence
from typing import Any, NoReturn

from galaxyvote import signals
from galaxyvote.cli import arguments
from galaxyvote.errors import GalaxyVoteError, Interrupted
from galaxyvote.recipe import Recipe

ERROR = 1
STOPPED = 75  # EX_TEMPFAIL: run it again


def main(argv: Sequence[str] | None = None) -> NoReturn:
    given = vars(arguments.command_line().parse_args(argv))
    _run(given.pop("command"), given)


def train_script(recipe: Recipe, presets: dict[str, Recipe] | None = None) -> NoReturn:
    """What a train_*.py does: `galaxyvote train`, with the settings that stand in the script."""
    parser = arguments.Parser(description=sys.modules["__main__"].__doc__, argument_default=SUPPRESS)
    arguments.add_training(parser, presets or {"default": recipe})
    given = vars(parser.parse_args())
    _run("train", {"recipe": presets[given.pop("preset", "default")] if presets else recipe, **given})


def _run(command: str, given: dict[str, Any]) -> NoReturn:
    def stop(number: int, _: object) -> NoReturn:
        raise Interrupted(number)

    for number in signals.STOPS:
        signal.signal(number, stop)
    try:
        from galaxyvote.cli import commands

        status = getattr(commands, command)(**given)
    except Interrupted as interruption:
        print(interruption, file=sys.stderr)
        status = STOPPED
    except BrokenPipeError:  # as in `| head`
        sys.stderr.close()
        status = ERROR
    except (GalaxyVoteError, OSError, MemoryError) as error:
        print(f"galaxyvote: {error or 'Out of memory.'}", file=sys.stderr)
        status = ERROR
    sys.exit(status)
