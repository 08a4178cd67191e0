"""Dirichlet-Bernoulli alignment (Yang, Zha and Hu 2009), in which each instance has one class.

Every instance has at least one token. `responsibilities` is (instance, class), and unpadded.
"""

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import inlined, kernel

MAX_PRODUCT_FACTORS = 30  # so that the product cannot overflow


@kernel
def compute_word_log_likelihoods(
    offsets: Ints,
    words: Ints,
    frequencies: Floats,
    responsibilities: Floats,
    word_counts: Floats,
    beta: float,
) -> Floats:
    """Return the (instance, class) log likelihood of each instance's words.

    It is sum_w f[w] log((n[w, k] + beta) / (n[k] + V beta)), where f holds the instance's word
    frequencies and the expected counts n exclude the instance. `offsets` delimits instances' pairs.
    """
    instance_count, class_count = responsibilities.shape
    log_likelihoods = np.zeros((instance_count, class_count))
    totals = word_counts.sum(axis=0) + beta * len(word_counts)
    product = np.empty(class_count)  # so that many words need only one logarithm
    for i in range(instance_count):
        current, length = responsibilities[i], frequencies[offsets[i] : offsets[i + 1]].sum()
        product[:] = 1
        for pair in range(offsets[i], offsets[i + 1]):
            frequency, counts = frequencies[pair], word_counts[words[pair]]
            if frequency == 1 and pair - offsets[i] < MAX_PRODUCT_FACTORS:
                for k in range(class_count):
                    product[k] *= max(counts[k] - current[k], 0.0) + beta
            else:
                for k in range(class_count):
                    log_likelihoods[i, k] += frequency * np.log(
                        max(counts[k] - current[k] * frequency, 0.0) + beta
                    )
        for k in range(class_count):
            denominator = max(totals[k] - current[k] * length, beta)
            log_likelihoods[i, k] += np.log(product[k]) - length * np.log(denominator)
    return log_likelihoods


@inlined
def _compute_softplus(x: float) -> float:
    return max(x, 0.0) + np.log1p(np.exp(-abs(x)))


@kernel
def sweep_instances(
    offsets: Ints,
    log_likelihoods: Floats,
    alpha: Floats,
    signs: Floats,
    coefficients: Floats,
    responsibilities: Floats,
) -> None:
    """Update `responsibilities` in place, given a document's other instances and labels.

    With the other instances' class counts n, and label k's likelihood L[k] given a count:

        r[k] ~ p(words | k) (n[k] + alpha[k]) (L[k](n[k] + 1) / L[k](n[k])) ** abs(signs[k])

    Parameters
    ----------
    offsets : (document + 1,) array
        Delimits each document's instances.
    log_likelihoods : (instance, class) array
    alpha : (class,) array
    signs : (document, class) array
        The likelihood's power: positive for a label, negative for its absence, and 0 if unknown.
    coefficients : (2, class) array
        The intercepts and the slopes.
    """
    class_count = len(alpha)
    weights = np.empty(class_count)
    for document in range(len(offsets) - 1):
        size = offsets[document + 1] - offsets[document]
        class_counts = responsibilities[offsets[document] : offsets[document + 1]].sum(axis=0)
        for i in range(offsets[document], offsets[document + 1]):
            for k in range(class_count):
                class_counts[k] = max(class_counts[k] - responsibilities[i, k], 0.0)
                weights[k] = log_likelihoods[i, k] + np.log(class_counts[k] + alpha[k])
                if signs[document, k]:
                    logit_without = coefficients[0, k] + coefficients[1, k] * class_counts[k] / size
                    sign = np.sign(signs[document, k])
                    logit_with = logit_without + coefficients[1, k] / size
                    log_ratio = _compute_softplus(-sign * logit_without) - _compute_softplus(
                        -sign * logit_with
                    )
                    weights[k] += abs(signs[document, k]) * log_ratio
            max_log_weight, total = weights.max(), 0.0
            for k in range(class_count):
                weights[k] = np.exp(weights[k] - max_log_weight)
                total += weights[k]
            for k in range(class_count):
                responsibilities[i, k] = weights[k] / total
                class_counts[k] += responsibilities[i, k]


@kernel
def compute_label_probabilities(
    offsets: Ints, responsibilities: Floats, coefficients: Floats
) -> Floats:
    """Return the (document, class) probability of each label.

    The number of instances in a class is Poisson-binomial, and is marginalised exactly. The
    parameters are as for `sweep_instances`.
    """
    result = np.zeros((len(offsets) - 1, responsibilities.shape[1]))
    for document, k in np.ndindex(result.shape):
        size = offsets[document + 1] - offsets[document]
        counts = np.zeros(size + 1)
        counts[0] = 1
        for index in range(size):
            probability = responsibilities[offsets[document] + index, k]
            for count in range(index + 1, 0, -1):
                counts[count] += probability * (counts[count - 1] - counts[count])
            counts[0] *= 1 - probability
        for count in range(size + 1):
            logit = coefficients[0, k] + coefficients[1, k] * count / max(size, 1)
            result[document, k] += counts[count] * np.exp(-_compute_softplus(-logit))
    return result
