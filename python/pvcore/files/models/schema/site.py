"""What a plant's owner states: its site, its modules, and how its files are read."""

from pvcore.files.models.fields import Field, Record

RECORDS = [
    Record(
        "Site",
        "pv.site.Site",
        [
            Field("latitude", "number", "Degrees north"),
            Field("longitude", "number", "Degrees east"),
            Field("tz", "text", "The zone that bounds the plant's days"),
            Field("tz_given", "flag", "Whether the owner gave it"),
            Field("tilt", "number | none", "Degrees from the horizontal"),
            Field("azimuth", "number | none", "Degrees clockwise from north"),
            Field("capacity", "number | none", "The AC limit in kW"),
            Field("kwp", "number | none", "The DC rating in kW", None),
            Field("arrays", "list of Array | none", "Each way that the modules face", None),
        ],
    ),
    Record(
        "Array",
        "pv.site.Array",
        [
            Field("kwp", "number", "The DC rating in kW"),
            Field("tilt", "number", "Degrees from the horizontal"),
            Field("azimuth", "number", "Degrees clockwise from north"),
        ],
    ),
    Record(
        "Panel",
        "pv.panel.Panel",
        [
            Field("voc", "number", "Open-circuit voltage in V"),
            Field("imp", "number", "Current at maximum power in A"),
            Field("gamma", "number", "Temperature coefficient of power in %/K"),
            Field("voc_exponent", "number", "Of the irradiance, in the open-circuit voltage"),
            Field("voltage_ratio", "number", "Voltage at maximum power over open-circuit voltage"),
        ],
    ),
    Record(
        "ReadingOptions",
        "pv.model.reading_options.ReadingOptions",
        [
            Field("inputs", "dict", "The heading of each weather input's column"),
            Field("zone", "text | none", "The zone of weather that names none"),
            Field("label", "text | none", "What its stamps mark, if it does not say"),
            Field(
                "production",
                "dict | none",
                "The options for reading production, and what its files showed",
                None,
            ),
            Field("units", "text | none", "Of weather that states none, as in ghi=kW/m2", None),
            Field("location", "text | none", "The station, in a file with several", None),
        ],
    ),
]
