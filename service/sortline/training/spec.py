"""What to train, as users write it: a hierarchy of nodes, or a two-step cascade."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator
from typing_extensions import TypeAliasType

from sortline.schema import Label, Request
from sortline.scoring.pools.selection import Rule
from sortline.tuning.first_point import VALIDATION_ERROR

MOST_NAMES = 100_000

Names = Annotated[list[Label], Field(min_length=1, max_length=MOST_NAMES)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Positive = Annotated[float, Field(strict=True, ge=1e-9, le=1e6)]
Count = Annotated[int, Field(strict=True, ge=1, le=1000)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**32)]
Few = Annotated[int, Field(strict=True, ge=1, le=100)]
Subspace = Annotated[int, Field(strict=True, ge=1, le=MOST_NAMES)]
ScalingKind = TypeAliasType("ScalingKind", Literal["standard", "range"])
Split = TypeAliasType("Split", Literal["cross_fit", "half", "reuse", "validation"])
PoolKind = TypeAliasType("PoolKind", Literal["bagging", "boosting", "boost_w", "random_subspace"])
Selection = TypeAliasType("Selection", Literal["all", Rule])


class Ldc(Request):
    """A linear discriminant: normal densities that share one covariance."""

    type: Literal["ldc"]
    shrinkage: Share | None = None
    """How far the covariance is moved towards a sphere."""


class Qdc(Request):
    """A quadratic discriminant: one normal density a branch."""

    type: Literal["qdc"]
    shrinkage: Share | None = None
    """How far each covariance is moved towards a sphere."""


class Logistic(Request):
    """Multinomial logistic regression."""

    type: Literal["logistic"]
    c: Positive | None = None
    """The inverse of the ridge penalty."""


class Svm(Request):
    """A support vector machine with the kernel exp(-gamma * squared distance)."""

    type: Literal["svm"]
    c: Positive | None = None
    gamma: Positive | None = None
    scaling: ScalingKind = "standard"
    """Features get unit variance, or with `range` span 0 to 1 as in the cascade paper."""


class Knn(Request):
    """A vote of the `k` nearest training rows."""

    type: Literal["knn"]
    k: Count | None = None
    scaling: ScalingKind = "standard"
    """Features get unit variance, or with `range` span 0 to 1 as in the cascade paper."""


class RandomForest(Request):
    """The mean of `trees` decision trees, each grown on a bootstrap sample."""

    type: Literal["random_forest"]
    trees: Count = 100
    min_leaf: Count | None = None
    """The fewest rows in a leaf."""


class GradientBoosting(Request):
    """Gradient-boosted decision trees under the log loss."""

    type: Literal["gradient_boosting"]
    rounds: Count = 100
    depth: Annotated[int, Field(strict=True, ge=1, le=16)] | None = None
    learning_rate: Annotated[float, Field(strict=True, ge=1e-4, le=1)] = 0.1


class Scores(Request):
    """Trains nothing: the line supplies the soft outputs as columns."""

    type: Literal["scores"]
    columns: Names
    """One column, higher for `accept` or the second of two branches; or one column a branch."""


class Onnx(Request):
    """An uploaded ONNX model that is already trained."""

    type: Literal["onnx"]
    file: Label
    """The name under which the file was uploaded."""
    classes: Names | None = None
    """The class or node that each of its outputs stands for. By default, those the file names."""


class _Detects(Request):
    lost_targets: Annotated[float, Field(strict=True, ge=0, le=0.5)] = 0.01
    """The share of targets turned away when no tuning row is of the `otherwise` class."""


class Parzen(_Detects):
    """The log density of a Gaussian window on each accepted training row."""

    type: Literal["parzen"]
    width: Annotated[float, Field(strict=True, ge=1e-6, le=1e6)] | None = None
    """The window's standard deviation, on features of unit variance."""


class Gaussian(_Detects):
    """The log density of one normal distribution, fitted to the accepted training rows."""

    type: Literal["gaussian"]
    shrinkage: Share | None = None
    """How far the covariance is moved towards a sphere."""


class ScoresDetector(Scores, _Detects):
    """Trains nothing: the line supplies the detector's soft output."""


class OnnxDetector(Onnx, _Detects):
    """An uploaded ONNX model that tells `otherwise` from `accept`."""


FittedClassifier = Ldc | Qdc | Logistic | Svm | Knn | RandomForest | GradientBoosting
Fitted = FittedClassifier | Parzen | Gaussian
ScorerSpec = Fitted | Scores | Onnx
ClassifierSpec = Annotated[FittedClassifier | Scores | Onnx, Discriminator("type")]
DetectorSpec = Annotated[Parzen | Gaussian | ScoresDetector | OnnxDetector, Discriminator("type")]


class ClassifierNode(Request):
    """Sends each row down one of its branches."""

    name: Label
    classifier: ClassifierSpec
    features: Names | None = None
    """The columns that it reads; all of them by default."""
    branches: Annotated[list["Branch"], Field(min_length=2, max_length=1000)]

    @property
    def scorer(self) -> ScorerSpec:
        return self.classifier

    @property
    def ways(self) -> list["Branch"]:
        return self.branches


class DetectorNode(Request):
    """Passes on the rows that look like its training rows, and calls the rest `otherwise`."""

    name: Label
    detector: DetectorSpec
    features: Names | None = None
    """The columns that it reads; all of them by default."""
    otherwise: Label
    """A class, which needs no rows."""
    accept: "Branch"

    @property
    def scorer(self) -> ScorerSpec:
        return self.detector

    @property
    def ways(self) -> list["Branch"]:
        return [self.otherwise, self.accept]


def _node_kind(value: Any) -> str:
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", ())
    detects = "detector" in fields or ("accept" in fields and "classifier" not in fields)
    return "DetectorNode" if detects else "ClassifierNode"


def _branch_kind(value: Any) -> str:
    return _node_kind(value) if isinstance(value, dict | Request) else "Label"


_Nodes = (
    Annotated[ClassifierNode, Tag("ClassifierNode")] | Annotated[DetectorNode, Tag("DetectorNode")]
)
NodeSpec = Annotated[_Nodes, Discriminator(_node_kind)]
Branch = Annotated[Annotated[Label, Tag("Label")] | _Nodes, Discriminator(_branch_kind)]
ClassifierNode.model_rebuild()
DetectorNode.model_rebuild()


class FirstStep(Request):
    """The single classifier that sees every row."""

    classifier: ClassifierSpec
    features: Names | None = None
    """The columns that it reads; all of them by default."""

    @property
    def scorer(self) -> ScorerSpec:
        return self.classifier


class SecondStep(Request):
    """The pool that sees the rows that the first step is unsure of."""

    classifier: Annotated[FittedClassifier, Discriminator("type")]
    features: Names | None = None
    """The columns that it reads; all of them by default."""
    pool: PoolKind = "bagging"
    size: Few = 10
    """The number of members."""
    subspace: Subspace | None = None
    """The number of features that a member of a `random_subspace` pool reads."""
    selection: Selection = "all"
    neighbours: Few = 7
    """The number of validation rows over which dynamic selection judges the members."""

    @property
    def scorer(self) -> ScorerSpec:
        return self.classifier

    @model_validator(mode="after")
    def _subspace_needs_its_pool(self) -> Self:
        if self.subspace is not None and self.pool != "random_subspace":
            raise ValueError(
                f"`subspace` has no effect on a {self.pool} pool. Leave it out, or set `pool` to "
                "random_subspace."
            )
        return self


class CascadeSpec(Request):
    """A single classifier, and a pool for the rows that it is unsure of."""

    first: FirstStep
    second: SecondStep
    validation_error: Share = VALIDATION_ERROR
    """The share of tuning rows that each step may get wrong at the first operating point."""


AnyNode = ClassifierNode | DetectorNode | FirstStep | SecondStep


class ModelSpec(Request):
    """Exactly one of `hierarchy` and `cascade`, and how to train it."""

    seed: Seed = 0
    split: Split = "cross_fit"
    """Where tuning rows come from when no tuning data set is named: every row, scored by a fit
    that did not see it; a held-out `half`; a 25% `validation` part; or the training rows again."""
    hierarchy: NodeSpec | None = None
    cascade: CascadeSpec | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.hierarchy is None) == (self.cascade is None):
            raise ValueError("Give exactly one of `hierarchy` and `cascade`.")
        return self

    def nodes(self) -> list[tuple[str, AnyNode]]:
        """Each node with its name, the root first and every parent before its children."""
        if self.cascade is not None:
            return [("first", self.cascade.first), ("second", self.cascade.second)]
        assert self.hierarchy is not None
        return [(node.name, node) for node in nodes_under(self.hierarchy)]


def nodes_under(branch: Branch) -> Iterator[ClassifierNode | DetectorNode]:
    """The branch's nodes, depth first."""
    if not isinstance(branch, str):
        yield branch
        for way in branch.ways:
            yield from nodes_under(way)


def leaves_under(branch: Branch) -> list[str]:
    """The classes that a branch leads to."""
    if isinstance(branch, str):
        return [branch]
    return [leaf for way in branch.ways for leaf in leaves_under(way)]
