"""The scorers that training fits, alone or as members of a pool."""

from sortline.scoring.forest import Forest
from sortline.scoring.linear import Linear
from sortline.scoring.neighbours import Neighbours
from sortline.scoring.parzen import ParzenDensity
from sortline.scoring.quadratic import Quadratic
from sortline.scoring.svm import SupportVectors

FittedScorer = Linear | Quadratic | SupportVectors | Neighbours | ParzenDensity | Forest
