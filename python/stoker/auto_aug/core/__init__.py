"""What augmentations and policies are made of."""

from stoker._base.exports import set_module
from stoker.auto_aug.core._augmentation import Augmentation
from stoker.auto_aug.core._draws import SignedBin, signed_bin
from stoker.auto_aug.core._select import select
from stoker.auto_aug.core.decorator import augmentation
from stoker.auto_aug.core.policy import Policy

_Augmentation = Augmentation  # DALI's name for it

__all__ = ["Augmentation", "Policy", "SignedBin", "augmentation", "select", "signed_bin"]

set_module(__name__, Augmentation, SignedBin, select, signed_bin)
