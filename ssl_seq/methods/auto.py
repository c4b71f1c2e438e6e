"""`auto`: a pair of models fitted to the pseudo-labelled pool, and weighed against each other on held-out sequences."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.core.topology import left_right
from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.classifier import check_states, states_by_class
from ssl_seq.methods.graph_labels import GraphLabels, Verdicts
from ssl_seq.methods.state import State
from ssl_seq.models.hcrf import class_scores
from ssl_seq.models.hmm import Hmm, to_hcrf
from ssl_seq.models.scorer import Expert, Scorer, project
from ssl_seq.models.summary import as_block
from ssl_seq.training.calibration import stack
from ssl_seq.training.discriminant import discriminant
from ssl_seq.training.mixtures import SEQUENCES_PER_CHAIN, fit_mixture
from ssl_seq.training.propagation import confident_weights
from ssl_seq.training.pseudo_labels import rank_within
from ssl_seq.training.ridge import balanced, fit_ridge
from ssl_seq.training.task import Task

_WIDTH = 40
_STATES = 12
_PROBES = 256
_CAUTION = 0.35  # The say of the labels-only posteriors in what the probabilities are calibrated to.


class View(NamedTuple):
    """An HMM on a projection of the frames."""

    projection: Array
    hmm: Hmm


@config
class Auto(GraphLabels):
    """The HMMs see all streams, and the first alone. The HCRF is their weights plus weights on whole sequences."""

    reports = ("hmm", "hcrf")

    states: int | tuple[int, ...] | None = option(
        None, "States per chain; the largest, if there is one for each class."
    )
    chains: int = option(12, "The most chains per class.", low=1, high=64)
    em_steps: int = option(1, "EM steps in each fit of the HMM.")
    discriminative_share: float = option(0.45, "The share of the discriminative weights, before any evidence.", high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_states(1 if self.states is None else self.states)

    @property
    def start(self) -> Method | None:
        return self.narrowed(GraphLabels)

    def cells_per_frame(self, class_count: int) -> int:
        return class_count * self.chains * _STATES

    def models(self, state: State) -> dict[str, Scorer]:
        return {"hmm": Scorer(state.extra.experts), "hcrf": state.extra}

    def fit_view(self, task: Task, labels: Array, weights: Array, used: Array) -> View:
        frames, classes = as_block(task.pool), task.class_count
        states = max(states_by_class(self.states or min(_STATES, frames.shape[1]), classes))
        chain = jax.tree.map(lambda x: x.astype(frames.dtype), left_right([states]))
        members = weights[:, None] * jax.nn.one_hot(labels, classes, dtype=weights.dtype)
        projection, _ = discriminant(frames, members, min(states, frames.shape[1]), _WIDTH, 0.3, used)
        chains = min(self.chains, max(1, (task.pool.count - classes + 1) // SEQUENCES_PER_CHAIN))
        with jax.default_matmul_precision("highest"):
            hmm = fit_mixture(frames @ projection, labels, weights, classes, chains, chain, self.em_steps, task.key)
        return View(projection, hmm)

    def init(self, task: Task, start: Verdicts) -> State:  # type: ignore[override]
        task = task._replace(weights=jnp.where(start.is_blind & ~task.is_labeled, 0, task.weights))
        survey, classes, labels = task.shared, task.class_count, start.pooled.argmax(1)
        weights = confident_weights(task, start.pooled, 1.0, 2.0)
        probes, is_held_out = _hold_out(task, labels)
        weightings = jnp.stack([weights, weights * ~is_held_out])  # For the final models, and for trial ones.
        channels = jnp.stack([jnp.ones_like(survey.first_stream), survey.first_stream])

        def fit_and_probe(index: Array) -> tuple[View, Array]:
            view = self.fit_view(task, labels, weightings[index // 2], channels[index % 2])
            batch = project(task.pool.take(probes, distinct=True), view.projection)
            return view, class_scores(to_hcrf(view.hmm), batch)

        views, generative = lax.map(fit_and_probe, jnp.arange(4))
        targets, shares = jax.vmap(balanced, (None, 0, None), 1)(labels, weightings, classes)
        penalty = 0.03 / jnp.count_nonzero(weights)
        ridge = fit_ridge(survey.vectors, targets.reshape(len(labels), -1), jnp.repeat(shares, classes, 1), penalty, 40)
        believed = (1 - _CAUTION) * start.pooled + _CAUTION * start.cautious
        held_out = (believed * (task.weights * is_held_out)[:, None])[probes]
        trial = generative[2:].sum(0), ridge(survey.vectors[probes])[:, classes:]
        # Scores are read per frame, so these factors give logits.
        trust = task.pool.max_length * stack(*trial, held_out, self.discriminative_share)

        final = [jax.tree.map(lambda x, n=n: x[n], views) for n in range(2)]
        summary = survey.summary_weights(jax.tree.map(lambda x: trust[1] * x[..., :classes], ridge))
        experts = tuple(Expert(to_hcrf(view.hmm), trust[0] + 1e-6, view.projection) for view in final)
        return State(final[0].hmm, experts[0].weights, None, Scorer(experts, summary))


def _hold_out(task: Task, labels: Array) -> tuple[Array, Array]:
    """Up to a quarter of each class: rows that include them, and their mask [N]."""
    noise = jax.random.uniform(jax.random.fold_in(task.key, 1), labels.shape)
    rank = rank_within(jnp.where(task.weights > 0, labels, -1), noise)
    priority = jnp.where((rank % 4 == 2) & (task.weights > 0), 1 / (1 + rank), 0)
    chosen, rows = lax.top_k(priority, min(_PROBES, max(task.class_count, len(labels) // 4)))
    return rows, jnp.zeros(len(labels), bool).at[rows].set(chosen > 0)
