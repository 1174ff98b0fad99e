"""Files of services and loggers whose documentation settles units, zone and label."""
