"""Small data sets for trying other libraries on the drop-in loader, with those kept offline."""

import os
import re

import pytest
import torch
from drop_in import seed_all
from PIL import Image
from torch.utils.data import IterableDataset, get_worker_info
from torchvision import transforms

os.environ.update(
    HF_HUB_OFFLINE="1",
    HF_DATASETS_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    LIGHTLY_DID_VERSION_CHECK="True",
)

StockLoader = torch.utils.data.DataLoader
TRAIN = transforms.Compose(
    [transforms.RandomResizedCrop(32), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
)
VAL = transforms.Compose([transforms.Resize(36), transforms.CenterCrop(32), transforms.ToTensor()])
with_and_without_workers = pytest.mark.parametrize("workers", [0, 2])


class Photos(torch.utils.data.Dataset):
    def __init__(self, folder, transform=TRAIN):
        self.paths, self.transform = sorted(folder.glob("*/*.jpg")), transform

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.transform(Image.open(self.paths[index]).convert("RGB")), index


class Stream(IterableDataset):
    def __init__(self, folder, transform=TRAIN):
        self.photos = Photos(folder, transform)

    def __iter__(self):
        worker = get_worker_info()
        first, step = (worker.id, worker.num_workers) if worker else (0, 1)
        return (self.photos[i] for i in range(first, len(self.photos), step))


def two_epochs(loader):
    seed_all(0)
    batches = [*loader, *loader]
    assert batches
    return batches


def assert_native(subject):
    report = subject.explain()
    assert all(re.search(f"{step}.* native", report) for step in ("decode", "resize")), report
