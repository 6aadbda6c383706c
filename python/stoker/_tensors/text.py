"""Text in batches."""

import itertools
from typing import Any

from stoker._tensors.enums import DALIDataType
from stoker.errors import DataError

TEXT_LAYOUT = "$"  # STK_TEXT_LAYOUT


def to_strings(batch: Any) -> list[str]:
    """Of a pipeline's output that has that layout."""
    if batch.dtype != DALIDataType.UINT8 and len(batch):
        raise DataError(f"the layout '$' is for text, which must be uint8, not {batch.dtype}")
    data = batch.as_cpu()._elements.tobytes()
    ends = itertools.accumulate((length for (length,) in batch._batch.shapes()), initial=0)
    strings = []
    try:
        for start, end in itertools.pairwise(ends):
            strings.append(data[start:end].decode())
    except UnicodeDecodeError as error:
        source = batch[len(strings)].source_info() or f"sample {len(strings)}"
        raise DataError(
            f"{source}: the text is not UTF-8 ({error.reason} at offset {error.start}); "
            "fn.decoders.text makes that a bad sample"
        ) from None
    return strings
