"""Regressors, ensembles and their calibrations."""

from pvcore.files.models.fields import ABSENT, Field, Record, parameters

_EVERY_REGRESSOR = [
    Field("feature_names_in", "array", "The inputs' names, if they had any", ABSENT),
    Field("n_features_in", "integer", "The number of inputs"),
    Field("calibration", "ErrorCalibration | LevelCalibration", "From held-out errors"),
    Field("encoding", "Encoding | none", "From a table to numbers; none takes it as it is", None),
    Field("bounds", "Bounds | none", "The target's floor and ceiling, if it has any", None),
]
_KERNEL = [
    Field("blocks", "array", "The training rows, in blocks of neighbours"),
    Field("boxes", "array", "The bounds of each block"),
    Field("scaling", "array", "Of the inputs, of any weights' own input, and of the target"),
]

RECORDS = [
    Record(
        "GRNNRegressor",
        "learn.regressors.grnn.GRNNRegressor",
        parameters("spread", "n_jobs"),
        fitted=[
            *_EVERY_REGRESSOR,
            Field("spread", "array", "Of each input, as a share of its range"),
            *_KERNEL,
        ],
    ),
    Record(
        "MLPRegressor",
        "learn.regressors.mlp.MLPRegressor",
        [
            *parameters("hidden_layer_sizes", "activation", "solver", "max_iter", "batch_size"),
            *parameters("early_stopping", "alpha", "learning_rate", "quantiles"),
            *parameters("random_state", "n_jobs"),
        ],
        fitted=[
            *_EVERY_REGRESSOR,
            Field("networks", "Networks", "The one network"),
            Field("loss_curve", "array", "The training loss of each epoch"),
            Field("validation_curve", "array", "The held-out loss of each epoch"),
            Field("n_iter", "integer", "The number of epochs"),
        ],
    ),
    Record(
        "ForestRegressor",
        "learn.regressors.forest.ForestRegressor",
        [
            *parameters("n_estimators", "splitter", "min_samples_leaf", "max_features"),
            *parameters("random_state", "n_jobs"),
        ],
        fitted=[
            *_EVERY_REGRESSOR,
            Field("trees", "Trees", "The forest"),
            Field("feature_importances", "array", "Each input's share of the error removed"),
            Field("oob_prediction", "array", "Of each training row, by the trees without it"),
            Field("oob_error", "number", "The error of those predictions"),
        ],
    ),
    Record(
        "BootstrapRegressor",
        "learn.ensembles.bootstrap.BootstrapRegressor",
        parameters("estimator", "n_estimators", "random_state", "n_jobs"),
        fitted=[
            *_EVERY_REGRESSOR,
            Field("members", "Networks | list of any", "The fitted members"),
            Field("n_estimators", "integer", "Their number"),
            Field("oob_rmse", "number", "On the rows that each member did not see"),
        ],
    ),
    Record(
        "PairwiseRegressor",
        "learn.ensembles.pairwise.PairwiseRegressor",
        parameters("estimator", "n_references", "random_state", "n_jobs"),
        fitted=[
            *_EVERY_REGRESSOR,
            Field("differences", "Differences", "The model of pairs, with its reference rows"),
            Field("cv_rmse", "number", "On held-out rows"),
            Field("degrees_of_freedom", "number", "Of its Student t"),
        ],
    ),
    Record(
        "StackedRegressor",
        "learn.ensembles.stacking.StackedRegressor",
        parameters("estimators", "final_estimator", "cv", "random_state", "n_jobs"),
        fitted=[
            *_EVERY_REGRESSOR,
            Field("members", "dict", "The fitted members by name"),
            Field("final_estimator", "any", "What joins their predictions"),
            Field("member_rmse", "dict", "Of each member, on held-out rows"),
            Field("cv_rmse", "number", "Of the stack, on held-out rows"),
        ],
    ),
    Record(
        "Committee",
        "learn.ensembles.committee.Committee",
        [
            *parameters("network", "members", "random_state", "n_jobs"),
            *parameters("tolerance", default=1e-6),
        ],
        fitted=[Field("networks", "Networks", "The members")],
    ),
    Record(
        "TreeMean",
        "learn.ensembles.members.TreeMean",
        [Field("trees", "Trees", "Whose mean is the prediction"), *parameters("n_jobs")],
    ),
    Record(
        "KernelMean",
        "learn.ensembles.members.KernelMean",
        [*_KERNEL, *parameters("n_jobs")],
    ),
    Record(
        "Encoding",
        "learn.tables.encoding.Encoding",
        [
            Field("forms", "list of any", "One for each input"),
            Field("labels", "list of text | none", "Of the columns of a DataFrame"),
        ],
    ),
    Record(
        "Numbers",
        "learn.tables.numbers.Numbers",
        [
            Field("fences", "array", "A value below the first or above the second is wild"),
            Field("edges", "array", "The least and the greatest value in training that was not"),
            Field("wild_is_missing", "flag", "Or else a wild value becomes the nearer edge"),
            Field("fill", "number", "Stands in for a missing value"),
            Field("flagged", "flag", "Whether a further column is 1 where a value is missing"),
            Field("knots", "array", "Of a broken line that values then go along; may be empty"),
            Field("scores", "array", "That line's heights"),
        ],
    ),
    Record(
        "Categories",
        "learn.tables.categories.Categories",
        [
            Field("levels", "list of text", "Those seen in training; the empty one is a gap"),
            Field("values", "array", "A row of numbers for each level, and one for any other"),
        ],
    ),
    Record(
        "Bounds",
        "learn.distributions.bounds.Bounds",
        [
            Field("limits", "array", "The floor and the ceiling; either may be infinite"),
            Field("margins", "array", "Into which values beyond each limit are drawn"),
            Field("chances", "array", "Predictions, then each limit's probability at them"),
            Field("shifts", "array", "Predictions, then the mean error between the limits"),
        ],
    ),
    Record(
        "LinearBlend",
        "learn.ensembles.blending.LinearBlend",
        fitted=[
            Field("coef", "array", "Each member's weight"),
            Field("intercept", "number", "Added to their weighted sum"),
        ],
    ),
    Record(
        "Differences",
        "learn.ensembles.pairwise.Differences",
        [
            Field("model", "any", "From two rows to the difference of their targets"),
            Field("inputs", "array", "The reference rows"),
            Field("targets", "array", "Their targets"),
        ],
    ),
    Record(
        "Trees",
        "learn.learners.trees.Trees",
        [
            Field("roots", "array", "Each tree's first node"),
            Field("thresholds", "array", "Of the nodes; cpp/forest/forest.hpp gives the layout"),
            Field("links", "array", "From each node to its children or its leaf"),
            Field("means", "array", "The mean target of each leaf"),
            Field("kept", "array", "The rows that the leaves keep"),
            Field("targets", "array", "Of the training rows, in ascending order"),
            Field("n_inputs", "integer", "The number of inputs"),
        ],
    ),
    Record(
        "Networks",
        "learn.learners.networks.Networks",
        [
            Field("sizes", "array", "The units in each layer, the inputs first"),
            Field("activation", "text", "Of the hidden units"),
            Field("weights", "array", "A row a member: each unit's weights, then its bias"),
            Field("scaling", "array", "The centres, then the scales, of the inputs and target"),
            Field("levels", "array", "Of the outputs; empty for one output, the mean"),
        ],
    ),
    Record(
        "ErrorCalibration",
        "learn.distributions.calibration.ErrorCalibration",
        [
            Field("lines", "array", "How the logarithm of the width follows each condition"),
            Field("size", "number", "The mean absolute error"),
            Field("levels", "array", "Probabilities"),
            Field("errors", "array", "The standardised error at each of them"),
        ],
    ),
    Record(
        "LevelCalibration",
        "learn.distributions.calibration.LevelCalibration",
        [
            Field("levels", "array", "Probabilities"),
            Field("claimed", "array", "The logit of the model's own level that holds each"),
        ],
    ),
]
