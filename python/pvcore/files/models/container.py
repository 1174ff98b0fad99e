"""Model files: safetensors arrays, a JSON description, a format version and a checksum."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from pvcore.files.models.migration import FORMAT, migrated
from pvcore.files.models.objects import object_of, with_nodes_replaced
from pvcore.files.models.values import Builder, Describer
from pvcore.files.writing import write_bytes

# A file opens with eight bytes of length, then this. The checksum is of the whole file, with zeros
# in its own place.
_OPENING = re.compile(
    rb'.{8}\{"__metadata__":\{"pvcore":"\{\\"format\\":(\d{1,9}),(?:\\"sha256\\":\\"(\w{64}))?',
    re.DOTALL,
)
_BLANK = "0" * 64


def save(model: object, path: str | os.PathLike[str]) -> None:
    """Writes any pvcore model to one file, whole or not at all.

    Parameters
    ----------
    model
        A regressor, `PlantModel`, `Fleet`, `Panel` or `CostLearner`, fitted or not.
    path
        The file to write. An earlier one is replaced in one step.

    Raises
    ------
    ValueError
        If the model has a member from another library: only pickle can hold that.
    """
    if isinstance(model, str | os.PathLike):
        raise ValueError("save takes the model first, and then the path")
    describer = Describer()
    description = describer.describe(model, "model")
    write_bytes(pack(description, describer.arrays, FORMAT), path)


def load(path: str | os.PathLike[str]) -> Any:
    """Reads a model that `save` wrote. Nothing in the file is run, and all of it is checked.

    Parameters
    ----------
    path
        A model file of this version of pvcore, or of any earlier one.

    Returns
    -------
    object
        The model, which answers as it did when it was saved.

    Raises
    ------
    ValueError
        If the file is cut short, altered, of a newer format, or no model file.
    """
    description, arrays, version = unpack(Path(path).expanduser())
    try:
        with np.errstate(all="ignore"):
            nodes = migrated(Builder(arrays, version).build(description), version)
            return with_nodes_replaced(nodes, lambda node: object_of(node, version < 3))
    # A model's own check assumes attributes of the right kinds, and fails in any way without them.
    except Exception as fault:
        cause = str(fault) if isinstance(fault, ValueError) else repr(fault)
        raise ValueError(f"{path} is not a valid model: {cause}") from fault


def pack(description: Any, arrays: dict[str, np.ndarray], version: int) -> bytes:
    about = {"format": version, "sha256": _BLANK, "model": description}
    metadata = {"pvcore": json.dumps(about, separators=(",", ":"))}
    data = safetensors.numpy.save(arrays, metadata)
    return data.replace(_BLANK.encode(), hashlib.sha256(data).hexdigest().encode(), 1)


def unpack(path: Path) -> tuple[Any, dict[str, np.ndarray], int]:
    with path.open("rb") as stream:
        start = stream.peek()
        opening = _OPENING.match(start)
        if not opening:
            is_pickle = start.startswith((b"\x80\x03", b"\x80\x04\x95", b"\x80\x05\x95"))
            why = "a pickle, which pvcore never loads" if is_pickle else "not a pvcore model file"
            raise ValueError(f"{path} is {why}")
        if int(opening[1]) > FORMAT:
            raise ValueError(f"{path} has format {int(opening[1])}, and needs a newer pvcore")
        data = stream.read(path.stat().st_size or -1)  # with its size, in one piece
    first, last = opening.span(2)
    checksum = hashlib.sha256(data[:first] + _BLANK.encode())
    checksum.update(memoryview(data)[last:])
    if checksum.hexdigest().encode() != opening[2]:
        raise ValueError(f"{path} is cut short or altered: its checksum does not match")
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        description = json.loads(header["__metadata__"]["pvcore"])["model"]
        return description, safetensors.numpy.load(data), int(opening[1])
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as fault:
        raise ValueError(f"{path} is not a valid model: {fault}") from fault
