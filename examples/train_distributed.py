"""Trains in several processes, and resumes from its checkpoint in any number of them.

torchrun --nproc-per-node 2 examples/train_distributed.py photos/ run.pt
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from torch import distributed
from train_classifier import network, train_step, training_pipeline

import stoker


def save(parts: dict[str, Any], path: Path) -> None:
    """A kill leaves the old checkpoint or the new one. All ranks have the same state."""
    if distributed.get_rank() == 0:
        partial = path.with_name(path.name + ".partial")
        torch.save({name: part.state_dict() for name, part in parts.items()}, partial)
        partial.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has a folder of images for each class")
    parser.add_argument("checkpoint", type=Path, help="is resumed from, if it exists")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--batch-size", type=int, default=16, help="for each process")
    parser.add_argument("--save-every", type=int, default=100, help="steps")
    options = parser.parse_args()

    distributed.init_process_group("gloo")
    model = network(options.folder)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-4)
    pipe = training_pipeline(options.folder, batch_size=options.batch_size)
    loader = stoker.Loader(pipe, seed=1, output="torch")  # It finds its rank by itself.
    parts = {"model": model, "optimizer": optimizer, "loader": loader}
    if options.checkpoint.exists():
        for name, state in torch.load(options.checkpoint).items():
            parts[name].load_state_dict(state)

    replica = torch.nn.parallel.DistributedDataParallel(model)
    for epoch in range(loader.epoch, options.epochs):
        for step, batch in enumerate(loader, 1):
            loss = train_step(replica, optimizer, batch)
            if step % options.save_every == 0:
                save(parts, options.checkpoint)
        save(parts, options.checkpoint)
        if loader.rank == 0:
            print(f"epoch {epoch}: last loss {loss:.3f}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
