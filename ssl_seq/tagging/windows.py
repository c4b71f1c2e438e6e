"""Minibatches without padding: short windows on the sentences laid end to end, with a gap after each.

A gap is a token that must take an extra state, whose moves carry the chain's start and end weights.
A window's first and last tokens are held at their tags, so its loss is the exact likelihood of its
inner tags given those around them (a composite likelihood). Every step has one small shape,
whatever the sentences' lengths.
"""

import dataclasses
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.core import MASK, Chain, Sequences, frame_index, from_padded
from ssl_seq.features.sampling import golden_fractions
from ssl_seq.tagging.crf import Lattice, add_chains

WIDTH = 16
INNER = WIDTH - 2
GAP = -1
Scores = Float[Array, "windows WIDTH K"]
Slots = Int[Array, "windows WIDTH"]


class Tape(NamedTuple):
    """The `slots` hold token rows and gaps.

    The weight of those before `places[i]` is the share `shares[i]`.
    """

    slots: Int[Array, " S"]
    places: Int[Array, " N+1"]
    shares: Float[Array, " N+1"]
    is_used: Bool[Array, " F"]  # Whether a token is in one of the slots.

    def windows(self, numbers: Array) -> Slots:
        """Windows with consecutive uint32 `numbers` spread out evenly by weight."""
        starts = jnp.interp(golden_fractions(numbers), self.shares, self.places).astype(int)
        return self.slots[(starts[:, None] + jnp.arange(WIDTH)) % jnp.maximum(self.places[-1], 1)]


def make_tape(sentences: Sequences, weights: Float[Array, " N"]) -> Tape:
    """Of the sentences with positive `weights`."""
    # A window runs on into the next sentence, which should weigh the same.
    order = jnp.argsort(weights)
    lengths = jnp.where(weights > 0, sentences.lengths + 1, 0)[order]
    size = sentences.max_frames + sentences.count
    owner, time, is_slot = frame_index(dataclasses.replace(sentences, lengths=lengths, max_frames=size))
    slots = jnp.where(is_slot & (time < lengths[owner] - 1), sentences.starts[order][owner] + time, GAP)
    mass = jnp.cumulative_sum(lengths * weights[order], include_initial=True)
    size = len(sentences.frames)
    is_used = jnp.zeros(size, bool).at[jnp.where(slots == GAP, size, slots)].set(True, mode="drop")
    places = jnp.cumulative_sum(lengths, include_initial=True)
    return Tape(slots, places, mass / jnp.maximum(mass[-1], 1e-30), is_used)


def with_gap(chain: Chain) -> Chain:
    """The chain with a last state for gaps."""
    moves = jnp.block([[chain.transitions[0], chain.end.T], [chain.start, jnp.zeros((1, 1))]])
    free = jnp.zeros((1, len(moves)), moves.dtype)
    return Chain(free, moves[None], free)


def with_gaps(values: Scores, slots: Slots, absent: float, present: float) -> Float[Array, "windows WIDTH K+1"]:
    """The `values` of the tokens' states, and one for the gaps' state."""
    is_gap = (slots == GAP)[..., None]
    return jnp.concatenate([jnp.where(is_gap, absent, values), jnp.where(is_gap, present, absent)], -1)


def window_lattice(chain: Chain, scores: Scores, slots: Slots) -> Lattice:
    return Lattice(with_gap(chain), from_padded(with_gaps(scores, slots, MASK, 0)))


def is_edge() -> Bool[Array, "WIDTH 1"]:
    return (jnp.arange(WIDTH) % (WIDTH - 1) == 0)[:, None]


def target_loss(chain: Chain, rules: Chain, scores: Scores, slots: Slots, targets: Scores) -> Float[Array, ""]:
    """log Z less the expected score under the `targets`, which are known states or each token's probabilities."""
    held = jnp.where(is_edge(), jnp.where(targets > 0, jnp.log(targets), MASK), scores)
    total = window_lattice(add_chains(chain, rules), held, slots)
    path = with_gaps(targets, slots, 0, 1)
    moves = jnp.einsum("wtj,wtk->jk", path[:, :-1], path[:, 1:])
    wanted = (moves * with_gap(chain).transitions).sum() + (path[..., :-1] * scores)[:, 1:-1].sum()
    return total.log_partition().sum() - wanted


def partial_loss(chain: Chain, scores: Scores, slots: Slots, allowed: Bool[Array, "windows WIDTH K"]) -> Array:
    """-log of the probability of the paths through the `allowed` states."""
    known = jnp.where(allowed, scores, MASK)
    both = jnp.concatenate([jnp.where(is_edge(), known, scores), known])
    totals = window_lattice(chain, both, jnp.tile(slots, (2, 1))).log_partition().reshape(2, -1)
    return (totals[0] - totals[1]).sum()
