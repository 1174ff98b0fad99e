"""Fleets."""

from pvcore.files.models.fields import Field, Record, parameters

RECORDS = [
    Record(
        "Fleet",
        "pv.fleets.fleet.Fleet",
        [Field("models", "Series", "A PlantModel for each name"), *parameters("n_jobs")],
        fitted=[Field("failures", "Series", "Why each plant that has no fit failed, by name")],
    ),
]
