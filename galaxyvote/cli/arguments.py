"""Every command's options. One that is not given is left out, so that each default stands once, where it is used."""

import sys
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, get_args

from galaxyvote import experiments, scripts

if TYPE_CHECKING:
    from galaxyvote.recipe import Recipe

SOURCES = "pictures, folders, zips or tars, HDF5, Parquet or .npy files, or a table with a column of paths"
CACHE = "where a search keeps its features (default: ~/.cache/galaxyvote)"
TABLE = "the table to write: .csv, .parquet, .fits, .ecsv or .vot"


class _Once(Action):
    """Stores an option's value. argparse's own lets a second replace the first without a word."""

    def __call__(self, parser: ArgumentParser, given: Namespace, value: Any, option: str | None = None) -> None:
        if option and getattr(given, self.dest, value) != value:
            parser.error(f"{option} is given twice")
        setattr(given, self.dest, value)


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"formatter_class": RawDescriptionHelpFormatter, "allow_abbrev": False, **options})

        self.register("action", None, _Once)

    def parse_args(self, words: Any = None, namespace: Any = None) -> Any:
        return super().parse_args(_with_lists_ended(sys.argv[1:] if words is None else words), namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _with_lists_ended(words: list[str]) -> list[str]:
    """In `evaluate --label-column kind my_galaxies`, a later word that names a file or folder is not a column."""
    if words[:1] not in (["evaluate"], ["report"]) or "--label-column" not in words[:-1]:
        return words
    start = words.index("--label-column")
    more = list(takewhile(lambda word: word[:1] != "-" and not Path(word).exists(), words[start + 2 :]))
    return [
        *words[:start],
        *(f"--label-column={it}" for it in (words[start + 1], *more)),
        *words[start + 2 + len(more) :],
    ]


def command_line(presets: dict[str, Recipe] | None = None) -> Parser:
    """`presets` are those of the script that `train` names, if it is the command."""
    parser = Parser(prog="galaxyvote", description="Predict how Galaxy Zoo's volunteers would describe a galaxy.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, within: Any = commands) -> Parser:
        return within.add_parser(name, help=purpose, description=purpose, argument_default=SUPPRESS)

    predict = command("predict", "Write each galaxy's vote fractions, or its class.")
    _add_model_use(predict)
    _add_table_output(predict)
    predict.add_argument("--catalogue", action="store_true", help="per-question fractions, intervals and descriptions")
    predict.add_argument(
        "--radius-column", metavar="COLUMN", help="reframe by this column of 90 %% light radii, in pixels"
    )
    predict.add_argument("--pixel-scale", type=float, metavar="ARCSEC", help="if that column is in arcseconds")
    predict.add_argument("--save-inputs", type=Path, metavar="DIR", help="save what the network saw, as PNG")

    evaluate = command("evaluate", "Score a model on labelled galaxies.")
    _add_model_use(evaluate)
    _add_labels(evaluate)
    evaluate.add_argument("--by", metavar="COLUMN", help="also score by a column, or by the measured radius_px")

    recipes = command("train", "Train a network from scratch.").add_subparsers(dest="recipe", required=True)
    for name in scripts.NAMES:
        train = command(name, f"As train_{name}.py.", recipes)
        if presets:
            add_training(train, presets)

    finetune = command("finetune", "Teach a trained model your own labels.")
    finetune.add_argument("--data", type=Path, nargs="+", required=True, help=SOURCES)
    finetune.add_argument("--model", type=Path, metavar="CKPT", help="where to start (default: the shipped model)")
    finetune.add_argument("--head-only", action="store_true", help="train the last layer alone")
    finetune.add_argument(
        "--folds", type=int, metavar="N", help="cross-validate (default: 3 to 5, for up to 1,000 galaxies)"
    )
    _add_run(finetune, None, epochs="train so long (default: up to 20, and only if held-out galaxies gain by it)")

    experiment = command("experiment", "Train a set of variations over several seeds, and compare them.")
    experiment.add_argument("name", metavar="NAME", help=f"{', '.join(experiments.NAMES)}, or your own FILE.toml")
    experiment.add_argument("--seeds", type=int, metavar="N", help="(default: 3)")
    experiment.add_argument("--shard", metavar="I/N", help="train every N-th run, counting from 1")
    _add_scale(experiment, None)
    _add_run(experiment, None, single=False)

    embed = command("embed", "Write each galaxy's features, or find the galaxies most like some.")
    _add_model_use(embed)
    _add_table_output(embed)
    search = embed.add_mutually_exclusive_group()
    search.add_argument(
        "--like", metavar="ID", action="append", help="list the galaxies most like this one, or a picture; repeatable"
    )
    search.add_argument("--unusual", action="store_true", help="list the galaxies least like the others")
    embed.add_argument("--count", type=int, metavar="N", help="how many to list (default: 10)")
    embed.add_argument("--cache-dir", type=Path, metavar="DIR", help=CACHE)

    explore = command("explore", "Browse, search and label galaxies in a page on this machine.")
    _add_model_use(explore)
    explore.add_argument("--labels", type=Path, metavar="FILE", help="where labels go (default: explored_labels.csv)")
    explore.add_argument("--label-column", metavar="COLUMN", help="its column of classes (default: class)")
    explore.add_argument("--port", type=int, metavar="N", help="(default: any that is free)")
    explore.add_argument("--cache-dir", type=Path, metavar="DIR", help=CACHE)

    merge = command("merge", "Check the tables of `predict --shard`, and join them.")
    merge.add_argument("shards", type=Path, nargs="+", metavar="TABLE")
    merge.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=TABLE)
    _add_tolerance(merge)

    report = command("report", "Make one HTML page from runs or tables of predictions.")
    report.add_argument(
        "subjects", type=Path, nargs="+", metavar="RUN_OR_TABLE", help="logs/RUN, or what predict wrote"
    )
    report.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: report.html)")
    report.add_argument("--images", type=Path, nargs="+", help="the galaxies, for a table's galleries and scores")
    report.add_argument("--model", type=Path, metavar="CKPT", help="the model behind a table (default: looked for)")
    _add_reading(report)
    _add_labels(report)

    _add_device(command("check", "See, in about a minute and with no data, whether this machine is ready to train."))

    download = command("download", "Fetch a data set.")
    download.add_argument("name", choices=["galaxy10", "gz2", "kaggle"])
    download.add_argument("--data", type=Path, metavar="DIR", help="where to put it (default: data/)")
    download.add_argument("--mirror", metavar="URL", help="a server that holds the same files")
    return parser


def add_training(parser: Parser, presets: dict[str, Recipe]) -> None:
    from galaxyvote.recipe import Head

    recipe = presets["default"]
    if len(presets) > 1:
        parser.add_argument("--preset", choices=list(presets))
    add = _add_scale(parser, recipe).add_argument
    settings = recipe.network.values()
    if "depth" in settings:
        add("--depth", type=int, metavar="N", help=f"its layers, or blocks in a stage {_default(recipe, 'depth')}")
    add("--head", choices=get_args(Head), help=f"(default: {recipe.head})")
    if "batch_norm" in settings:
        add("--no-batch-norm", dest="batch_norm", action="store_false", help="leave out batch normalisation")
    if "dropout_at" in settings:
        add("--dropout-at", choices=["blocks", "dense"], help="after each block (the default), or the dense layer")
    _add_run(parser, recipe)


def _default(recipe: Recipe | None, name: str) -> str:
    values = recipe.values() | recipe.network.values() if recipe else {}
    return f"(default: {values[name]:.3g})" if name in values else ""


def _add_scale(parser: Parser, recipe: Recipe | None) -> Any:
    parser.add_argument("--data", type=Path, help=f"{SOURCES} (default: data/)")
    network = parser.add_argument_group("network")
    network.add_argument("--size", type=int, metavar="PX", help=f"the side that it sees {_default(recipe, 'size')}")
    network.add_argument("--width", type=int, metavar="N", help=f"first filters, or growth {_default(recipe, 'width')}")
    return network


def _add_run(parser: Parser, recipe: Recipe | None, single: bool = True, epochs: str = "") -> None:
    default = partial(_default, recipe)
    _add_labels(parser)
    add = parser.add_argument_group("training").add_argument
    add("--crop", type=float, metavar="FRACTION", help=f"the share of the cutout's side to use {default('crop')}")
    add("--epochs", type=int, metavar="N", help=epochs or default("epochs"))
    add("--batch-size", type=int, metavar="N", help="in all, over any number of GPUs")
    add("--learning-rate", type=float, metavar="RATE", help=default("learning_rate"))
    add("--weight-decay", type=float, metavar="RATE", help=default("weight_decay"))
    add("--schedule", choices=["plateau", "one-cycle", "linear"], help="how the rate falls")
    add("--dropout", type=float, metavar="SHARE", help=default("dropout"))
    add(
        "--aug",
        choices=["none", "d4", "rotate"],
        help="no augmentation, quarter-turns and mirrors, or any angle",
    )
    group = parser.add_argument_group("galaxies")
    group.add_argument("--limit", type=int, metavar="N", help="use a random N of them")
    split = group.add_mutually_exclusive_group()
    split.add_argument(
        "--validation-split", type=float, metavar="FRACTION", help="the share to hold out (default: 0.1)"
    )
    split.add_argument("--validation-ids", type=Path, metavar="FILE", help="the ids to hold out")
    group.add_argument(
        "--fair-ids", type=Path, metavar="FILE", help="the ids of a fair draw, if the rest were selected"
    )
    group.add_argument("--unlabelled", type=Path, metavar="SOURCE", help="more pictures to learn from, without labels")
    group.add_argument(
        "--teacher",
        type=Path,
        action="append",
        metavar="CKPT",
        help="a model whose answers to learn, or `shipped`; repeat to average (default: one trained on the labels)",
    )

    add = parser.add_argument_group("run").add_argument
    if single:
        add("--seed", type=int, metavar="N", help="(default: 0)")
        add("--name", metavar="RUN", help="(default: from the settings)")
    add("--out", type=Path, metavar="DIR", help="where checkpoints/ and logs/ go (default: here)")
    add("--cache-dir", type=Path, metavar="DIR", help="keep decoded pictures on disk, not in memory")
    _add_common(parser)


def _add_labels(parser: Parser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add(
        "--labels",
        type=Path,
        metavar="FILE",
        help="a table of labels (default: found with the pictures)",
    )
    add(
        "--label-column",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="its classes, or its columns of numbers or of 0 and 1; or folder1, folder2... for a level of folders",
    )
    add("--tree", type=Path, metavar="TREE", help="your own TOML file, or gz2, decals-dr12, decals-dr5, desi or euclid")
    add("--task", metavar="KIND", help="votes, classes or numbers, where the labels could be more than one")
    add("--skip-missing", action="store_true", help="leave out the labels that have no picture")


def _add_model_use(parser: Parser) -> None:
    add = parser.add_argument
    add("images", type=Path, nargs="+", metavar="IMAGES", help=SOURCES)
    add(
        "--model",
        type=Path,
        action="append",
        metavar="CKPT",
        help="repeat to average (default: the shipped model)",
    )
    add(
        "--views",
        type=int,
        metavar="N",
        help="turned and mirrored copies to average (default: enough for D4)",
    )
    add(
        "--framing",
        choices=["auto", "none"],
        help="rescale galaxies far from the trained size (default: auto)",
    )
    _add_common(parser)


def _add_table_output(parser: Parser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"{TABLE} (default: standard output)")
    parser.add_argument("--shard", metavar="I/N", help="do the I-th of N equal parts, counting from 1")
    _add_tolerance(parser)


def _add_tolerance(parser: Parser) -> None:
    parser.add_argument("--max-failed", type=int, metavar="N", help="exit with 3 if more get no answer (default: 0)")


def _add_reading(parser: Parser) -> None:
    parser.add_argument("--id-column", metavar="COLUMN", help="the ids in the label table, or else in the source")
    parser.add_argument("--path-column", metavar="COLUMN", help="a catalogue's paths (default: those that exist)")
    parser.add_argument(
        "--tiles", type=Path, nargs="+", metavar="FITS", help="files or folders to cut a catalogue's RA and Dec from"
    )
    parser.add_argument("--bands", help="the order of a FITS cube's planes, such as grz (default: from its header)")
    parser.add_argument(
        "--stretch",
        choices=["auto", "survey", "survey-unconverted"],
        help="how FITS fluxes become colours (default: as the model learnt)",
    )


def _add_common(parser: Parser) -> None:
    _add_reading(parser)
    _add_device(parser)


def _add_device(parser: Parser) -> None:
    parser.add_argument("--device", choices=["auto", "cpu"], help="(default: auto, every GPU that the job has)")
