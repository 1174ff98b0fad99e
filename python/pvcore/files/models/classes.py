"""The only classes that a model file may name, and the modules that they live in."""

import importlib

_MODULES = {
    "learn.ensembles.blending": ["LinearBlend"],
    "learn.ensembles.bootstrap": ["BootstrapRegressor"],
    "learn.distributions.calibration": ["ErrorCalibration", "LevelCalibration"],
    "learn.ensembles.committee": ["Committee"],
    "learn.regressors.forest": ["ForestRegressor"],
    "learn.regressors.grnn": ["GRNNRegressor"],
    "learn.regressors.mlp": ["MLPRegressor"],
    "learn.learners.networks": ["Networks"],
    "learn.ensembles.pairwise": ["Differences", "PairwiseRegressor"],
    "learn.ensembles.stacking": ["StackedRegressor"],
    "learn.learners.trees": ["Trees"],
    "pv.model.blend": ["Blend"],
    "pv.quality.changes": ["Change"],
    "pv.model.drift": ["Drift"],
    "pv.quality.findings": ["Finding"],
    "pv.fleets.fleet": ["Fleet"],
    "pv.quality.history": ["Timing"],
    "pv.model.learners": ["Learners"],
    "pv.model.model": ["PlantModel"],
    "pv.panel": ["Panel"],
    "pv.forecast.copula": ["Persistence"],
    "pv.solar.physics": ["Physics"],
    "pv.model.plant": ["Plant"],
    "pv.model.seasons": ["Seasons"],
    "pv.quality.sensor": ["Sensor"],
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
