"""Cost learners."""

from pvcore.files.models.fields import Field, Record, parameters

RECORDS = [
    Record(
        "CostLearner",
        "transport.learning.learner.CostLearner",
        parameters("method", "strength", "forgetting", "random_state", "n_jobs"),
        fitted=[
            Field("coefficients", "array", "The cost of each route, or weight of each criterion"),
            Field("method", "text", "The method in use"),
            Field("strength", "number", "Its regularisation"),
            Field("agreement", "number", "The share of held-out amounts that it routes alike"),
            Field("log", "DecisionLog", "The decisions that are remembered"),
            Field("forbidden", "array", "Rows × columns: whether each route is closed"),
            Field("pending", "tuple", "Decisions since the last fit, and since the last choice"),
            Field("rows", "Index | none", "The senders' labels"),
            Field("columns", "Index | none", "The takers' labels"),
            Field("criteria_names", "any", "The criteria's names, if they have any"),
        ],
    ),
    Record(
        "DecisionLog",
        "transport.learning.log.DecisionLog",
        [
            Field("routes", "array", "Flows × 2: the row and the column of each"),
            Field("amounts", "array", "Each flow, as a share of its decision's total"),
            Field("starts", "array", "Each decision's first flow, and the end"),
            Field("totals", "array", "Each decision's total"),
            Field("criteria", "array", "One or each decision × criteria × rows × columns"),
        ],
    ),
]
