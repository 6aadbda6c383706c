"""Training under Lightning."""

from functools import partial

import pytest
from drop_in import seed_all


def fit(loader, checkpoints, resume=None, distributed=False, **options):
    """The batches of three epochs, and the loader that gave them. Saves after every step."""
    lightning = pytest.importorskip("lightning.pytorch")
    torch = pytest.importorskip("torch")
    seen = []

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch):
            seen.append(batch)
            return batch[0].mean() * self.weight

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    class Trainer(lightning.Trainer):
        distributed_sampler_kwargs = property(lambda _: {"num_replicas": 2, "rank": 1})

    class Distributed(lightning.strategies.SingleDeviceStrategy):
        """Has the loader rebuilt as for DDP, without a second process."""

        is_distributed = True

    save = partial(lightning.callbacks.ModelCheckpoint, checkpoints, save_top_k=-1)
    trainer = Trainer(
        accelerator="cpu",
        strategy=Distributed() if distributed else "auto",
        max_epochs=3,
        callbacks=[save("{step}", every_n_train_steps=1), save("{epoch}")],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        **options,
    )
    seed_all(1 if resume else 0)
    trainer.fit(Model(), loader, ckpt_path=resume and checkpoints / f"{resume}.ckpt")
    return seen, trainer.train_dataloader


lightning_advises = pytest.mark.filterwarnings("ignore:::lightning")
