"""What an evaluation compares. Imports nothing heavy, so that `--help` can use it."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.errors import InputError
from graphsvc.inference.methods import INFERENCES, METHODS

TEXT_ALONE = "text"
BASELINES = ("binary-relevance", "label-combination", "neural-network", "classifier-chains", "ml-knn")
COMPARED = (TEXT_ALONE, *METHODS, *BASELINES)
SPLITS = ("random", "time", "kfold")
BASELINE_INPUTS = ("scores", "words")
SETS = ("closest", "likeliest")
SWEEPS = {"train_shares": (0.4, 0.5, 0.6, 0.7, 0.8), "features": (10, 30, 100, 300, 1000, 3000)}
MOST_FOLDS = 100


@dataclass(frozen=True)
class Plan:
    """Every method is run at every training share and number of features."""

    methods: Sequence[str] = COMPARED
    inference: str = "relaxation"
    ablation: bool = True  # also run the factor graph without each factor
    split: str = "random"
    folds: int = 5
    train_shares: Sequence[float] = (0.7,)  # k-fold ignores them
    features: Sequence[int] = ()  # how many unigrams ReliefF keeps; empty keeps all
    baseline_input: str = "scores"
    sets: str = "closest"  # one rule for all methods, or each one's own most probable set
    hide_text: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for kind, chosen, choices in (
            ("method", self.methods, COMPARED),
            ("inference", [self.inference], INFERENCES),
            ("split", [self.split], SPLITS),
            ("baseline input", [self.baseline_input], BASELINE_INPUTS),
            ("rule for sets", [self.sets], SETS),
        ):
            if not chosen or not set(chosen) <= set(choices):
                raise InputError(f"The {kind} must be one of: {', '.join(choices)}.")
        if not self.train_shares or not all(0 <= share < 1 for share in self.train_shares):
            raise InputError("A training share must be at least 0 and below 1, such as 0.7.")
        if self.split == "kfold" and len(self.train_shares) > 1:
            raise InputError("The folds fix the training size. Sweep it with the random or the time split.")
        if not 2 <= self.folds <= MOST_FOLDS:
            raise InputError(f"The number of folds must be from 2 to {MOST_FOLDS}.")
        if any(count < 1 for count in self.features) or not 0 <= self.seed < 2**32:
            raise InputError("A number of features must be at least 1, and the seed from 0 to 4294967295.")
