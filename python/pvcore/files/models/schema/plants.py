"""Plant models."""

import numpy as np

from pvcore.files.models.fields import ABSENT, Field, Record

_NO_DAYS = np.zeros(365)

RECORDS = [
    Record(
        "PlantModel",
        "pv.model.model.PlantModel",
        [
            Field("site", "Site", "Where the plant stands"),
            Field("label", "text", "What a time stamp marks"),
            Field("random_state", "integer | none", "The seed, as it was given"),
            Field("n_jobs", "integer | none", "Threads"),
        ],
        fitted=[
            Field("timing", "Timing", "How stamps are read"),
            Field("ranges", "dict | none", "Low and high weather in training, by column", None),
            Field("findings", "list of Finding", "What was wrong with the history"),
            Field("plant", "Plant", "The physical model, and the learners' inputs"),
            Field("learners", "Learners | none", "What corrects the physical model"),
            Field("blend", "Blend | none", "How the learners are joined and calibrated"),
            Field("autocorrelation", "Autocorrelation", "How long errors last"),
            Field("flicker", "number", "Sets how far rows finer than the step stray", 0.045),
            Field("errors", "Series", "The forward folds' errors as normal scores, by time"),
            Field("error_widths", "array", "The width of each of those forecasts"),
            Field("seed", "integer", "Of the scenarios"),
            Field("kind", "text | none", "Of the weather that it was fitted on", None),
            Field("service", "text | none", "That gave this weather", None),
            Field("forecast_error", "ForecastError | none", "Added to a forecast of weather", None),
            Field("lead_growth", "LeadGrowth | none", "How the error grows with lead time", None),
            Field("nameplate", "Nameplate | none", "The prior, or the whole model", None),
            Field("reading", "ReadingOptions", "How the command line read the files", ABSENT),
            Field("source", "text", "A digest of those files and options, in a fleet", ABSENT),
        ],
    ),
    Record(
        "LeadGrowth",
        "pv.model.leads.LeadGrowth",
        [
            Field("lead", "number", "Hours ahead at which the intervals were learnt"),
            Field("per_day", "number", "The share of their variance that each further day adds"),
        ],
    ),
    Record(
        "ForecastError",
        "pv.model.kinds.ForecastError",
        [
            Field("deviation", "number", "Of the arcsine of the root of output over its top"),
            Field("tails", "number", "How much heavier they are than normal"),
            Field("headroom", "number", "Of that top over the clear sky, as a share of the size"),
            Field("step_exponent", "number", "Of the step, by which the deviation falls"),
            Field("unseen", "number", "The share of the variance that is always added"),
        ],
    ),
    Record(
        "Nameplate",
        "pv.model.nameplate.Nameplate",
        [
            Field("physics", "Physics", "As the owner states it"),
            Field("level", "array", "The yield over the nameplate's, by day of the year"),
            Field("doubt", "array", "The relative deviation of that level, likewise"),
            Field("trust", "array", "The learners' share of the forecast, likewise"),
            Field("levels", "array", "Of the quantiles"),
            Field("error", "ForecastError", "What the spread is made from"),
            Field("smoothing", "number", "Hours over which a forecast's light is smoothed"),
            Field("observed_error", "number", "The spread under observed weather, as a share"),
            Field("lasting", "number", "The share of the variance that never fades"),
        ],
    ),
    Record(
        "Physics",
        "pv.solar.physics.Physics",
        [
            Field("size", "number", "kW at 1000 W/m² and 25 °C"),
            Field("tilt", "number", "Degrees from the horizontal"),
            Field("azimuth", "number", "Degrees clockwise from north"),
            Field("temperature_loss", "number", "The share of output lost for each °C"),
            Field("limit", "number | none", "kW at which the inverter clips"),
            Field("tracking", "flag", "Whether the modules turn from east to west"),
            Field("cover", "number", "The ground coverage ratio, if rows shade each other"),
            Field("opposite", "number", "The share of the modules that faces the other way", 0.0),
            Field("arrays", "list of Array | none", "The owner's, in place of those angles", None),
            Field("albedo", "number", "Of the ground", 0.2),
            Field("glass_loss", "number", "ASHRAE's incidence angle coefficient", 0.05),
            Field("noct", "number", "The nominal operating cell temperature in °C", 44.0),
            Field("shade_exponent", "number", "Of a row's lit share, in its use of the beam", 2.0),
            Field("tracker_cover", "number", "The ground coverage ratio of trackers", 0.35),
            Field("tracker_max_angle", "number", "Degrees that they can turn", 55.0),
        ],
    ),
    Record(
        "Plant",
        "pv.model.plant.Plant",
        [
            Field("columns", "list of text", "The weather that the model needs"),
            Field("inputs", "list of text", "The named inputs that are worked out from it"),
            Field("sensor", "Sensor", "How its `ghi` reads"),
            Field("physics", "Physics", "Fitted to the weather"),
            Field("clear_physics", "Physics", "Fitted to a clear sky and the best hours"),
            Field("changes", "list of Change", "Of the capacity, in the history"),
        ],
    ),
    Record(
        "Learners",
        "pv.model.learning.learners.Learners",
        [
            Field("levels", "array", "Of the quantiles"),
            Field("baseline", "Baseline", "What the learners start from"),
            Field("ranges", "InputRanges", "Of their inputs"),
            Field("members", "list of Learner", "The learners"),
            Field("drift", "Drift", "Of the yield"),
            Field("record", "number", "About the highest output, as a share of the DC capacity"),
            Field("record_scale", "number", "The highest scale in training"),
        ],
    ),
    Record(
        "Baseline",
        "pv.model.learning.learners.Baseline",
        [
            Field("terms", "list of text", "Named inputs that each estimate the output"),
            Field("weights", "array", "Of the terms"),
            Field("scale_floor", "number", "With `clear_power`, the scale of the learners' target"),
        ],
    ),
    Record(
        "InputRanges",
        "pv.model.learning.learners.InputRanges",
        [
            Field("names", "list of text", "Named inputs"),
            Field("bounds", "array", "The lowest value of each, that for a gap, and the highest"),
            Field("skewed", "array", "Whether the cube root of its excess over the lowest is used"),
        ],
    ),
    Record(
        "Learner",
        "pv.model.learning.learners.Learner",
        [
            Field("name", "text", "As `weights_` shows it"),
            Field("inputs", "list of text", "The named inputs that it sees, in order"),
            Field(
                "model", "PackedTrees | Trees | Networks", "From those to quantiles of its target"
            ),
            Field("baseline_share", "number", "Of the baseline, added to its target times scale"),
            Field("drift_share", "number", "Of the drift that it follows"),
            Field("record_discount", "number", "The share taken off an excess over the record"),
        ],
    ),
    Record(
        "PackedTrees",
        "learn.learners.packed_trees.PackedTrees",
        [
            Field("nodes", "array", "Level by level across the trees: 1 + a split's input, or 0"),
            Field("thresholds", "array", "Of each split, in steps; a row above it goes right"),
            Field("grids", "array", "Each input's lowest threshold, and its step"),
            Field("kept", "array", "For each leaf, four positions in `targets`"),
            Field("targets", "array", "In ascending order"),
        ],
    ),
    Record(
        "Blend",
        "pv.model.learning.blend.Blend",
        [
            Field("levels", "array", "Of the quantiles"),
            Field("weights", "array", "Of the learners"),
            Field("conditions", "list of text", "The named inputs that the width follows"),
            Field("scaling", "array", "The lowest, mean, highest and deviation of each"),
            Field("stretches", "array", "(1 + conditions) × levels: the stretch's logarithm"),
            Field("most_stretch", "number", "Of that logarithm, either way"),
        ],
    ),
    Record(
        "Drift",
        "pv.model.learning.drift.Drift",
        [
            Field("last_day", "number", "Of the history, counted from 1970"),
            Field(
                "last_yield", "number", "Then, the logarithm of the lasting yield over the usual"
            ),
            Field("spread", "number", "The deviation of that logarithm in the history"),
            Field("memory", "number", "Days in which it fades by a factor of e"),
            Field("seasons", "Seasons", "What is unsure in seasons that the history lacks"),
        ],
    ),
    Record(
        "Seasons",
        "pv.model.learning.seasons.Seasons",
        [
            Field("of_output", "array", "By day of the year: a further deviation, over the output"),
            Field("of_deviation", "array", "Another, over the learner's own deviation"),
            Field("of_root", "array", "Another, over the root of the output"),
            Field("lasting", "array", "The share of the variance that holds for the whole season"),
            Field("upwards", "array", "A deviation over that root, upwards only", _NO_DAYS),
            Field("to_physics", "array", "The share of each learner left to the first", _NO_DAYS),
            Field("drift_lost", "array", "The share of the drift that is not followed", _NO_DAYS),
        ],
    ),
    Record(
        "Autocorrelation",
        "pv.forecast.copula.Autocorrelation",
        [
            Field("shares", "array", "Each part's share of the errors' variance"),
            Field("timescales", "array", "Hours in which each part fades by a factor of e"),
        ],
    ),
]
