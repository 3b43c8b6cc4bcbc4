"""Evolutionary programming over the unit cube, after Land et al. 2011 (BMC Systems Biology 5(Suppl
3):S13).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.methods.kernel.options import KernelPlsOptions

# A tenth of each parameter's range; self-adaptation takes it from there.
FIRST_STEP = 0.1
# Self-adaptation tends to shrink the steps until nothing moves.
LEAST_STEP = 0.01

# The fitness, and then what breaks ties. Larger is better.
Fitness = tuple[float, float]


@dataclass(frozen=True)
class Evolved:
    """The result of a search: the fittest chromosome, and the course of the best fitness."""

    best: Floats
    fitness_by_generation: list[float]
    """The best so far, from the first random population on."""


def mutate(population: Floats, steps: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """One child for each member, and its step sizes. All arrays are members × m parameters.

    Equation 6: v′ᵢ = vᵢ exp(N(0, 1) / √(2m) + Nᵢ(0, 1) / √(2√m)), where v is `steps`. Equation 7:
    γ′ᵢ = γᵢ + Cv′ᵢ, where γ is a row of `population` and C is standard Cauchy.
    """
    count, size = population.shape
    shared = rng.standard_normal((count, 1)) / np.sqrt(2 * size)
    own = rng.standard_normal(population.shape) / np.sqrt(2 * np.sqrt(size))
    steps = np.clip(steps * np.exp(shared + own), LEAST_STEP, 1)
    moved = population + steps * rng.standard_cauchy(population.shape)
    # Reflect at the walls: clipping would pile Cauchy's long jumps up there.
    return np.abs((moved + 1) % 2 - 1), steps


def tournament(fitness: list[Fitness], size: int, rng: np.random.Generator) -> Ints:
    """The index of the half of the pool with most wins against random others, fittest first."""
    count = len(fitness)
    rank = np.array(list(map(sorted(fitness).index, fitness)))
    opponents = (np.arange(count)[:, None] + rng.integers(1, count, (count, size))) % count
    wins = (rank[:, None] >= rank[opponents]).sum(axis=1)
    return np.lexsort((-rank, -wins))[: count // 2]


def evolve(
    fitness_of: Callable[[Floats], Fitness],
    size: int,
    options: KernelPlsOptions,
    rng: np.random.Generator,
    hopeless: float = -np.inf,
) -> Evolved:
    """Maximise `fitness_of` over chromosomes of `size` numbers from 0 to 1.

    A first population whose best fitness is `hopeless` or less does not evolve.
    """
    count = options.population
    # A Latin hypercube, so that even a small population starts with every kind of kernel.
    strata = rng.permuted(np.tile(np.arange(count), (size, 1)), axis=1).T
    population = (strata + rng.random((count, size))) / count
    steps = np.full(population.shape, FIRST_STEP)
    fitness = [fitness_of(member) for member in population]
    history = [max(fitness)[0]]
    for _ in range(options.generations if history[0] > hopeless else 0):
        children, child_steps = mutate(population, steps, rng)
        fitness += [fitness_of(child) for child in children]
        kept = tournament(fitness, options.tournament_size, rng)
        population, steps = (
            np.vstack([population, children])[kept],
            np.vstack([steps, child_steps])[kept],
        )
        fitness = [fitness[member] for member in kept]
        history.append(fitness[0][0])
        if options.patience and history.count(history[-1]) > options.patience:
            break
    return Evolved(population[fitness.index(max(fitness))], history)
