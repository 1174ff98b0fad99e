"""Plant models."""

from pvcore.files.models.fields import ABSENT, Field, Record, parameters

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
            Field("findings", "list of Finding", "What was wrong with the history"),
            Field("plant", "Plant", "The physical model, and the learners' inputs"),
            Field("learners", "Learners", "What corrects the physical model"),
            Field("blend", "Blend", "How the learners are joined and calibrated"),
            Field("persistence", "Persistence", "How long errors last"),
            Field("errors", "Series", "The forward folds' errors as normal scores, by time"),
            Field("error_widths", "array", "The width of each of those forecasts"),
            Field("seed", "integer", "Of the scenarios"),
            Field("reading", "ReadingOptions", "How the command line read the files", ABSENT),
            Field("source", "text", "A digest of those files and options, in a fleet", ABSENT),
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
        parameters("columns", "sunlit", "sensor", "physics", "clear_physics", "changes"),
    ),
    Record(
        "Learners",
        "pv.model.learners.Learners",
        parameters("mix", "bounds", "record", "brightest", "drift", "forests", "networks"),
    ),
    Record("Blend", "pv.model.blend.Blend", parameters("weights", "cue_scaling", "stretches")),
    Record(
        "Drift", "pv.model.drift.Drift", parameters("last_day", "last_level", "spread", "seasons")
    ),
    Record(
        "Seasons",
        "pv.model.seasons.Seasons",
        parameters("of_output", "of_deviation", "of_root", "lasting"),
    ),
    Record("Persistence", "pv.forecast.copula.Persistence", parameters("shares")),
]
