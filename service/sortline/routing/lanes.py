"""Lanes: the few chutes that many classes share."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from sortline.arrays import Mask
from sortline.errors import InvalidInput, listing, suggest


class Lanes(msgspec.Struct, frozen=True):
    """`of_outcome` gives the lane of each class and then of rejects, or -1 if those have none."""

    names: tuple[str, ...]
    of_outcome: tuple[int, ...]

    @classmethod
    def of(cls, lanes: Mapping[str, Sequence[str | None]], classes: Sequence[str]) -> "Lanes":
        placed: dict[str | None, int] = {}
        for at, (lane, members) in enumerate(lanes.items()):
            if not members:
                raise InvalidInput(f"lanes: {lane!r} is empty. Give it a class, or leave it out.")
            for member in members:
                if member is not None and member not in classes:
                    raise InvalidInput(
                        f"lanes: there is no class {member!r}. {suggest(member, classes)}"
                    )
                if placed.setdefault(member, at) != at:
                    what = "null" if member is None else repr(member)
                    raise InvalidInput(f"lanes: {what} is in two lanes. Keep it in one.")
        if missing := [name for name in classes if name not in placed]:
            raise InvalidInput(f"lanes: no lane takes {listing(missing)}. Give each class a lane.")
        return cls(tuple(lanes), (*(placed[name] for name in classes), placed.get(None, -1)))

    def outcomes(self, lane: str) -> Mask:
        """A mask over the classes and then the reject."""
        mask: Mask = np.array(self.of_outcome) == self.names.index(lane)
        return mask
