"""A plug-in of the manual's API reference.

Griffe gives parameters that share a docstring's line the type and the default of the first.
"""

from typing import Any

import griffe


class OwnDefaults(griffe.Extension):
    """Shows each parameter with its own, from the signature."""

    def on_object(self, *, obj: griffe.Object, **kwargs: Any) -> None:
        if not isinstance(obj, griffe.Function | griffe.Class) or not obj.docstring:
            return
        for section in obj.docstring.parsed:
            if not isinstance(section, griffe.DocstringSectionParameters):
                continue
            for shown in section.value:
                if shown.name in obj.parameters:
                    own = obj.parameters[shown.name]
                    shown.default = own.default
                    if any(shown.annotation is x.annotation for x in obj.parameters):
                        shown.annotation = own.annotation
