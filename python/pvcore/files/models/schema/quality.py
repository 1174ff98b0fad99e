"""What the checks found in a plant's history."""

from pvcore.files.models.fields import Field, Record

RECORDS = [
    Record(
        "Timing",
        "pv.quality.history.Timing",
        [
            Field("step", "Timedelta", "The length of the model's intervals"),
            Field("label", "text", "Whether a stamp is their start, their end or an instant"),
            Field("weather_shifts", "tuple", "Hours by which the training weather ran late"),
            Field("weather_offset", "number | none", "Those that remained, once put right", None),
        ],
    ),
    Record(
        "Finding",
        "pv.quality.findings.Finding",
        [
            Field("kind", "text", "The kind of fault"),
            Field("message", "text", "A sentence on it"),
            Field("start", "Timestamp", "Its first row"),
            Field("end", "Timestamp", "Its last row"),
            Field("rows", "integer", "How many rows it touches"),
        ],
    ),
    Record(
        "Change",
        "pv.quality.changes.Change",
        [
            Field("time", "Timestamp", "When the plant's capacity changed"),
            Field("factor", "number", "The yield after it over the yield before"),
        ],
    ),
    Record(
        "Sensor",
        "pv.quality.sensor.Sensor",
        [
            Field("usual", "number", "The clearness index of clear days, on a sound sensor"),
            Field("last_gain", "number", "The factor by which it read too high at the end"),
        ],
    ),
]
