"""Class trees for the public data sets, grouped by what the classes look like."""

from itertools import count

GROUPS = {
    "dry_bean": ("bombay", (("barbunya", "cali"), ("horoz", ("seker", ("dermason", "sira"))))),
    "steel_faults": (
        ("k_scratch", "stains"),
        ("z_scratch", ("dirtiness", ("pastry", ("bumps", "other_faults")))),
    ),
    "segmentation": ("sky", ("grass", (("path", "cement"), ("brickface", ("foliage", "window"))))),
    "vehicle": (("opel", "saab"), ("bus", "van")),
    "letter": (
        (
            ((("B", "R"), ("D", ("H", "K"))), (("C", "G"), ("O", "Q"))),
            ((("E", "X"), ("S", "Z")), (("I", "J"), ("A", "L"))),
        ),
        ((("F", "P"), ("T", ("V", "Y"))), (("M", "W"), ("N", "U"))),
    ),
}

OTHERWISE = {
    "dry_bean": "bombay",
    "steel_faults": "other_faults",
    "segmentation": "window",
    "vehicle": "van",
    "letter": "Z",
}
"""A set's catch-all class if it has one, or else its rarest, and the last by name of equals."""


def hierarchy(name, *, classifier="svm", detector=None):
    """The set's tree of two-way nodes, as a specification.

    With a `detector`, the set's `OTHERWISE` class leaves the tree, and a detector at the root has
    to turn it away.
    """
    numbers = count(1)

    def grow(group):
        if isinstance(group, str):
            return group
        members = [each for each in group if not detector or each != OTHERWISE[name]]
        if len(members) == 1:
            return grow(members[0])
        node = {"name": f"node_{next(numbers)}", "classifier": {"type": classifier}}
        return node | {"branches": [grow(each) for each in members]}

    tree = grow(GROUPS[name])
    if detector is None:
        return tree
    root = {"name": "known", "detector": {"type": detector}, "otherwise": OTHERWISE[name]}
    return root | {"accept": tree}
