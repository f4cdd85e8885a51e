"""What a job returns."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._gains import Gains
from ._library import CHANNEL_MFS, JobImage, text_of
from ._photometry import Table

_CARD = 80


def _value_of(text: str) -> str | bool | int | float:
    if quoted := re.match(r"'((?:[^']|'')*)'", text):
        return quoted[1].replace("''", "'").rstrip()
    text = text.partition("/")[0].strip()
    if text in ("T", "F"):
        return text == "T"
    return int(text) if text.lstrip("+-").isdigit() else float(text)


@dataclass(frozen=True, eq=False)
class Image:
    """One image, as it would be in its FITS file."""

    name: str
    """What follows the prefix in the file's name, such as "0002-Q-residual"."""
    kind: str
    """Such as "psf", "dirty", "residual", "model", "image" or "image-pb"."""
    interval: int
    channel: int | None
    """None for the mean of all the output channels, MFS."""
    polarization: int
    """Its place among those of `pol`, in their usual order."""
    data: NDArray[np.float32] = field(repr=False)
    """(height, width)"""
    cards: str = field(repr=False)
    """The header as text, for `astropy.io.fits.Header.fromstring`."""

    @property
    def header(self) -> dict[str, Any]:
        """The cards that have a value."""
        cards = (self.cards[at : at + _CARD] for at in range(0, len(self.cards), _CARD))
        return {card[:8].strip(): _value_of(card[10:]) for card in cards if card[8:10] == "= "}


def copy_image(given: JobImage) -> Image:
    return Image(
        name=text_of(given.name),
        kind=text_of(given.kind),
        interval=given.interval,
        channel=None if given.channel == CHANNEL_MFS else given.channel,
        polarization=given.polarization,
        data=np.ctypeslib.as_array(given.pixels, (given.height, given.width)).copy(),
        cards=text_of(given.header),
    )


@dataclass(frozen=True, eq=False)
class Result:
    images: dict[str, Image]
    """By name, in the order that they were made."""
    statistics: dict[str, Any] = field(repr=False)
    """What `-report` writes as JSON."""
    photometry: Table | None = field(default=None, repr=False)
    """With `photometry`, a row for each position, interval, channel and polarisation."""
    light_curves: Table | None = field(default=None, repr=False)
    """The same for the whole band."""
    gains: Gains | None = field(default=None, repr=False)
    """With `selfcal`. `statistics["selfcal"]` has its rounds and its failed solutions."""

    def main(self, kind: str = "image") -> Image:
        """The image of the whole band, in the first interval and polarisation."""
        first = [
            image
            for image in self.images.values()
            if (image.kind, image.interval, image.polarization) == (kind, 0, 0)
        ]
        if not first:
            raise KeyError(f"there is no {kind!r} among the images {list(self.images)}")
        return next((image for image in first if image.channel is None), first[0])
