from pvcore._arrays import Floats, Integers

def train(
    sizes: Integers,
    activation: str,
    X: Floats,
    y: Floats,
    weights: Floats,
    held_out_weights: Floats,
    solver: str,
    max_iter: int,
    early_stopping: bool,
    alpha: float | None,
    seed: int,
    judged_rows: int,
    alone: bool,
    tolerance: float,
    batch_size: int,
    learning_rate: float,
    levels: Floats,
    threads: int,
) -> list[tuple[Floats, Floats, Floats, Floats]]: ...

class Ensemble:
    def __init__(
        self, sizes: Integers, activation: str, weights: Floats, scaling: Floats, /
    ) -> None: ...
    def predict(self, X: Floats, threads: int, /) -> Floats: ...
    def predict_with_deviation(self, X: Floats, threads: int, /) -> tuple[Floats, Floats]: ...
