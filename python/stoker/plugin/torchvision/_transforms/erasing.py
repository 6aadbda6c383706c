"""RandomErasing."""

from typing import Any

from stoker import fn
from stoker.plugin.torchvision._picture import Kind, NotNative, Picture
from stoker.plugin.torchvision._transforms.cropping import ready_for
from stoker.plugin.torchvision._translation import is_v2, translates


@translates("RandomErasing")
def random_erasing(transform: Any, picture: Picture) -> Picture:
    scale, ratio = sorted(transform.scale), sorted(transform.ratio)
    if picture.kind is Kind.PIL and not is_v2(transform):
        raise NotNative("it is given a PIL image")
    if [scale, ratio] != [list(transform.scale), list(transform.ratio)] or ratio[0] <= 0:
        raise NotNative("torchvision refuses its scale or its ratio")
    arguments = {"probability": transform.p, "scale": scale, "ratio": ratio}
    if transform.value is None or isinstance(transform.value, str):
        picture = picture.finished() if picture.is_float else picture
        arguments["noise"] = True
    else:
        picture, arguments["fill_value"] = ready_for(picture, transform.value)
    return picture.but(fn.random_erase(picture.node, **arguments))
