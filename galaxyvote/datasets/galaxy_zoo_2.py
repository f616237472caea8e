"""Galaxy Zoo 2, which names its pictures by asset_id and its votes by dr7objid."""

from pathlib import Path

import pandas as pd

from galaxyvote import tables
from galaxyvote.sources import Cutout, Source
from galaxyvote.tables import Table

VOTES = "gz2_hart16.csv.gz"
MAPPING = "gz2_filename_mapping.csv"
PICTURES = "images_gz2.zip"
ID_COLUMN = "dr7objid"


def is_its_table(name: str) -> bool:
    return name.startswith(VOTES.partition(".")[0])


def is_its_picture(cutout: Cutout) -> bool:
    """Its folders are not classes."""
    return PICTURES.removesuffix(".zip") in cutout.folders and cutout.id.isdecimal()


def picture_names(table: Table, source: Source) -> pd.Series | None:
    """The picture of each row, if the table has this set's ids and its mapping is at hand; "" where there is none."""
    if not (column := table.find(ID_COLUMN)):
        return None
    among = next((file for file in source.table_files if file.name == MAPPING), None)
    beside = Path(table.origin).with_name(MAPPING)
    if not among and not beside.is_file():
        return None
    mapping = among.read() if among else tables.read(beside)
    assets, objects = map(mapping.id_text, mapping.require("asset_id", "objid"))
    present = assets.isin({cutout.id for cutout in source.cutouts})
    asset_of = dict(zip(objects[present], assets[present], strict=True))
    return pd.Series([asset_of.get(name, "") for name in table.ids(column)], dtype="str")
