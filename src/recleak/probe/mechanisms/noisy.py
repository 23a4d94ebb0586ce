"""Noise, the one defence that a scorer without memory has."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from recleak.core.arrays import Floats
from recleak.probe.mechanisms.base import NOISE_REACH, Disclosure, Entry
from recleak.probe.mechanisms.rounded import Rounded


class Noisy(Rounded):
    """Add fresh Gaussian noise of standard deviation `noise` to every score, then round it."""

    name = "noisy"
    noise: float = Field(default=0.005, gt=0, le=1000)

    def show(self, entry: Entry, rng: np.random.Generator) -> Floats:
        return super().show(replace(entry, loss=rng.normal(entry.loss, self.noise)), rng)

    def disclosure(self, rows: int) -> Disclosure:
        return replace(super().disclosure(rows), noise=self.noise)

    def step(self, rows: int) -> float:
        return super().step(rows) + NOISE_REACH * self.noise

    def describe(self) -> str:
        return f"added noise of {self.noise:g}"
