"""The three neural models and their training loop. Only this file imports JAX."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array


class Layer(NamedTuple):
    weights: Any  # (inputs, outputs)
    bias: Any  # (outputs,)


Layers = list[Layer]


def new_layers(rng: np.random.Generator, *widths: int, gain: float = 1.0) -> Layers:
    """Return a network's first weights and biases. `gain` sharpens its first layer."""
    layers = [
        Layer(weights=rng.normal(0, n_in**-0.5, (n_in, n_out)), bias=np.zeros(n_out))
        for n_in, n_out in pairwise(widths)
    ]
    layers[0] = Layer(weights=gain * layers[0].weights, bias=rng.normal(0, gain / 2, widths[1]))
    layers[-1] = Layer(weights=layers[-1].weights / 10, bias=layers[-1].bias)
    return layers


def padded(rows: np.ndarray) -> np.ndarray:
    """Round the number of rows up with zeros, so that like data reuse one compiled loop."""
    return np.pad(rows.astype(np.float32), [(0, -len(rows) % 64), (0, 0)])


@jax.jit
def forward(layers: Layers, x: Any) -> Array:
    *hidden, last = layers
    for layer in hidden:
        x = jnp.tanh(x @ layer.weights + layer.bias)
    return x @ last.weights + last.bias


@partial(jax.jit, static_argnames="loss")
def train(loss: Callable[..., Array], model: Any, batches: Any, inputs: Any, rate: float) -> Any:
    """Return the model after one step of Adam on `loss(model, batch, inputs)` for each batch."""
    n_steps = len(jax.tree.leaves(batches)[0])
    adam = optax.scale_by_adam(b2=0.99)
    schedule = optax.warmup_cosine_decay_schedule(
        init_value=0, peak_value=1, warmup_steps=n_steps // 20, decay_steps=n_steps
    )

    def step(carry: Any, numbered_batch: Any) -> tuple[Any, None]:
        model, state = carry
        number, batch = numbered_batch
        gradient = jax.grad(loss)(model, batch, inputs)
        direction, state = adam.update(gradient, state)
        size = rate * schedule(number)
        model = jax.tree.map(lambda old, by: old - size * by, model, direction)
        return (model, state), None

    (model, _), _ = jax.lax.scan(step, (model, adam.init(model)), (jnp.arange(n_steps), batches))
    return model


def _squared_weights(layers: Layers) -> Array:
    return jnp.array([(layer.weights**2).sum() for layer in layers]).sum()


# ClassiFIM


PAIR_UNIT = 0.2  # a typical difference between a pair's ends


class PairModel(NamedTuple):
    main: Layers  # from a pair and a sample's features to o
    slopes: Layers  # from a pair to the weight of each sharp feature in o


class PairInputs(NamedTuple):
    places: Any  # (points, axes)
    features: Any  # (vectors, features)
    sharp: Any  # (vectors, sharp features)
    sharp_means: Any  # (points, sharp features)
    penalty: float


@jax.jit
def pair_output(
    model: PairModel, middle: Any, difference: Any, features: Any, centred: Any
) -> Array:
    """Return the vector o, whose product with the difference is the logit of "the upper end".

    It is one network's output, plus the `centred` sharp features with weights from a second.
    """
    i, j = np.triu_indices(difference.shape[1])
    pair = jnp.hstack([middle, difference[:, i] * difference[:, j]])
    slopes = forward(model.slopes, pair).reshape(*middle.shape, centred.shape[1])
    main = forward(model.main, jnp.hstack([pair, features]))
    return main + (slopes * centred[:, None]).sum(axis=2)


def pair_loss(model: PairModel, batch: Any, inputs: PairInputs) -> Array:
    """The log loss in saying which of two points gave a sample. The answer is always `own`."""
    own, other, vector = batch
    places = inputs.places
    middle = (places[own] + places[other]) / 2
    difference = (places[own] - places[other]) / PAIR_UNIT
    centred = inputs.sharp[vector] - (inputs.sharp_means[own] + inputs.sharp_means[other]) / 2
    o = pair_output(model, middle, difference, inputs.features[vector], centred)
    logit = (o * difference).sum(axis=1)
    log_loss = jax.nn.softplus(-logit).mean()
    return log_loss + inputs.penalty * _squared_weights(model.main + model.slopes)


# The exponential family


class FamilyModel(NamedTuple):
    theta: Layers  # from a place λ to θ
    learnt: Layers  # from a feature vector x to the further features in ψ
    bias: Any  # b, (vectors,)


class FamilyInputs(NamedTuple):
    places: Any  # (points, axes)
    features: Any  # (vectors, features)
    counts: Any  # (points, vectors), as a share of a typical point's samples
    penalty: float


def family_logits(model: FamilyModel, places: Any, features: Any) -> Array:
    """Return θ(λ)·ψ(x) + b(x), for each place λ and feature vector x."""
    psi = jnp.hstack([features, forward(model.learnt, features)])
    return forward(model.theta, places) @ psi.T + model.bias


def family_loss(model: FamilyModel, points: Any, inputs: FamilyInputs) -> Array:
    """The negative log likelihood of the samples at some points."""
    log_p = jax.nn.log_softmax(family_logits(model, inputs.places[points], inputs.features))
    log_likelihood = (inputs.counts[points] * log_p).sum(axis=1).mean()
    return -log_likelihood + inputs.penalty * _squared_weights(model.theta + model.learnt)


@jax.jit
def family_fim(fits: list[FamilyModel], places: Any, features: Any) -> Array:
    """Return, for each axis and place, the variance of ∂ log p, which is averaged over the fits."""

    def mean_logits(at: Array) -> Any:
        return sum(family_logits(fit, at, features) for fit in fits) / len(fits)

    logits, derivative = jax.linearize(mean_logits, places)
    p = jax.nn.softmax(logits)  # (points, vectors)
    units = jnp.eye(places.shape[1])
    slopes = jnp.stack([derivative(jnp.zeros_like(places) + unit) for unit in units])
    mean_slope = (p * slopes).sum(axis=-1, keepdims=True)
    return (p * (slopes - mean_slope) ** 2).sum(axis=-1)


# W


def side_loss(layers: Layers, batch: Any, _: None) -> Array:
    """The log loss in saying whether a sample lies above each threshold of its slice."""
    node, features = batch
    logits = forward(layers, features)
    is_above = node[:, None] > jnp.arange(logits.shape[1])
    p_above = jnp.tanh(logits / 2) / 2 + 0.5
    # This has the log loss's gradient, at a fraction of the cost. Nothing uses its value.
    return (jax.lax.stop_gradient(p_above - is_above) * logits).mean()
