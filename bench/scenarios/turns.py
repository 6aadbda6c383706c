"""Loaders that take short turns in one process, so that a noisy machine treats them alike."""

import statistics
import time
from collections.abc import Iterator, Sequence

from bench.compare.runners import rate_over


class Contestant:
    def __init__(self, name: str, batch_sizes: Iterator[int], in_process: bool = True) -> None:
        """`batch_sizes` does the work. The CPU time of other processes is not seen."""
        self.name, self.batch_sizes, self.in_process = name, batch_sizes, in_process
        self.rates: list[float] = []
        self.costs: list[float] = []
        self.images = next(batch_sizes)

    def batches(self) -> Iterator[int]:
        for size in self.batch_sizes:
            self.images += size
            yield size

    def take_turn(self, seconds: float) -> None:
        rate_over(self.batches(), seconds / 4)  # Its queue is full, and the last one's is filling.
        self.images, start = 0, time.process_time()
        self.rates.append(rate_over(self.batches(), seconds))
        self.costs.append((time.process_time() - start) / self.images * 1e6)


def compare_with_files(field: Sequence[Contestant], seconds: float, rounds: int) -> None:
    """Prints the medians of their turns. The first is the one that reads files."""
    for contestant in [*field] * rounds:
        contestant.take_turn(seconds)
    print(f"{'source':20}{'images/s':>10}{'of files':>10}{'CPU µs/image':>14}")
    for contestant in field:
        rate = statistics.median(contestant.rates)
        share = rate / statistics.median(field[0].rates)
        cost = f"{statistics.median(contestant.costs):.1f}" if contestant.in_process else ""
        print(f"{contestant.name:20}{rate:10,.0f}{share:10.0%}{cost:>14}")
