"""Telescopes' names for their bands, and each band's wavelength."""

import re

# In nanometres, roughly: only their order matters.
_WAVELENGTHS = {
    **{"fuv": 153, "nuv": 230, "u": 355, "b": 440, "g": 475, "v": 550, "r": 625, "vis": 715, "i": 770, "z": 910},
    **{"y": 1000, "j": 1250, "h": 1650, "ks": 2150, "k": 2200, "w1": 3400, "w2": 4600},
}
_HUBBLE_OR_WEBB = r"f(\d{3,4})(?:w2?|m|n|lp|x)"
# Webb's filters are numbered in tens of nanometres. So are Hubble's under 200, and its others in nanometres.
_WEBB = re.compile(
    r"f(200w|210m|212n|250m|277w|300m|322w2|323n|335m|356w|360m|380m|405n|410m|430m|444w|460m|466n|470n|480m|560w|770w)"
)
_PREFIX = r"(?:hsc|decam|des|sdss|lsst|nir|ps1)[-_]"

# A band within a file's name. B, V, J, H and K alone are left out: they more often number the galaxies.
IN_A_NAME = re.compile(
    rf"(?i)(?:^|[-_.])((?:{_PREFIX})?[ugrizy]|hsc-[ri]2|nir[-_][jh]|vis|ks|{_HUBBLE_OR_WEBB})(?=$|[-_.])"
)


def band(written: str) -> str | None:
    """Our name for a band, such as i for HSC-I2 or r for r.00000; None if it is not one that is known."""
    text = written.strip().lower()
    if numbered := re.search(_HUBBLE_OR_WEBB, text):
        return numbered[0]
    name = re.split(r"[^a-z0-9]", re.sub(f"^{_PREFIX}", "", text))[0]
    return next((known for known in (name, name.rstrip("0123456789")) if known in _WAVELENGTHS), None)


def bands(listed: str) -> list[str]:
    """From a list such as grz, or F115W,F200W."""
    names = re.split(r"[,\s]+", listed.strip())
    if len(names) == 1 and names[0].isalpha():
        names = list(names[0])
    return [band(name) or name.lower() for name in names if name]


def wavelength(name: str) -> float | None:
    if numbered := re.fullmatch(_HUBBLE_OR_WEBB, name):
        number = int(numbered[1])
        return 10 * number if number < 200 or number >= 1000 or _WEBB.fullmatch(name) else number
    return _WAVELENGTHS.get(name)
