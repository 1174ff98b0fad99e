from typing import Any

from numpy.typing import ArrayLike, NDArray

from pvcore.learn.learners.trees import Trees

def grow(
    X: NDArray[Any],
    y: NDArray[Any],
    weights: NDArray[Any],
    copies: NDArray[Any],
    chances: NDArray[Any],
    trees: int,
    random_splits: bool,
    min_leaf: int,
    inputs_tried: int,
    seed: int,
    threads: int,
) -> tuple[dict[str, NDArray[Any]], NDArray[Any], NDArray[Any]]: ...
def boost(
    X: NDArray[Any],
    y: NDArray[Any],
    weights: NDArray[Any],
    training: int,
    most_trees: int,
    patience: int,
    rate: float,
    depth: int,
    min_leaf: int,
    inputs_tried: int,
    bag_share: float,
    least_gain: float,
    seed: int,
) -> dict[str, NDArray[Any]]: ...

class Forest:
    def __init__(self, trees: Trees, /) -> None: ...
    def predict(
        self, X: NDArray[Any], threads: int, in_bag: NDArray[Any] | None, /
    ) -> NDArray[Any]: ...
    def predict_quantiles(
        self, X: NDArray[Any], levels: ArrayLike, threads: int, in_bag: NDArray[Any] | None, /
    ) -> NDArray[Any]: ...
