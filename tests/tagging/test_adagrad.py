"""The sparse AdaGrad against optax's dense one, on the same windows."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ssl_seq import from_flat, tagging
from ssl_seq.tagging.adagrad import Schedule, adagrad
from ssl_seq.tagging.crf import zero_crf
from ssl_seq.tagging.windows import GAP, INNER, Tape, make_tape

STEPS, RATE, KEY = 50, 0.3, jax.random.key(0)


def tokens_of(rows):
    sentences = from_flat(np.zeros((len(rows), 0)), [len(rows)])
    return tagging.Tokens(sentences, jnp.asarray(rows), None, jnp.zeros(64, int), jnp.zeros(1), jnp.array(0))


def test_without_dropout_it_takes_the_steps_of_optax():
    """With one state and no row twice in a window, its sums of squares are the textbook's."""
    random = np.random.default_rng(0)
    rows = np.stack([random.permutation(16), 16 + random.permutation(16)], 1)
    tokens, wanted = tokens_of(rows), random.normal(size=16).astype(np.float32)
    tape = Tape(jnp.arange(16), jnp.array([0, 16]), jnp.array([0.0, 1.0]), jnp.ones(16, bool))

    def loss(chain, scores, slots):
        return jnp.square(scores[..., 0] + chain.transitions[0, 0, 0] - jnp.asarray(wanted)[slots]).sum()

    def dense_loss(crf):
        return loss(crf.chain, crf.sparse[rows].sum(1), np.arange(16))

    start = zero_crf(tokens, 1)
    found, losses = jax.jit(lambda: adagrad(loss, start, tokens, [tape], 1, Schedule(STEPS, RATE, 0, 0, 0), KEY))()
    optimizer = optax.adagrad(optax.linear_schedule(RATE, 0, STEPS), initial_accumulator_value=1e-2, eps=0)

    def step(carry, _):
        crf, state = carry
        value, gradient = jax.value_and_grad(dense_loss)(crf)
        updates, state = optimizer.update(gradient, state)
        return (optax.apply_updates(crf, updates), state), value

    (expected, _), values = jax.lax.scan(step, (start, optimizer.init(start)), length=STEPS)
    np.testing.assert_allclose(found.sparse, expected.sparse, atol=1e-4)
    np.testing.assert_allclose(found.chain.transitions, expected.chain.transitions, atol=1e-4)
    np.testing.assert_allclose(losses * INNER, values, atol=1e-3)


def test_with_dropout_it_reaches_the_minimum_of_the_expected_loss():
    """E (m w / (1 - p) - 1)^2, where the mask m is 0 with probability p, is least at w = 1 - p."""
    tokens = tokens_of(np.arange(32)[:, None] % 4)
    tape = make_tape(tokens.sentences, jnp.ones(1))

    def loss(chain, scores, slots):
        return ((slots != GAP) * jnp.square(scores[..., 0] - 1)).sum()

    plan = Schedule(3000, RATE, 0.25, 0, 0)
    found, _ = jax.jit(lambda: adagrad(loss, zero_crf(tokens, 1), tokens, [tape], 8, plan, KEY))()
    np.testing.assert_allclose(found.sparse[:4, 0], 0.75, atol=1e-3)
    assert not found.sparse[4:].any()
