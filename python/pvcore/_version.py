"""The installed version. It is looked up on first use, as that takes longer than the import."""

from importlib.metadata import version

__version__ = version("pvcore")
