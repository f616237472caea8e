"""Every file at a path, with archives opened as if they were folders."""

from collections import Counter, defaultdict
from pathlib import Path

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError, Unreadable, abbreviate
from galaxyvote.limits import MAX_NESTING
from galaxyvote.sources import archives
from galaxyvote.sources.archives import Archive
from galaxyvote.sources.folders import Files, Folder, walk

Listing = list[tuple[Files, list[str]]]


def is_archive(name: str) -> bool:
    return name.lower().endswith(filenames.ARCHIVES)


def list_folder(path: Path, passed_over: Counter[str]) -> Listing:
    """The folder and each archive in it, with the sorted names of their files."""
    folder, keys = Folder(path), walk(path)
    packed = list(filter(is_archive, keys))
    listing: Listing = [(folder, [key for key in keys if not is_archive(key)] if packed else keys)]
    unpacked = defaultdict(list)
    for key in keys if packed else ():
        unpacked[key.rpartition("/")[2]].append(key)

    def not_unpacked(archive: Archive, member: str) -> bool:
        for key in unpacked.get(member.rpartition("/")[2], ()):
            if folder.size(key) == archive.size(member) and archive.holds_copy(member, folder.read(key)):
                passed_over["also unpacked"] += 1
                return False
        return True

    def add(files: Files, key: str, packed_bytes: int, depth: int) -> None:
        archive = _opened(
            files, key, [*files.folders(key), archives.without_suffix(Path(key).name)], packed_bytes, depth
        )
        members = [member for member in archive.members() if not_unpacked(archive, member)]
        listing.append((archive, [member for member in members if not is_archive(member)]))
        for member in filter(is_archive, members):
            add(archive, member, _share(archive, member, packed_bytes), depth + 1)

    for key in packed:
        add(folder, key, folder.size(key), depth=1)
    return listing


def list_archive(path: Path, within: str = "") -> Listing:
    """An archive's files, or only those at the path `within` it, which may lead through further archives."""
    listing: Listing = []

    def add(files: Files, key: str, folders: list[str], wanted: str, packed_bytes: int, depth: int) -> None:
        archive = _opened(files, key, folders, packed_bytes, depth)
        members = [member for member in archive.members() if not wanted or f"{member}/".startswith(f"{wanted}/")]
        listing.append((archive, [member for member in members if not is_archive(member)]))
        for member in filter(is_archive, archive.members()):
            name, share = archives.without_suffix(member), _share(archive, member, packed_bytes)
            if inner := next((it for it in (member, name) if f"{wanted}/".startswith(f"{it}/")), None):
                add(archive, member, [], wanted[len(inner) + 1 :], share, depth + 1)
            elif member in members:
                add(archive, member, [*folders, *name.split("/")], "", share, depth + 1)

    add(Folder(path.parent), path.name, [], within, path.stat().st_size, depth=1)
    if within and not any(keys for _, keys in listing):
        top = listing[0][0]
        assert isinstance(top, Archive)
        names = dict.fromkeys(key.partition("/")[0] for key in top.members())
        raise GalaxyVoteError(f"{path} holds no {within}. It has {abbreviate(names, 6)}.")
    return listing


def _opened(files: Files, key: str, folders: list[str], packed_bytes: int, depth: int) -> Archive:
    name = files.origin(key)
    if depth > MAX_NESTING:
        raise GalaxyVoteError(f"{name} is nested more than {MAX_NESTING} archives deep. Unpack it.")
    try:
        return archives.opened(name, folders, files.open(key), packed_bytes)
    except (*archives.DAMAGE, Unreadable) as error:
        raise GalaxyVoteError(f"{name} is damaged or incomplete ({error}).") from None


def _share(archive: Archive, member: str, packed_bytes: int) -> int:
    """The room on the disk that an inner archive accounts for."""
    return packed_bytes * archive.size(member) // max(sum(archive.sizes.values()), 1)
