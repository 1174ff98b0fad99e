"""The only classes that a model file may name, and the modules that they live in."""

import importlib

_MODULES = {
    "learn.blending": ["LinearBlend"],
    "learn.bootstrap": ["BootstrapRegressor"],
    "learn.calibration": ["ErrorCalibration", "LevelCalibration"],
    "learn.committee": ["Committee"],
    "learn.forest": ["ForestRegressor"],
    "learn.grnn": ["GRNNRegressor"],
    "learn.mlp": ["MLPRegressor"],
    "learn.networks": ["Networks"],
    "learn.pairwise": ["Differences", "PairwiseRegressor"],
    "learn.stacking": ["StackedRegressor"],
    "learn.trees": ["Trees"],
    "pv.blend": ["Blend"],
    "pv.changes": ["Change"],
    "pv.drift": ["Drift"],
    "pv.findings": ["Finding"],
    "pv.fleets.fleet": ["Fleet"],
    "pv.history": ["Timing"],
    "pv.learners": ["Learners"],
    "pv.model": ["PlantModel"],
    "pv.panel": ["Panel"],
    "pv.persistence": ["Persistence"],
    "pv.physics": ["Physics"],
    "pv.plant": ["Plant"],
    "pv.seasons": ["Seasons"],
    "pv.sensor": ["Sensor"],
    "pv.site": ["Site"],
    "transport.learning.learner": ["CostLearner"],
    "transport.learning.log": ["DecisionLog"],
}
MODULE_OF = {name: f"pvcore.{module}" for module, names in _MODULES.items() for name in names}


def is_allowed(cls: type) -> bool:
    return MODULE_OF.get(cls.__qualname__) == cls.__module__


def class_named(name: str) -> type:
    if name not in MODULE_OF:
        raise ValueError(f"it holds a {name!r}, which this version of pvcore does not know")
    return getattr(importlib.import_module(MODULE_OF[name]), name)
