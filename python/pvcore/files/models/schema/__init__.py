"""Every record that a model file may hold, by area."""

from pvcore.files.models.schema import fleets, plants, quality, regressors, site, transport

RECORDS = {
    record.name: record
    for area in (regressors, transport, site, quality, plants, fleets)
    for record in area.RECORDS
}
