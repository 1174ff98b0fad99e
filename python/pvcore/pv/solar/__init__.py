"""The sun, irradiance and the physical model of a plant."""
