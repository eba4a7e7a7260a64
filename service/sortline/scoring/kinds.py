"""Every scorer that a stored model may hold."""

from sortline.scoring.supplied import Supplied

AnyScorer = Supplied
