"""Operations that one backend does faster than Keras would."""

from collections.abc import Callable
from typing import Any

from galaxyvote.backend.start import TENSORFLOW, keras, tf


def normalise_batch(x: Any, scale: Any, offset: Any, epsilon: float) -> tuple[Any, Any, Any]:
    """Batch normalisation in training: the output, and the float32 mean and variance of the whole batch."""
    mirrored = TENSORFLOW and tf.distribute.get_strategy().num_replicas_in_sync > 1
    if TENSORFLOW and not mirrored and len(x.shape) == 4:  # one kernel in place of Keras's dozen
        return tf.compat.v1.nn.fused_batch_norm(x, scale, offset, epsilon=epsilon)
    exact = keras.ops.cast(x, "float32")
    mean, variance = keras.ops.moments(exact, list(range(len(x.shape) - 1)), synchronized=mirrored)
    output = keras.ops.batch_normalization(exact, mean, variance, -1, offset, scale, epsilon)
    return keras.ops.cast(output, x.dtype), mean, variance


def silu(x: Any) -> Any:
    """With its gradient through tanh, which TensorFlow computes several times faster than a sigmoid on a CPU."""
    if not TENSORFLOW:
        return keras.ops.silu(x)

    @tf.custom_gradient
    def activated(x: Any) -> tuple[Any, Callable[[Any], Any]]:
        y = tf.nn.silu(x)

        def gradient(upstream: Any) -> Any:
            with tf.control_dependencies([upstream]):  # so that it is not held in memory from the forward pass
                sigmoid = 0.5 + 0.5 * tf.tanh(0.5 * x)
            return upstream * (sigmoid + y * (1 - sigmoid))

        return y, gradient

    return activated(x)
