"""Seeded random programs of Pillow calls, transforms and tensor operations.

A step takes the latest value and all the earlier ones, which it may also read or change. Only the
blur of torchvision may round otherwise natively, so these leave it out, and results must be equal.
"""

import copy
import io
import pickle
import random

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps, ImageStat
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode as Mode
from torchvision.transforms import v2


def _size(r):
    return r.randint(20, 130), r.randint(20, 130)


def _box(r, image):
    left, top = r.uniform(-9, image.width - 3), r.randint(-9, image.height - 1)
    return left, top, left + r.randint(12, 120), top + r.uniform(12, 120)


def _color(r, image):
    return r.choice([None, 9, "teal", (1, 99, 200) if image.mode == "RGB" else 77])


def _draw(r, image, _):
    ImageDraw.Draw(image).line([r.randint(0, 50) for _ in range(6)], "red", 3)
    return image


def _paste(r, image, earlier):
    other = r.choice([x for x in earlier if isinstance(x, Image.Image)])
    other.paste(image.crop((0, 0, 15, 11)), (r.randint(0, 9), 4))
    return image


def _poke(r, image, _):
    pixels = image.load()
    pixels[1, 2] = pixels[r.randrange(image.width), 0]
    return image


def _thumbnail(r, image, _):
    image.thumbnail(_size(r))
    return image


def _turn_upright(_, image, __):
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _enhance_later(r, image, earlier):
    enhancer = ImageEnhance.Contrast(image)
    return _draw(r, image, earlier) and enhancer.enhance(1.4)


def _save(_, image, __):
    image.convert("RGB").save(file := io.BytesIO(), "JPEG")
    return Image.open(file)


def _warp(r, image, _):
    noise = [r.uniform(-0.4, 0.4) for _ in range(4)]
    matrix = [1 + noise[0], noise[1], r.uniform(-9, 9), noise[2], 1 + noise[3], r.randint(-9, 9)]
    matrix += [r.uniform(-0.004, 0.004) for _ in range(r.choice([0, 2]))]
    method = Image.Transform.AFFINE if len(matrix) == 6 else Image.Transform.PERSPECTIVE
    return image.transform(
        _size(r), method, matrix, r.choice([0, 2, 3]), fillcolor=_color(r, image)
    )


ENHANCERS = ["Brightness", "Color", "Contrast", "Sharpness"]
ON_IMAGES = [
    lambda r, x, _: x.convert(r.choice(["RGB", "RGB", "L", None])),
    lambda r, x, _: x.convert(r.choice(["RGBA", "YCbCr", "P"])).convert("RGB"),
    lambda r, x, _: x.crop(_box(r, x)),
    lambda r, x, _: x.resize(_size(r), r.choice([None, 0, 1, 2, 3, 4])),
    lambda r, x, _: x.resize(_size(r), box=(1, 1, 9.5, 9), reducing_gap=r.choice([None, 2])),
    lambda r, x, _: x.transpose(r.randrange(7)),
    lambda r, x, _: x.rotate(
        r.choice([90, 180, r.uniform(-99, 99)]), r.choice([0, 2, 3]), r.random() < 0.5
    ),
    lambda r, x, _: x.filter(ImageFilter.GaussianBlur(r.choice([0, 2, r.uniform(0.1, 7)]))),
    lambda r, x, _: x.filter(ImageFilter.SHARPEN),
    lambda r, x, _: x.point(lambda level: level * 1.3 - 20),
    lambda r, x, _: getattr(ImageEnhance, r.choice(ENHANCERS))(x).enhance(r.uniform(-0.2, 2)),
    lambda r, x, _: getattr(ImageOps, r.choice(["autocontrast", "equalize", "invert", "mirror"]))(
        x
    ),
    lambda r, x, _: ImageOps.autocontrast(x, cutoff=3),
    lambda r, x, _: ImageOps.solarize(x, r.uniform(-5, 270)),
    lambda r, x, _: ImageOps.posterize(x, r.randint(1, 8)),
    lambda r, x, _: ImageOps.exif_transpose(x),
    lambda r, x, _: ImageOps.fit(x, _size(r)),
    lambda r, x, _: Image.blend(x, x.transpose(0), 0.3),
    lambda r, x, _: Image.fromarray(np.array(x)[::2]),
    lambda r, x, _: x.rotate(ImageStat.Stat(x).mean[0] + x.getexif().get(274, 0)),
    lambda r, x, _: r.choice([copy.copy, copy.deepcopy, lambda y: pickle.loads(pickle.dumps(y))])(
        x
    ),
    lambda r, x, _: x if x == x.copy() else x.transpose(1),
    *(_warp, _warp, _draw, _paste, _poke, _thumbnail, _turn_upright, _enhance_later, _save),
]


def _fill(r, api):
    by_type = {tv_tensors.Image: 200, Image.Image: 100, "others": 30}
    return r.choice([0, 0, 60, by_type if api is v2 else 255])


def _sampling(r, api):
    return {"interpolation": r.choice([Mode.NEAREST, Mode.BILINEAR]), "fill": _fill(r, api)}


def _filter(r):
    return r.choice([Mode.NEAREST, Mode.BILINEAR, Mode.BILINEAR, Mode.BICUBIC])


def _padding(r, api):
    mode = r.choice(["constant", "constant", "edge", "reflect", "symmetric"])
    return {"fill": _fill(r, api), "padding_mode": mode}


TRANSFORMS = [
    lambda r, api: api.RandomResizedCrop(_size(r), interpolation=_filter(r)),
    lambda r, api: api.Resize(r.choice([_size(r), r.randint(20, 99)]), _filter(r)),
    lambda r, api: api.CenterCrop(_size(r)),
    lambda r, api: api.RandomCrop(_size(r), r.choice([None, 4]), True, **_padding(r, api)),
    lambda r, api: api.Pad(r.choice([3, (1, 5), (2, 0, -1, 4)]), **_padding(r, api)),
    lambda r, api: api.RandomHorizontalFlip(),
    lambda r, api: api.RandomVerticalFlip(),
    lambda r, api: api.ColorJitter(*(r.choice([0, 0.4, 0.5]) for _ in range(4))),
    lambda r, api: api.Grayscale(r.choice([1, 3])),
    lambda r, api: api.RandomGrayscale(0.5),
    lambda r, api: api.RandomRotation(70, expand=r.random() < 0.3, **_sampling(r, api)),
    lambda r, api: api.RandomAffine(30, (0.2, 0.2), (0.7, 1.3), 15, **_sampling(r, api)),
    lambda r, api: api.RandomPerspective(0.5, 0.9, **_sampling(r, api)),
    lambda r, api: api.RandomSolarize(r.choice([0.5, 1]), 0.8),
    lambda r, api: api.RandomPosterize(r.randint(1, 8), 0.8),
    lambda r, api: api.RandomInvert(0.8),
    lambda r, api: api.RandomAutocontrast(0.8),
    lambda r, api: api.RandomEqualize(0.8),
    lambda r, api: api.RandomAdjustSharpness(r.uniform(0, 2), 0.8),
    lambda r, api: api.RandAugment(magnitude=r.randint(1, 30)),
    lambda r, api: api.TrivialAugmentWide(**_sampling(r, api)),
    lambda r, api: api.AutoAugment(),
    lambda r, api: api.AugMix(),
    lambda r, api: api.RandomApply([_any_transform(r, api), _any_transform(r, api)], 0.7),
    lambda r, api: api.RandomOrder([_any_transform(r, api), _any_transform(r, api)]),
    lambda r, api: api.RandomChoice([_any_transform(r, api), _any_transform(r, api)]),
]


def _any_transform(r, api):
    return r.choice(TRANSFORMS)(r, api)


def _transform(r, value, _):
    api = r.choice([v1, v2])
    return api.Compose([_any_transform(r, api) for _ in range(r.randint(1, 3))])(value)


def _convert(r, image, _):
    return r.choice([v1.ToTensor, v1.PILToTensor, v2.PILToTensor, v2.ToImage, v2.ToImage])()(image)


def _change_earlier(r, tensor, earlier):
    other = r.choice([x for x in earlier if isinstance(x, torch.Tensor)])
    r.choice([lambda x: x.add_(3), lambda x: x[..., :9, 2:].mul_(2), lambda x: x[0].zero_()])(other)
    return tensor


def _overwrite(r, tensor, _):
    tensor[:, 3:9, r.randint(0, 5) :] = 1
    return tensor


def _write_as_array(_, tensor, __):
    tensor.numpy()[..., 0, :] = 0
    return tensor


def _normalize(r, tensor, _):
    floats = tensor if tensor.is_floating_point() else v2.ToDtype(torch.float32, True)(tensor)
    mean, std = [0.4, 0.5, 0.3][: len(tensor)], torch.tensor([0.2, 0.3, 0.25][: len(tensor)])
    return r.choice([v1.Normalize(mean, std, r.random() < 0.4), v2.Normalize(mean, [0.3])])(floats)


def _divide(_, tensor, __):
    floats = tensor.float()
    floats /= 255
    return floats


TYPES = [torch.float32, torch.float32, torch.uint8, torch.float16, torch.bfloat16, torch.float64]
ON_TENSORS = [
    lambda r, x, _: v2.ToDtype({tv_tensors.Image: r.choice(TYPES), "others": None}, True)(x),
    lambda r, x, _: v1.ConvertImageDtype(r.choice(TYPES[:3]))(x),
    lambda r, x, _: r.choice([v2.ToImage, v2.ToPureTensor, v1.ToPILImage, v2.ToPILImage])()(x),
    lambda r, x, _: r.choice([v1, v2]).RandomErasing(1, inplace=r.random() < 0.5)(x),
    lambda r, x, _: x[..., r.randint(0, 5) :, : -r.randint(1, 5)],
    lambda r, x, _: x[:, ::2].flip(r.choice([1, -1])),
    lambda r, x, _: torch.flip(x, [1, 2]).contiguous(),
    lambda r, x, _: (2 * x.float() - 1).clamp(0, 200).to(x.dtype),
    lambda r, x, _: torch.stack([x, x.flip(-1), 1 - x])[r.randint(-1, 2)],
    lambda r, x, _: x.unsqueeze(0).view(1, -1, *x.shape[1:]).squeeze(0),
    lambda r, x, _: x.float() + torch.randn_like(x.float()),
    lambda r, x, _: x.permute(0, 2, 1),
    lambda r, x, _: x + int(x.float().amax()) % 7,
    lambda r, x, _: torch.as_tensor(x, dtype=torch.float32),
    lambda r, x, _: tv_tensors.wrap(x * 1, like=tv_tensors.Image(x)),
    lambda r, x, _: r.choice([copy.deepcopy, lambda y: pickle.loads(pickle.dumps(y))])(x),
    lambda r, x, _: r.choice([torch.clone, torch.detach])(x),
    *(_normalize, _normalize, _divide, _change_earlier, _overwrite, _write_as_array),
]


def _open(r, path):
    if (way := r.randrange(3)) == 0:
        return Image.open(path)
    with open(path, "rb") as file:
        return Image.open(io.BytesIO(file.read())) if way == 1 else Image.open(file).convert("RGB")


class RandomPrograms(torch.utils.data.Dataset):
    """Sample `i` is all the values of program `i`, up to an error, of which it gives the class."""

    def __init__(self, paths, seeds):
        self.paths, self.seeds = paths, seeds

    def __len__(self):
        return len(self.seeds)

    def __getitem__(self, index):
        r = random.Random(self.seeds[index])
        values, steps = [_open(r, r.choice(self.paths))], []
        values[0].load()
        try:
            for _ in range(r.randint(2, 9)):
                value = values[-1] if r.random() < 0.85 else r.choice(values)
                is_image = isinstance(value, Image.Image)
                kinds = [r.choice(ON_IMAGES), _convert] if is_image else [r.choice(ON_TENSORS)] * 2
                steps.append(r.choice([*kinds, kinds[0], _transform, _transform]))
                values.append(steps[-1](r, value, values))
                if r.random() < 0.5:  # Then nothing else holds it.
                    values[:-1] = [x for x in values[:-1] if x is not value] or [values[-1]]
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            values.append(type(error).__name__)
        lines = [x.__code__.co_firstlineno for x in steps]
        draws = torch.rand(1).item(), random.random()
        return {"values": values, "draws": draws, "lines": lines, "seed": self.seeds[index]}
