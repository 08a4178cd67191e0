"""Reference log densities of logits with Gaussian priors, by dense linear algebra.

Each transform is repeated here, but its Jacobian comes from finite differences, and each prior from
SciPy.
"""

import numpy as np
from scipy import linalg, stats
from scipy.special import logsumexp, softmax

from tests import oracle

# The median and log standard deviation of each log-normal prior.
PRIORS = {
    "contrast": (2, 0.5),
    "drift": (0.1, 0.75),
    "share_drift": (0.2, 0.75),
    "spread": (1.5, 0.5),
}


class LogDensity:
    """Transforms one point's raw parameters, and accumulates their log density in `total`."""

    def __init__(self, data, raw):
        self.data, self.raw, self.total = data, raw, 0

    def add_jacobian(self, transform, name):
        """Add the log Jacobian of `transform` at the parameter NAME_raw, and return its value."""
        raw = self.raw[f"{name}_raw"]
        steps = 1e-4 * np.eye(raw.size).reshape(-1, *raw.shape)
        columns = [np.ravel(transform(raw + step) - transform(raw - step)) for step in steps]
        self.total += np.linalg.slogdet(np.array(columns) / 2e-4)[1]
        return transform(raw)

    def transform_scale(self, name, prior=None):
        """Return the positive scalar `name`, whose prior is log-normal."""
        raw = self.raw[f"{name}_raw"]
        value, density = oracle.transform_positive(self.data, name, raw, *prior or PRIORS[name])
        self.total += density
        return value

    def transform_covariance(self):
        """Return the centred covariance of 3 topics, whose contrasts have a Wishart prior."""
        start, scale, basis = (
            self.data[key] for key in ("factor_start", "factor_start_sd", "Contrasts")
        )

        def compute_covariance(raw):
            factor = start @ [[np.exp(scale * raw[0]), 0], [scale * raw[1], np.exp(scale * raw[2])]]
            return (factor @ factor.T)[np.tril_indices(2)]

        spread = self.transform_scale("spread")
        covariance = self.add_jacobian(compute_covariance, "factor")[[[0, 1], [1, 2]]]
        self.total += stats.wishart.logpdf(covariance, 4, spread**2 / 4 * np.eye(2))
        return basis @ covariance @ basis.T

    def transform_rows(self, name, origins, covariances):
        """Return simplex rows whose logits have (row, column) means and those covariances.

        `covariances` is a variance, or one centred matrix for each row.
        """
        row_count, size = origins.shape
        if np.isscalar(covariances):
            covariances = [covariances * (np.eye(size) - 1 / size)] * row_count
        precision, information, centre, slope, scale = (
            self.data[f"{name}_{suffix}"]
            for suffix in ("precision", "information", "warp_centre", "warp_slope", "warp_scale")
        )

        def compute_logits(raw):
            logits = origins.astype(float)
            for r, c in np.ndindex(origins.shape):
                full = covariances[r] + np.trace(covariances[r]) / size / (size - 1)
                slopes = np.linalg.solve(full[:c, :c], full[:c, c])
                mean = origins[r, c] + slopes @ (logits - origins)[r, :c]
                prior = 1 / (full[c, c] - slopes @ full[:c, c])
                total = prior + precision[r, c]
                u = centre[r, c] + slope[r, c] * raw[r, c] / np.sqrt(total)
                deviation = 2 * np.log(np.logaddexp(0, u) / scale[r, c])
                logits[r, c] = (prior * mean + information[r, c]) / total + deviation
            return logits

        logits, basis = self.add_jacobian(compute_logits, name), build_contrast_basis(size)
        for residual, covariance in zip(logits - origins, covariances, strict=True):
            cov = basis.T @ covariance @ basis
            self.total += stats.multivariate_normal.logpdf(residual @ basis, cov=cov)
        shift_sd = self.data[f"{name}_shift_precision"] ** -0.5
        shifts = logsumexp(logits, axis=1)
        self.total += stats.norm.logpdf(shifts, self.data[f"{name}_shift_mean"], shift_sd).sum()
        return softmax(logits, axis=1)

    def transform_random_walk(self, name, origin, *variances, theta=None):
        """Return (step, row, outcome) probabilities whose logits are random walks.

        If `theta` is given, the rows are topics, and their logits get `compute_word_shift`.
        """
        variances, basis = np.hstack(variances), build_contrast_basis(origin.shape[1])

        def compute_coordinates(raw):
            """Return each row's contrasts, and then its redundant coordinate."""
            logits, sds = self._compute_walk(name, raw, origin, variances)
            if theta is not None:
                logits = logits + self.compute_word_shift(logits.mean(axis=0), theta)
            directions = 1 / sds / np.linalg.norm(1 / sds, axis=2, keepdims=True)
            redundant = (directions * np.stack(np.hsplit(raw, len(variances)))).sum(axis=2)
            return np.dstack([logits @ basis, redundant])

        coordinates = self.add_jacobian(compute_coordinates, name)
        self.total += stats.norm.logpdf(coordinates[..., -1]).sum()
        self._add_walk_density(coordinates[..., :-1], origin @ basis, variances)
        return softmax(coordinates[..., :-1] @ basis.T, axis=2)

    def transform_embeddings(self, *variances):
        """Return (step, topic, word) probabilities whose embeddings are random walks."""
        variances, rotations = np.hstack(variances), self.data["embedding_rotations"]
        origin = np.zeros(rotations.shape[:2])

        def compute_embeddings(raw):
            rotated, _ = self._compute_walk("embedding", raw, origin, variances)
            return np.einsum("tke,kef->tkf", rotated, rotations)

        embeddings = self.add_jacobian(compute_embeddings, "embedding")
        self._add_walk_density(embeddings, origin, variances)
        return softmax(embeddings @ self.data["Vectors"], axis=2)

    def compute_word_shift(self, logits, theta):
        """Return the (word,) shift that shrinks the word totals of (topic, word) `logits`."""
        lengths = np.bincount(self.data["Doc"] - 1, self.data["Freq"], self.data["D"])
        totals = lengths @ theta @ softmax(logits, axis=1)
        return self.data["word_shrinkage"] * np.log(self.data["word_totals"] / totals)

    def add_word_likelihood(self, counts, theta, phi):
        """Return `total` plus the words' log likelihood, for (document, topic, word) `phi`."""
        documents = zip(counts, theta, phi, strict=True)
        return self.total + sum(
            np.log(oracle.enumerate_assignments(*row)[1].sum()) for row in documents
        )

    def _compute_walk(self, name, raw, origin, variances):
        """Return (step, row, column) values, and their sds given the preceding steps."""
        parts = raw, self.data[f"{name}_precision"], self.data[f"{name}_information"]
        raw, precision, information = (np.stack(np.hsplit(part, len(variances))) for part in parts)
        prior = np.linalg.inv(np.minimum.outer(variances.cumsum(), variances.cumsum()))
        values, sds = np.empty((2, *raw.shape))
        for row, column in np.ndindex(origin.shape):
            cell = np.s_[:, row, column]
            covariance = np.linalg.inv(prior + np.diag(precision[cell]))
            factor = np.linalg.cholesky(covariance)
            mean = covariance @ (prior.sum(axis=1) * origin[row, column] + information[cell])
            values[cell], sds[cell] = mean + factor @ raw[cell], np.diag(factor)
        return values, sds

    def _add_walk_density(self, values, origin, variances):
        increments = np.diff(values, axis=0, prepend=origin[None])
        self.total += stats.norm.logpdf(increments.T, scale=np.sqrt(variances)).sum()


def build_contrast_basis(size):
    """Return a (size, size - 1) orthonormal basis of the vectors that sum to zero."""
    return linalg.null_space(np.ones((1, size)))
