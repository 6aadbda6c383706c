"""Text in batches."""

import itertools
import math
from typing import Any

from stoker._tensors.enums import DALIDataType
from stoker.errors import DataError

TEXT_LAYOUT = "$"  # STK_TEXT_LAYOUT
_TEXTS_LAYOUT = "N$"  # STK_TEXTS_LAYOUT


def is_text(layout: str) -> bool:
    return layout in (TEXT_LAYOUT, _TEXTS_LAYOUT)


def _decode(data: bytes, shape: tuple[int, ...]) -> str | list[str]:
    if len(shape) == 1:
        return data.decode()
    count, width = shape
    return [data[i * width : (i + 1) * width].rstrip(b"\0").decode() for i in range(count)]


def to_strings(batch: Any) -> list[Any]:
    """A str, or a list of them, for each sample of an output that has such a layout."""
    if batch.dtype != DALIDataType.UINT8 and len(batch):
        raise DataError(f"the layout '$' is for text, which must be uint8, not {batch.dtype}")
    data, shapes = batch.as_cpu()._elements.tobytes(), batch._batch.shapes()
    ends = itertools.accumulate(map(math.prod, shapes), initial=0)
    strings = []
    try:
        for (start, end), shape in zip(itertools.pairwise(ends), shapes, strict=True):
            strings.append(_decode(data[start:end], shape))
    except UnicodeDecodeError as error:
        source = batch[len(strings)].source_info() or f"sample {len(strings)}"
        raise DataError(
            f"{source}: the text is not UTF-8 ({error.reason} at offset {error.start}); "
            "fn.decoders.text makes that a bad sample"
        ) from None
    return strings
